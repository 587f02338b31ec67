// What a run says for the code that it ended on, and what its workflow asks of that code.

import { asText } from "../base/json.ts";
import { clip } from "../base/text.ts";
import type { Checkpoint } from "../proof/chain.ts";
import type { Gap } from "../proof/gaps.ts";
import type { Outline } from "../proof/outline.ts";
import { idOf } from "../proof/tallies.ts";
import type { Acceptance, StepTestimony, Testimony } from "../proof/testimony.ts";
import { makesCommits } from "./carrying.ts";
import { changesOf } from "./changes.ts";
import { checksOf } from "./checks.ts";
import { checkpointOf, type FinalCode } from "./code.ts";
import { followedUp } from "./follow-up.ts";
import { gatesOf } from "./gate-list.ts";
import { itemOf, lastDoneBefore } from "./loops.ts";
import { allSteps, isGated, type Plan, type PlanStep } from "./plan.ts";
import { idsOf, type Run, type Step, statusOf } from "./run.ts";
import { showingsOf } from "./tests.ts";

const LONGEST_REASONS = 4000;

/** The run as it is now, and then as it was at each earlier completion, latest first. */
export function endingsOf(run: Run): Run[] {
  return [run, ...(run.completions ?? []).toReversed()];
}

/** The trees that count as the code that it ended on. */
export function treesOf({ checkpoint, bareTree, candidate }: FinalCode): string[] {
  return [...new Set([candidate ?? bareTree, bareTree, checkpoint.tree])];
}

/** `folder` is the run's own, from the top of its repository. */
export function testimonyOf(run: Run, folder: string): Testimony {
  const own = ownTestimonyOf(run, folder);
  return run.follows ? followedUp(run.follows, own) : own;
}

function ownTestimonyOf(run: Run, folder: string): Testimony {
  const { id, plan, title, steps, code } = run;
  const [final, green] = [code?.final, code?.testings.findLast(({ start }) => start)];
  const ended = makesCommits(run) ? final?.candidate : final?.checkpoint.tree;
  const isAuthors = ({ plan: own }: Step): boolean => !own.agent || own.agent === run.unattended?.agent;
  return {
    run_id: id,
    workflow: plan.name,
    title,
    folder,
    trees: final ? treesOf(final) : [],
    patches: final?.patches ?? [],
    squashes: final?.squashes,
    began: final?.began ?? code?.links[0]?.to.head,
    base: final?.base,
    compared: green?.start ? { start: green.start, trees: [green.tree, ...(ended ? [ended] : [])] } : undefined,
    gaps: gapsOf(run),
    outline: outlineOf(plan),
    steps: steps.map((step) => stepTestimonyOf(run, step)),
    showings: showingsOf(run),
    accepted: steps.flatMap((step) => acceptanceOf(step) ?? []).at(-1),
    waivers: code?.waivers ?? [],
    accepted_edits: acceptedEditsOf(run),
    approvals: steps.flatMap(({ plan, verdict, approved }) =>
      verdict?.kind === "approved" && approved
        ? { step: plan.id, by: approved.by.name, comment: verdict.comment, on_tree: isFinal(run, approved) }
        : [],
    ),
    reviews: reviewsIn(run).map((step) => ({
      step: step.plan.id,
      by: step.agent ?? step.client?.name ?? "the agent",
      is_author: isAuthors(step),
      on_tree: isFinal(run, reviewedBy(run, step)),
    })),
    agents: [...new Set(steps.flatMap(({ client }) => (client ? `${client.name} ${client.version}`.trim() : [])))],
  };
}

export function stepTestimonyOf(run: Run, step: Step): StepTestimony {
  const { plan, status, verdict, commit, output } = step;
  const hasOwnChecks = checksOf(plan).some(({ use }) => !use);
  return {
    id: plan.id,
    status,
    written: plan.ofItem && { loop: plan.ofItem.loop, id: plan.ofItem.plainId },
    waived: verdict?.kind === "waived" || undefined,
    commit,
    lapsed: run.code?.final?.lasting?.includes(plan.id) === false || undefined,
    changed_files: hasChangedFiles(run, step) || undefined,
    given: hasOwnChecks ? { inputs: plan.with ?? run.inputs, item: itemOf(run, plan), output } : undefined,
  };
}

export function outlineOf(plan: Plan): Outline {
  const own = plan.steps.filter(({ ofItem }) => !ofItem);
  const top = new Set(own);
  const asTexts = (step: PlanStep): Record<string, string> =>
    Object.fromEntries(Object.entries(gatesOf(step, "outline")).map(([name, gate]) => [name, JSON.stringify(gate)]));
  const steps = allSteps({ steps: own }).map((step) => ({
    id: step.id,
    stage: step.stage,
    isInLoop: !top.has(step) || undefined,
    gates: top.has(step) && isGated(step) ? asTexts(step) : undefined,
    group: step.group,
    jumps: (step.next || step.route) && JSON.stringify([step.next, step.route]),
  }));
  return { name: plan.name, steps };
}

