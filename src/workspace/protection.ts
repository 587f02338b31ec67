// `protect` and `read_only` for one step: sealing its files when it starts, and finding later which have changed.
import { join } from "node:path";
import type { Advice } from "../engine/advice.ts";
import type { Seal, Seals } from "../engine/code.ts";
import type { ChangedFile } from "../engine/failures.ts";
import type { FileEntry } from "../engine/plan.ts";
import { findStep, type Run, type Step } from "../engine/run.ts";
import { restoredBefore } from "../proof/chain.ts";
import { relativeWithSlashes } from "../support/paths.ts";
import { ensureScratch } from "../support/scratch.ts";
import type { Settings } from "../support/settings.ts";
import { chainOf, type Files } from "./files.ts";
import { keepOriginals, preparePutBack } from "./originals.ts";
import { EVERYTHING, resolvePatterns } from "./patterns.ts";
import { type Breach, breachesOf, countFiles, sealOf } from "./seals.ts";

export type FileGate = "protect" | "readOnly";

export async function sealStep(run: Run, id: string, settings: Settings): Promise<Seals> {
  const { plan, attemptStart } = findStep(run, id) as Step;
  const files = { top: run.repository?.worktree ?? run.cwd, chain: attemptStart ? chainOf(run, settings) : undefined };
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
export async function findBreaches({ seals }: Step, gate: FileGate, files: Files): Promise<[Breach[], Seal?]> {
  const sealed = seals?.[gate];
  if (!sealed) return [[]];
  const { number, to } = restoredBefore(files.chain?.links ?? [], seals.number) ?? { ...seals, to: sealed.checkpoint };
  const seal = { ...sealed, checkpoint: sealed.checkpoint && (await files.chain?.afterPulls(number, to)) };
  return [await breachesOf(seal, files, seals.byChecks), seal];
}

/** The same as an agent is told it, or undefined if no file does. */
export async function explainBreaches(
  run: Run,
  step: Step,
  gate: FileGate,
  files: Files,
  settings: Settings,
): Promise<{ files: ChangedFile[]; advice: Advice[] } | undefined> {
  const [breaches, seal] = await findBreaches(step, gate, files);
  if (breaches.length === 0) return undefined;
  return {
    files: breaches.map(({ path, how }) => ({ path: relativeWithSlashes(run.cwd, join(files.top, path)), how })),
    advice: [await preparePutBack(run, breaches, { ...files, from: seal?.checkpoint }, settings)],
  };
}
