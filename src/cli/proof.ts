// `stepgate proof`.

import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { commonFolderOf } from "../git/repository.ts";
import { prove, type Question } from "../runtime/proof/prove.ts";
import { type Named, requiredByBase, requiredHere } from "../runtime/proof/requirements.ts";
import { storedWitnesses, witnessesIn } from "../runtime/proof/sources.ts";
import type { WitnessSource } from "../runtime/proof/witnesses.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { CommandFailed, messageOf } from "../support/errors.ts";
import { resolvePath } from "../support/settings.ts";
import { forOthers, proofRecord, proofView } from "../view/proof.ts";
import { proofMarkdown, proofText } from "../view/proof-text.ts";
import { gitHere, hiddenAt, withBench } from "./bench.ts";
import { EXIT } from "./main.ts";
import { print, printJson, printNote } from "./terminal.ts";
import { sourceOf } from "./with-runtime.ts";

interface Options {
  workflow?: string;
  from?: string;
  base?: string;
  run: boolean;
  fresh?: boolean;
  json?: boolean;
  markdown?: boolean;
  record?: boolean;
}

export async function printProof(runtime: Runtime, commit: string, options: Options): Promise<void> {
  const { settings, store } = runtime;
  const { workflow, from, base, json, markdown, record } = options;
  const git = gitHere(settings);
  const asked = workflow === undefined ? undefined : (sourceOf(workflow, settings) as Named);
  const required = asked && from === undefined ? await runtime.load(asked) : undefined;
  const source =
    from === undefined
      ? await storedWitnesses(store, commonFolderOf(git.root) as string, settings)
      : await witnessesInFile(resolvePath(from, settings));
  const require: Question["require"] =
    from === undefined
      ? required && (({ folder }) => requiredHere(required, join(git.root, folder), settings))
      : (testimony, ofBase) => requiredByBase(git, ofBase, { testimony, asked }, settings);
  const evidence = !options.run ? "kept" : options.fresh || from !== undefined ? "fresh" : undefined;
  const proof = await withBench(settings, evidence, (bench) => prove(git, { commit, base, source, require }, bench));

  const view = proofView(proof, proof.run ? await source.events(proof.run.id) : []);
  const hidden = hiddenAt(settings, git.root, proof.run?.repository?.worktree ?? "");
  if (json) printJson(view);
  else if (markdown) print(proofMarkdown(forOthers(view, hidden)));
  else if (!record) print(proofText(view));
  else if (!view.proved || !proof.testimony) printNote(proofText(view));
  else console.log(JSON.stringify(proofRecord(view, proof.testimony, hidden)));
  if (!view.proved) process.exitCode = EXIT.refused;
}

async function witnessesInFile(file: string): Promise<WitnessSource> {
  try {
    return witnessesIn(new TextDecoder().decode(await readFile(file)));
  } catch (error) {
    throw new CommandFailed(`Could not read ${file}: ${messageOf(error)}`);
  }
}
