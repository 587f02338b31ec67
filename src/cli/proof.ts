// `stepgate proof`.

import { readFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { quote } from "../base/text.ts";
import type { Plan } from "../engine/plan.ts";
import type { Run } from "../engine/run.ts";
import { summarize } from "../engine/summary.ts";
import { Git } from "../git/git.ts";
import { findWorktree } from "../git/repository.ts";
import { findProof, type RunSource } from "../runtime/code/proof.ts";
import { maskPlan } from "../runtime/masking.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { type HistoryRecord, replayWhole } from "../store/history.ts";
import { eventsIn } from "../store/older-formats.ts";
import { allEvents } from "../store/run-store.ts";
import { parseLine } from "../store/transfer.ts";
import { CommandFailed, messageOf } from "../support/errors.ts";
import { resolvePath } from "../support/settings.ts";
import { proofMarkdown, proofText, proofView } from "../view/proof.ts";
import { bindToProject } from "../workflow/binding.ts";
import type { Workflow } from "../workflow/workflow.ts";
import { EXIT } from "./main.ts";
import { print, printJson } from "./terminal.ts";
import { sourceOf } from "./with-runtime.ts";

interface Options {
  workflow?: string;
  from?: string;
  json?: boolean;
  markdown?: boolean;
}

export async function printProof(
  runtime: Runtime,
  name: string,
  { workflow, from, json, markdown }: Options,
): Promise<void> {
  const { settings } = runtime;
  const root = findWorktree(settings.cwd);
  if (!root) throw new CommandFailed(`${settings.cwd} is in no Git repository.`);
  const git = new Git(root, settings.env);
  const commit = await git.text(["rev-parse", "--verify", "--end-of-options", `${name}^{commit}`]).catch((error) => {
    throw new CommandFailed(`Cannot find the commit ${quote(name)}. ${messageOf(error)}`);
  });
  const ref = await git.text(["rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", name]);
  const required = workflow === undefined ? undefined : await runtime.load(sourceOf(workflow, settings));
  const source = from === undefined ? await storedRuns(runtime) : await exportedRuns(resolvePath(from, settings));
  const requiredOf = async (workflow: Workflow, { cwd, repository }: Run): Promise<Plan> => {
    const here = join(root, relative(repository?.worktree ?? cwd, cwd));
    return maskPlan((await bindToProject(workflow, settings, here)).plan, settings.secrets);
  };
  const proof = await findProof(git, { commit, ref }, source, required && ((run) => requiredOf(required, run)));
  const view = proofView(proof, proof.run ? await source.events(proof.run.id) : []);
  if (json) printJson(view);
  else print(markdown ? proofMarkdown(view) : proofText(view));
  if (!view.proved) process.exitCode = EXIT.refused;
}

async function storedRuns({ housekeeping, store }: Runtime): Promise<RunSource> {
  return {
    summaries: await housekeeping.all({ kind: "steps" }),
    load: (id) => store.load(id),
    events: (id) => allEvents(store, id),
  };
}

async function exportedRuns(file: string): Promise<RunSource> {
  const text = await readFile(file, "utf8").catch((error) => {
    throw new CommandFailed(`Could not read ${file}: ${messageOf(error)}`);
  });
  const exported = text.split("\n").flatMap((line, at): { run: Run; history: HistoryRecord[] } | [] => {
    try {
      if (!line.trim()) return [];
      const { history } = parseLine(line.trim());
      return { run: replayWhole(history), history };
    } catch (error) {
      throw new CommandFailed(`Line ${at + 1} of ${file} cannot be read: ${messageOf(error)}.`);
    }
  });
  const byId = new Map(exported.map((each) => [each.run.id, each]));
  return {
    summaries: exported.map(({ run }) => summarize(run)).reverse(),
    load: async (id) => byId.get(id)?.run,
    events: async (id) => byId.get(id)?.history.flatMap((record) => [...eventsIn(record)]) ?? [],
  };
}
