// `protect` and `read_only` for one step: sealing its files when it starts, and saying later what is wrong with them.
import { join } from "node:path";
import { listNames } from "../../base/text.ts";
import type { CheckFiles, Seal, Seals } from "../../engine/code.ts";
import { UNLESS_USERS_CHANGE } from "../../engine/code-commands.ts";
import type { Drift } from "../../engine/commands.ts";
import { type FileEntry, globsOf } from "../../engine/plan.ts";
import { findStep, isSealed, type Run, type Step } from "../../engine/run.ts";
import { messageOf } from "../../support/errors.ts";
import { relativeWithSlashes } from "../../support/paths.ts";
import type { Settings } from "../../support/settings.ts";
import { filesAtLatest, lookAtFiles } from "../code/files.ts";
import { ensureScratch } from "../work/scratch.ts";
import { keepOriginals, preparePutBack } from "./originals.ts";
import { EVERYTHING, resolvePatterns } from "./patterns.ts";
import { breachesOf, countFiles, type Files, sealOf } from "./seals.ts";

export async function sealStep(run: Run, id: string, settings: Settings): Promise<Seals> {
  const { plan, attemptStart } = findStep(run, id) as Step;
  const files = filesAtLatest(run, settings, attemptStart !== null);
  const seal = (entries: FileEntry[] | undefined): Promise<Seal> | undefined =>
    entries && sealOf(files, resolvePatterns(entries, run.cwd, files.top));
  const [protect, recheck] = [await seal(plan.protect), await seal(plan.recheck)];
  const readOnly = plan.readOnly ? await (files.checkpoint ? sealOf(files, [EVERYTHING]) : seal(["**"])) : undefined;
  for (const each of [protect, readOnly]) {
    // A full disk costs only the command that puts the files back.
    if (each) await keepOriginals(files.top, each, () => ensureScratch(settings, run.id)).catch(() => {});
  }
  const count = (each: Seal | undefined): Promise<number> | undefined => each && countFiles(files, each);
  return { protect, readOnly, covers: { protect: await count(protect), recheck: await count(recheck) } };
}

/** The files that break one of a step's seals and how to mend them, or undefined if none does. */
export async function describeBreaches(
  run: Run,
  step: Step,
  gate: "protect" | "readOnly",
  { files, settings, added = run.addedByChecks }: { files: Files; settings: Settings; added?: CheckFiles },
): Promise<string | undefined> {
  if (gate === "protect" && step.hashes) {
    const { changedSinceHashed } = await import("./first-release-hashes.ts");
    const changed = await changedSinceHashed(run.cwd, globsOf(step.plan.protect), step.hashes);
    return changed.length > 0 ? `${listNames(changed)}. Restore them.` : undefined;
  }
  const seal = step.seals?.[gate];
  const breaches = seal ? await breachesOf(seal, files, added) : [];
  if (!seal || breaches.length === 0) return undefined;
  const fromCwd = (path: string): string => relativeWithSlashes(run.cwd, join(files.top, path));
  const scratch = (): string => ensureScratch(settings, run.id);
  const { command, byHand } = await preparePutBack(seal, breaches, { ...files, cwd: run.cwd }, scratch);
  const advice = [
    UNLESS_USERS_CHANGE,
    byHand.length > 0 && `There is no copy of ${listNames(byHand.map(fromCwd))}, so undo that by hand.`,
    command && `This puts them back exactly, and discards the changes to them:\n\`${command}\`\n`,
  ];
  // The first line also stands alone, as the reply's headline.
  return `${listNames(breaches.map(({ path, how }) => `${fromCwd(path)} (${how})`))}.\n${advice.filter(Boolean).join(" ")}`;
}

/** What keeps an agent from restarting an earlier step, which would seal the changed files afresh. */
export async function driftOf(run: Run, settings: Settings): Promise<Drift> {
  const sealed = run.steps.filter(isSealed);
  const drift = new Map<string, string>();
  if (sealed.length === 0) return drift;
  const files = await lookAtFiles(run, settings, sealed);
  for (const step of sealed) {
    const describe = (gate: "protect" | "readOnly"): Promise<string | undefined> =>
      describeBreaches(run, step, gate, { files, settings });
    const changed = (await describe("readOnly")) ?? (await describe("protect"));
    if (changed) drift.set(step.plan.id, changed);
  }
  return drift;
}

/** For work that has ended, whose outcome must be stored in any case. Files that cannot be read count as changed. */
export function driftAtWorst(run: Run, settings: Settings): Promise<Drift> {
  return driftOf(run, settings).catch(
    (error) =>
      new Map(run.steps.filter(isSealed).map(({ plan }) => [plan.id, `they could not be read. ${messageOf(error)}`])),
  );
}
