// The plan of a follow-up: one step of work under the completed run's lasting checks, then that run's last review and approval.

import { asText } from "../base/json.ts";
import { clip, quote } from "../base/text.ts";
import { checksOf } from "../engine/checks.ts";
import { outputOf } from "../engine/loops.ts";
import { type Check, isGated, type Plan, type PlanStep } from "../engine/plan.ts";
import { findStep, type Run, type Step } from "../engine/run.ts";
import { findRouted } from "../engine/targets.ts";
import { fromFirstEdit, lastChecked, reviewsIn } from "../engine/testimony.ts";

const WORK = "revise";
const LONGEST_QUOTATION = 60_000;

/** The change so far, as its next agent is told of it. */
export interface Story {
  patch: string;
  messages: string[];
}

export interface Misfit {
  onto: string;
  reason: string;
  /** Shell lines: one that puts the rebased files in place, and one that finds the conflicts that are left. */
  checkOut: string;
  findMarkers?: string;
}

/** Who does the step of work, and how. */
type Doing = Omit<PlanStep, "id" | "stage">;

export function revisionPlan(run: Run, story: Story, comment: string): Plan {
  const instruction = [
    "A reviewer has read a finished change, which is committed here, and asks for this:",
    comment,
    "Do what they ask, and no more. The tests that show the change must still fail without it.",
    "Report a commit message for what you add.",
    ...retold(run, story),
  ];
  return planWith(run, [], byAgent(instruction));
}

/**
 * A person has done the work, so its step only lists their commits and meets the gates. A review that sends the
 * run back ends it, since the same files would only be reviewed again until some reviewer passed them.
 */
export function byHandPlan(run: Run, listCommits: string): Plan {
  const task = { type: "Shell", inputs: { command: listCommits } };
  const description = "Check the commits that were made by hand";
  return planWith(run, [], { task, description, maxAttempts: 1, maxVisits: 1 });
}

export function mendPlan(run: Run, story: Story, { onto, reason, checkOut, findMarkers }: Misfit): Plan {
  const instruction = [
    `A finished change no longer fits ${onto}, which has moved on. It has been applied here, uncommitted, and this is what is wrong:`,
    reason,
    `Make it fit. Keep what both sides meant, and the tests of both. \`git diff HEAD\` shows it as it stands. Where a conflict is marked, the upper side is ${onto}'s and the lower the change's.`,
    "Report a commit message for the whole change. Keep the old one, as far as it is still true.",
    ...retold(run, story),
  ];
  const rebase = {
    ...{ id: "rebase", stage: 0, maxAttempts: 1, description: `Apply the change to ${onto}` },
    task: { type: "Shell", inputs: { command: checkOut } },
  };
  const message = "No conflict may be left marked in the files.";
  const checks: Check[] = findMarkers ? [{ run: findMarkers, expect: "failure", message }] : [];
  return planWith(run, [rebase], byAgent(instruction), checks);
}

function byAgent(paragraphs: string[]): Doing {
  return { instruction: paragraphs.join("\n\n"), maxAttempts: 3, mayEnd: true };
}

function planWith(run: Run, before: PlanStep[], doing: Doing, checks: Check[] = []): Plan {
  const { name, description, agents, budget, suite } = run.plan;
  const { closing, needsApproval } = run.follows ? closingOfFollowUp(run) : closingOf(run);
  const commands = [...checks, ...lastingChecksOf(run)];
  const timeoutSeconds = Math.max(600, ...run.steps.map(({ plan }) => plan.verify?.timeoutSeconds ?? 0));
  const work: PlanStep = {
    ...{ id: WORK, stage: before.length, ...doing },
    tests: suite && "green",
    testsTimeoutSeconds: run.steps.findLast(({ plan }) => plan.testsTimeoutSeconds)?.plan.testsTimeoutSeconds,
    verify: commands.length > 0 ? { commands, timeoutSeconds } : undefined,
    approval: needsApproval && !closing.some(({ approval }) => approval) ? true : undefined,
  };
  const stages = [...new Set(closing.map(({ stage }) => stage))];
  const after = closing.map((step) => ({ ...step, stage: work.stage + 1 + stages.indexOf(step.stage) }));
  return { kind: "steps", name, description, jumps: "back", steps: [...before, work, ...after], agents, budget, suite };
}

