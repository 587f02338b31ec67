// `protect` and `read_only` for one step: sealing its files when it starts, and finding later which have changed.

import { join } from "node:path";
import type { Advice } from "../engine/advice.ts";
import type { Seal, Seals } from "../engine/code.ts";
import type { ChangedFile } from "../engine/failures.ts";
import type { FileEntry } from "../engine/plan.ts";
import { findStep, isSealed, type Run, type Step } from "../engine/run.ts";
import { outlivesRestore } from "../proof/chain.ts";
import { relativeWithSlashes } from "../support/paths.ts";
import { ensureScratch } from "../support/scratch.ts";
import type { Settings } from "../support/settings.ts";
import type { Chain } from "./chain.ts";
import { chainOf, type Files, isFolderGone, lookAtFiles } from "./files.ts";
import { keepOriginals, preparePutBack } from "./originals.ts";
import { EVERYTHING, resolvePatterns } from "./patterns.ts";
import { type Breach, breachesOf, countFiles, sealOf } from "./seals.ts";

export type FileGate = "protect" | "readOnly";

export async function sealStep(run: Run, id: string, settings: Settings): Promise<Seals> {
  const { plan, attemptStart } = findStep(run, id) as Step;
  // If the folder cannot be made, the step's claim will be held with the reason.
  if (isFolderGone(run)) await (await import("./own-folder.ts")).ensureFolder(run, settings).catch(() => {});
  const isRecorded = attemptStart !== undefined && !run.code?.missed;
  const files = { top: run.repository?.worktree ?? run.cwd, chain: isRecorded ? chainOf(run, settings) : undefined };
  const seal = (entries: FileEntry[] | undefined): Promise<Seal> | undefined =>
    entries && sealOf(files, resolvePatterns(entries, run.cwd, files.top));
  const [protect, recheck] = [await seal(plan.protect), await seal(plan.recheck)];
  const readOnly = plan.readOnly ? await (files.chain ? sealOf(files, [EVERYTHING]) : seal(["**"])) : undefined;
  for (const each of [protect, readOnly])
    if (each) keepOriginals(files.top, each, () => ensureScratch(settings, run.id));
  const count = (each: Seal | undefined): Promise<number> | undefined => each && countFiles(files.chain?.git, each);
  return { protect, readOnly, covers: { protect: await count(protect), recheck: await count(recheck) } };
}

/** Which files break one of a step's seals, and the seal as they were compared with it. */
export async function findBreaches(
  { seals }: Pick<Step, "seals">,
  gate: FileGate,
  files: Files,
): Promise<[Breach[], Seal?]> {
  const sealed = seals?.[gate];
  if (!sealed) return [[]];
  const seal = {
    ...sealed,
    checkpoint:
      sealed.checkpoint &&
      (await files.chain?.withPulls(seals.number, await files.chain.withReformatting(sealed.checkpoint))),
  };
  const all = await breachesOf(seal, files);
  const byChecks = all.length > 0 ? await files.chain?.writtenByChecks() : undefined;
  // A check may add files, such as snapshots, which are then protected. Under `read_only` it may rewrite them too.
  const isExcused = ({ path, how, content }: Breach): boolean =>
    how === "added"
      ? byChecks?.has(path) || seals.byChecks?.[path] === content
      : gate === "readOnly" && byChecks?.has(path) === true;
  return [all.filter((breach) => !isExcused(breach)), seal];
}

/** The files that break either of a step's seals at the end of a chain. */
export async function breachedPaths(step: Pick<Step, "seals">, chain: Chain): Promise<string[]> {
  const files = { top: chain.git.root, chain };
  const found = [await findBreaches(step, "readOnly", files), await findBreaches(step, "protect", files)];
  return [...new Set(found.flatMap(([breaches]) => breaches.map(({ path }) => path)))];
}

/** The breaches as an agent is told them, with advice. Undefined if there are none. */
export async function explainBreaches(
  run: Run,
  step: Step,
  gate: FileGate,
  files: Files,
  settings: Settings,
): Promise<{ files: ChangedFile[]; advice: Advice[] } | undefined> {
  const [breaches, seal] = await findBreaches(step, gate, files);
  if (breaches.length === 0) return undefined;
  const fromCwd = ({ path }: Breach): string => relativeWithSlashes(run.cwd, join(files.top, path));
  // Files that a merge or a checkout changed are not put back, since the next commit would then undo that move.
  const moves = await files.chain?.changesSince(
    step.seals?.number ?? 0,
    (by) => by.kind === "git" && outlivesRestore(by),
  );
  const moved = new Set(moves?.map(({ path }) => path));
  const own = breaches.filter(({ path }) => !moved.has(path));
  const byGit = breaches.filter(({ path }) => moved.has(path)).map(fromCwd);
  const { command, byHand } = await preparePutBack(run, own, { ...files, from: seal?.checkpoint }, settings);
  return {
    files: breaches.map((breach) => ({ path: fromCwd(breach), how: breach.how })),
    advice: [{ kind: "putBack", command, byHand: byHand.map(fromCwd), byGit }],
  };
}

/** The files that changed during a `read_only` step. They are not its work, so they may be the user's. */
export async function changedWhileReading(run: Run, settings: Settings): Promise<string[]> {
  const step = run.steps.find((each) => isSealed(each) && each.seals?.readOnly?.checkpoint);
  const [breaches] = step ? await findBreaches(step, "readOnly", await lookAtFiles(run, settings)) : [[]];
  return breaches.map(({ path }) => path);
}
