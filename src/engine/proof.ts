// Whether the code that a run ended on went through its process.

import { listNames, quote } from "../base/text.ts";
import type { Checkpoint } from "../proof/chain.ts";
import { commitsAtEnd } from "./carrying.ts";
import { expectsFailure } from "./checks.ts";
import { gatesOf } from "./gate-list.ts";
import { allSteps, hasCommits, isGated, type Plan } from "./plan.ts";
import { idsOf, passed, type Run, type Step, statusOf } from "./run.ts";

export interface Proof {
  commit: string;
  tree: string;
  /** Empty if the proof holds. */
  gaps: string[];
  /** Whether `run` ended on the commit's tree. */
  isSameCode?: boolean;
  /** The run that ended on the tree, or else the one that it most likely came from. */
  run?: Run;
  /** The files in which the commit differs from that run's end, or its last checks and approval do. */
  differing: string[];
}

export function makesCommits(run: Run): boolean {
  return commitsAtEnd(run) || hasCommits(run.plan);
}

/** The same as `gapsInProof`, for the commit that was checked out when the run ended. */
export function gapsInLastCommit(run: Run): string[] {
  const left = run.code?.final?.uncommitted;
  return [
    ...gapsInProof(run),
    ...(left ? [`Its checks ran with changes that are not committed: ${listNames(left)}.`] : []),
  ];
}

/** What keeps a run from vouching for the files that it ended on. With `required`, it must have had that plan's gates. */
export function gapsInProof(run: Run, required?: Plan): string[] {
  const { code, phase, steps } = run;
  if (phase !== "completed") return [`The run is ${statusOf(run)}, not completed.`];
  if (code?.missed) return [`A checkpoint of the run is missing. ${code.missed}`];
  if (!code?.final) return ["The run has no checkpoint from its end."];
  const waived = steps.filter(({ verdict }) => verdict?.kind === "waived");
  const { dirtySubmodules, unstored } = code.final;
  const gaps = [
    waived.length > 0 && `A person waived ${listNames(idsOf(waived))}.`,
    dirtySubmodules.length > 0 && `The submodule ${listNames(dirtySubmodules)} held uncommitted changes.`,
    unstored.length > 0 &&
      `The run changed ${listNames(unstored)}, which Git neither tracks nor ignores, and no checkpoint holds.`,
    ...gapsAtEnd(run, steps),
  ].filter((gap) => gap !== false);
  if (!required) return gaps;
  const missing = missingGates(run, required);
  if (missing.length > 0) return [...new Set([...gaps, ...missing])];
  // Its own last gates must hold too. Otherwise a copy with one more step could change the code after them.
  const asked = new Set(required.steps.map(({ id }) => id));
  const itsSteps = steps.filter(({ plan }) => asked.has(plan.ofItem?.loop ?? plan.id));
  return [...new Set([...gaps, ...gapsAtEnd(run, itsSteps)])];
}

/** Whether a check or a person saw the files that the run ended on, but for those that are in no commit. */
export function isFinal({ code }: Run, seen: Partial<Checkpoint> = {}): boolean {
  return code?.final?.equivalents.includes(nameOfFiles(seen)) === true;
}

export function nameOfFiles({ tree, extras }: Partial<Checkpoint>): string {
  return [tree, extras].join(" ").trim();
}

/** Those of the last stage that ran checks. */
export function lastChecked(steps: Step[]): Step[] {
  return ofLastStage(steps.filter(({ plan, status }) => plan.verify !== undefined && status === "completed"));
}

function ofLastStage(steps: Step[]): Step[] {
  return steps.filter(({ plan }) => plan.stage === steps.at(-1)?.plan.stage);
}

/** The last checks of these steps, and an approval at their end, must have been of the files that the run ended on. */
function gapsAtEnd(run: Run, steps: Step[]): string[] {
  const last = lastChecked(steps);
  const inChecks = last.flatMap(({ plan, lastChecks = [] }) =>
    lastChecks.flatMap((check) => {
      const subject = `The check ${quote(check.command)} of ${quote(plan.id)}`;
      if (expectsFailure(check)) return `${subject} expects a failure, and no later step has checks.`;
      if (!passed(check)) return `${subject} failed.`;
      return isFinal(run, check) ? [] : `${subject} ran on other files than the run ended on.`;
    }),
  );
  const inApprovals = ofLastStage(steps)
    .filter(({ verdict, approved }) => verdict?.kind === "approved" && !isFinal(run, approved))
    .map(({ plan }) => `The approval of ${quote(plan.id)} was of other files than the run ended on.`);
  return [...(last.length === 0 ? ["No step of the run has checks."] : inChecks), ...inApprovals];
}

function missingGates(run: Run, required: Plan): string[] {
  const gated = required.steps.filter(isGated);
  const own = new Map(run.steps.map((step) => [step.plan.id, step]));
  const hasOtherWays = waysOf(run.plan, required) !== waysOf(required, run.plan);
  return gated.flatMap((wanted, at) => {
    const step = own.get(wanted.id);
    const subject = `${quote(wanted.id)} of ${quote(required.name)}`;
    if (!step) return `The run had no step ${subject}.`;
    const [had, needed] = [gatesOf(step.plan), gatesOf(wanted)];
    const lacking = Object.keys(needed).filter((key) => JSON.stringify(needed[key]) !== JSON.stringify(had[key]));
    if (lacking.length > 0) return `The run did not have the ${lacking.join(" and ")} of ${subject}.`;
    const before = gated[at - 1];
    if (before && before.stage < wanted.stage && (own.get(before.id)?.plan.stage ?? -1) >= step.plan.stage)
      return `The run did not have ${subject} after ${quote(before.id)}.`;
    const wasLetOff = step.status === "skipped" && hasOtherWays;
    return wasLetOff ? `The run skipped ${subject} by a jump that the workflow does not have.` : [];
  });
}

/** A plan's jumps, among the steps that it shares with another. Which steps a jump passes depends on their order. */
function waysOf(plan: Plan, other: Plan): string {
  const shared = new Set(allSteps(other).map(({ id }) => id));
  const steps = allSteps(plan).filter(({ id, next, route, ofItem }) => !ofItem && (next || route || shared.has(id)));
  return JSON.stringify(steps.map(({ id, group, next, route }) => [id, group, next, route]));
}
