// `stepgate proof`.

import { readFile } from "node:fs/promises";
import { usersFolderOf } from "../git/repository.ts";
import type { Named } from "../runtime/proof/base-project.ts";
import { hiddenAt } from "../runtime/proof/notes.ts";
import { prove } from "../runtime/proof/prove.ts";
import { storedWitnesses, witnessesIn } from "../runtime/proof/sources.ts";
import type { WitnessSource } from "../runtime/proof/witnesses.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { CommandFailed, messageOf } from "../support/errors.ts";
import { resolvePath } from "../support/settings.ts";
import { forOthers, proofView, recordsOf } from "../view/proof.ts";
import { proofMarkdown, proofText } from "../view/proof-text.ts";
import { gitHere, withBench } from "./bench.ts";
import { EXIT } from "./main.ts";
import { print, printJson, printNote } from "./terminal.ts";
import { sourceOf } from "./with-runtime.ts";

interface Options {
  workflow?: string[];
  from?: string;
  base?: string;
  run: boolean;
  fresh?: boolean;
  json?: boolean;
  markdown?: boolean;
  record?: boolean;
}

export async function printProof({ settings, store }: Runtime, commit: string, options: Options): Promise<void> {
  const { workflow, from, base, json, markdown, record } = options;
  const [git, isFromElsewhere] = [gitHere(settings), from !== undefined];
  const source = isFromElsewhere
    ? await witnessesInFile(resolvePath(from as string, settings))
    : await storedWitnesses(store, usersFolderOf(git.root) as string, settings);
  const workflows = workflow?.map((given) => sourceOf(given, settings) as Named);
  const evidence = !options.run ? "kept" : options.fresh ? "fresh" : undefined;
  const question = { commit, base, source, workflows, isFromElsewhere };
  const proof = await withBench(settings, evidence, (bench) => prove(git, question, bench));

  const view = proofView(proof, proof.run ? await source.events(proof.run.id) : []);
  const hidden = hiddenAt(settings, git.root, proof.run?.repository?.worktree ?? "");
  if (json) printJson(view);
  else if (markdown) print(proofMarkdown(forOthers(view, hidden)));
  else if (!record) print(proofText(view));
  else if (!view.proved) printNote(proofText(view));
  else for (const line of recordsOf(proof, hidden)) console.log(line);
  if (!view.proved) process.exitCode = EXIT.refused;
}

async function witnessesInFile(file: string): Promise<WitnessSource> {
  try {
    return witnessesIn(new TextDecoder().decode(await readFile(file)));
  } catch (error) {
    throw new CommandFailed(`Could not read ${file}: ${messageOf(error)}`);
  }
}