/** The steps of the last stage that judged changed code: with a verdict, or as a started agent that only reads. */
export function reviewsIn(run: Run): Step[] {
  const isReview = ({ plan: { agent, readOnly, route }, status }: Step): boolean =>
    status === "completed" && Boolean(agent ? readOnly || route : readOnly && route);
  // A follow-up's code may have been written by hand, before its first step.
  return ofLastStage((run.follows ? run.steps : fromFirstEdit(run).slice(1)).filter(isReview));
}

/** The first step that has changed files, and all the steps after it. */
export function fromFirstEdit({ steps, code }: Run): Step[] {
  const editors = new Set(code?.editors);
  const first = steps.findIndex(({ plan, changes }) => changes?.files.length || editors.has(plan.id));
  return first < 0 ? [] : steps.slice(first);
}

export function lastChecked({ steps }: Run): Step[] {
  return ofLastStage(steps.filter(({ plan, status }) => (plan.verify || plan.tests) && status === "completed"));
}

/** No later stage has checks, unless the run has skipped it. */
export function isLastChecked({ steps }: Run, step: Step): boolean {
  const last = steps.findLast(({ plan, status }) => (plan.verify || plan.tests) && status !== "skipped");
  return Boolean(step.plan.verify || step.plan.tests) && step.plan.stage === last?.plan.stage;
}

export function reviewedBy({ code }: Run, { changes }: Step): Checkpoint | undefined {
  return checkpointOf(code, changes?.number ?? null);
}

export function nameOfFiles({ tree, extras }: Partial<Checkpoint>): string {
  return [tree, extras].join(" ").trim();
}

function gapsOf(run: Run): Gap[] {
  const { id, code, phase, steps } = run;
  if (phase !== "completed") return [{ kind: "unfinished", status: statusOf(run) }];
  const cause = code?.blindSpot ?? (code?.final ? undefined : code?.missed);
  if (cause) return [{ kind: "missedCheckpoint", run: id, cause }];
  if (!code?.final) return [{ kind: "noCheckpoint" }];
  const { final } = code;
  const waived = idsOf(steps.filter(({ verdict }) => verdict?.kind === "waived"));
  const approvals = ofLastStage(steps).filter(({ verdict }) => verdict?.kind === "approved");
  const reviews = reviewsIn(run).filter(({ plan }) => plan.agent);
  return [
    ...(waived.length > 0 ? [{ kind: "waived", steps: waived } as const] : []),
    ...(final.protectedEdits ?? []).map((edits) => ({ kind: "protectedEdits", run: id, ...edits }) as const),
    ...(["dirtySubmodules", "unstored", "editedSinceAccepted"] as const).flatMap((kind) => {
      const files = final[kind] ?? [];
      return files.length > 0 ? { kind, files } : [];
    }),
    ...idsOf(approvals.filter(({ approved }) => !isFinal(run, approved))).map(
      (step) => ({ kind: "approvedOther", step }) as const,
    ),
    ...idsOf(reviews.filter((step) => !isFinal(run, reviewedBy(run, step)))).map(
      (step) => ({ kind: "reviewedOther", step }) as const,
    ),
  ];
}

/** Since the step before it ended. That includes the edits of an earlier visit, which `changes` no longer lists. */
function hasChangedFiles(run: Run, { plan, status, changes, start }: Step): boolean {
  if (changes?.files.length) return true;
  const previous = lastDoneBefore(run, plan.stage);
  const end = previous && changesOf(run, previous)?.number;
  if (start && end && changes)
    return start > end && checkpointOf(run.code, start)?.tree !== checkpointOf(run.code, end)?.tree;
  // A missed checkpoint has left nothing to compare.
  return previous !== undefined && status === "completed" && run.code?.editors.includes(plan.id) === true;
}

function acceptedEditsOf({ code, follows }: Run): Testimony["accepted_edits"] {
  const all = [...(follows?.earlier.testimony.accepted_edits ?? []), ...(code?.acceptedEdits ?? [])];
  return all.length > 0 ? all : undefined;
}

function acceptanceOf({ plan, verdict, acceptedTests, output }: Step): Acceptance | undefined {
  if (verdict?.kind !== "approved" || !acceptedTests) return undefined;
  const { changed, lost, more, base = "", tree } = acceptedTests;
  return {
    step: plan.id,
    by: verdict.by.name,
    comment: verdict.comment,
    tests: [...changed, ...lost].map(idOf),
    between: more?.changed || more?.lost ? [base, tree] : undefined,
    reasons: clip(asText(output ?? ""), LONGEST_REASONS),
  };
}

/** Whether a person or a reviewer saw the run's final files. Files that no commit holds may differ. */
function isFinal({ code }: Run, seen: Partial<Checkpoint> = {}): boolean {
  const final = code?.final;
  return final !== undefined && [nameOfFiles(final.checkpoint), ...final.equivalents].includes(nameOfFiles(seen));
}

function ofLastStage(steps: Step[]): Step[] {
  return steps.filter(({ plan }) => plan.stage === steps.at(-1)?.plan.stage);
}