interface Closing {
  closing: PlanStep[];
  needsApproval: boolean;
}

/**
 * The review and approval that end a follow-up. An approval replaces `protect`, since a reviewer may ask for a test to
 * change. It also replaces any gate that the run jumped over, since the new review might have called for that gate.
 */
function closingOf(run: Run): Closing {
  // If no step made the change, the last step still has its say.
  const ahead = run.steps.slice(-Math.max(1, fromFirstEdit(run).length));
  const sinceCode = ahead.filter(({ status }) => status === "completed");
  const handOvers = sinceCode.filter(({ plan }) => plan.approval && plan.readOnly).slice(-1);
  const kept = new Set([...reviewsIn(run), ...handOvers]);
  return {
    closing: sinceCode.filter((step) => kept.has(step)).map((step) => standingAlone(run, step)),
    needsApproval:
      ahead.some(({ plan, status }) => (status === "skipped" ? isGated(plan) : plan.approval)) ||
      lastChecked(run).some(({ plan }) => plan.protect),
  };
}

function closingOfFollowUp({ plan: { steps } }: Run): Closing {
  const at = steps.findIndex(({ id }) => id === WORK);
  return { closing: steps.slice(at + 1), needsApproval: steps[at]?.approval === true };
}

/**
 * Copies a step into the follow-up, which lacks the steps that it names. Their outputs are quoted in its instruction,
 * and its ways back lead to the work step.
 */
function standingAlone(run: Run, { plan }: Step): PlanStep {
  const { ofItem, prefixes: _, uses = [], route, next, onFailure, ...step } = plan;
  const outputs = uses.flatMap((id) => {
    const used = findStep(run, id);
    return used ? quoted(`The output of ${quote(id)}, before this revision`, asText(outputOf(run, used) ?? "")) : [];
  });
  const isBack = (name: string): boolean => (findRouted(run, name, plan)?.stage ?? 0) <= plan.stage;
  const ways = Object.entries(route?.to ?? {});
  const id = ofItem?.plainId ?? step.id;
  return {
    ...step,
    id: id === WORK || id === "rebase" ? `${id}-again` : id,
    instruction: [step.instruction, `To have the code changed, go back to ${quote(WORK)}.`, ...outputs].join("\n\n"),
    uses: [WORK],
    mayEnd: undefined,
    next: next && [WORK],
    onFailure: onFailure && WORK,
    route: route && {
      key: route.key,
      pass: [...route.pass, ...ways.flatMap(([verdict, name]) => (isBack(name) ? [] : verdict))],
      to: Object.fromEntries(ways.flatMap(([verdict, name]) => (isBack(name) ? [[verdict, WORK]] : []))),
    },
  };
}

/**
 * The run's lasting checks, each with its own step's output. Those that read an item or an include's inputs are left to
 * the proof.
 */
function lastingChecksOf({ steps }: Run): Check[] {
  const checks = steps.flatMap(({ status, output, plan: { verify, ofItem, with: inputs } }) =>
    (status === "completed" ? checksOf({ verify }) : []).flatMap((check): Check | [] => {
      if (check.expect || check.lasting === false) return [];
      if (check.use) return check;
      return ofItem || inputs ? [] : { output: asText(output ?? ""), ...check };
    }),
  );
  return [...new Map(checks.map((check) => [JSON.stringify(check), check])).values()];
}

function retold({ inputs, follows }: Run, { patch, messages }: Story): string[] {
  const requests = follows?.earlier.testimony.follow_ups ?? [];
  const asked = [...requests, follows].flatMap((each) => each?.comment ?? []);
  return [
    ...Object.entries(inputs).flatMap(([name, value]) => quoted(`The task's ${name}`, asText(value))),
    ...quoted("What reviewers have asked for already", asked.join("\n\n")),
    ...quoted("The messages of its commits", messages.join("\n\n").replace(/^Stepgate-\w+: .*$/gm, "")),
    ...quoted("Its diff", patch),
  ];
}

function quoted(heading: string, text: string): string[] {
  return text.trim() ? [`### ${heading}\n\n${clip(text.trimEnd(), LONGEST_QUOTATION)}`] : [];
}
