import type { Json } from "../base/json.ts";
import { clip } from "../base/text.ts";
import { commentsFor, guidanceFrom } from "../engine/comments.ts";
import { mayDecline } from "../engine/declining.ts";
import { expectationsOf } from "../engine/expectations.ts";
import { itemOf, outputOf } from "../engine/loops.ts";
import { commandOf, globsOf } from "../engine/plan.ts";
import { activeSteps, findStep, type Run, type RunStatus, type Step, statusOf } from "../engine/run.ts";
import { type Progress, progressOf } from "../engine/summary.ts";
import { changesOfUsed, warningsOf, wholeDiffFor } from "./code.ts";
import { withAdvice } from "./failures.ts";
import type { Room } from "./fit.ts";
import { agentSteps, nextAction } from "./next.ts";

/** Only very long names make `next` this long, so it is cut last. */
const SHORTEST_NEXT = 1200;

export interface Position {
  run_id: string;
  workflow: string;
  status: RunStatus;
  declined?: true;
  progress: Progress;
  active: ActiveStep[];
  /** How many more steps are active than there is room to show. They appear as others are reported. */
  more_active?: number;
  next: string;
  /** What the user should know, though the run goes on. */
  notices?: string[];
  /** Once the run has completed: all that people said on approving or waiving its steps. */
  guidance?: string;
}

export interface ActiveStep {
  id: string;
  ticket: number;
  attempt: number;
  max_attempts: number;
  [detail: string]: Json | undefined;
}

/** Where a run stands. Steps still to come are not shown, so the agent has one stage at a time. */
export function positionOf(run: Run, room: Room, remarks: string[] = [], warnings: string[] = []): Position {
  const toKnow = [...warnings, ...warningsOf(run)];
  const active = [...new Set([...agentSteps(run), ...activeSteps(run)])];
  return {
    run_id: run.id,
    workflow: clip(run.plan.name, 300),
    status: statusOf(run),
    declined: run.ending?.declined,
    progress: progressOf(run),
    active: active.slice(0, room.rows).map((step) => activeStep(run, step, room)),
    more_active: active.length > room.rows ? active.length - room.rows : undefined,
    next: clip([...remarks, nextAction(run)].join(" "), Math.max(room.characters * 4, SHORTEST_NEXT)),
    notices: toKnow.length > 0 ? room.cutList(toKnow) : undefined,
    guidance: run.phase === "completed" ? room.cut(guidanceFrom(run.comments)) : undefined,
  };
}

function activeStep(run: Run, step: Step, room: Room): ActiveStep {
  const { plan, ticket, attempt, status, claim, duty, cause, agent } = step;
  const { id, group } = plan;
  const used = room.some(plan.uses)?.map((name) => {
    const other = findStep(run, name);
    return [name, room.cut((other && outputOf(run, other)) ?? null)];
  });
  const expects = expectationsOf(run, plan);
  const state = {
    ticket,
    attempt,
    max_attempts: plan.maxAttempts,
    status: status === "waiting" ? status : undefined,
  };
  // The instruction for a started agent is left out, or the agent that drives the run would follow it too.
  if (agent) return { id, ...state, agent, group, prompt: room.cut(step.question?.text) };
  // If the spread came first, V8 would make some 30 new hidden classes for every reply.
  return {
    id,
    ...state,
    checking: (claim && !plan.task) || duty === "commit" || undefined,
    type: plan.task?.type,
    group,
    item: room.cut(itemOf(run, plan)),
    description: room.cut(plan.description),
    instruction: room.cut(plan.instruction),
    skill: plan.skill,
    args: room.cut(plan.args),
    prompt: room.cut(step.question?.text),
    feedback: room.cut(withAdvice(step.feedback, step.advice)),
    first_feedback: room.cut(step.firstFeedback),
    rejected_output: cause === "rejection" && status === "running" ? room.cut(step.lastOutput) : undefined,
    guidance: room.cut(guidanceFrom(commentsFor(run, step))),
    note: room.cut(step.note),
    uses: used && Object.fromEntries(used),
    changes: changesOfUsed(run, step, room),
    whole_diff: wholeDiffFor(run, step),
    verify: room.cutList(plan.verify?.commands.map(commandOf)),
    tests: plan.tests,
    expects: room.cutList(expects.length > 0 ? expects : undefined),
    protect: room.cutList(plan.protect && globsOf(plan.protect)),
    recheck: room.cutList(plan.recheck && globsOf(plan.recheck)),
    read_only: plan.readOnly,
    commit: plan.commit,
    output_schema: room.cut(plan.outputSchema),
    route: room.cut(plan.route),
    on_failure: plan.onFailure,
    approval: plan.approval || undefined,
    may_end: mayDecline(run, step) || undefined,
    may_jump_to: plan.route ? undefined : room.cutList(plan.next),
  };
}
