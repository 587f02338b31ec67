import type { Json } from "../base/json.ts";
import { clip } from "../base/text.ts";
import { activeSteps, findStep, type Run, type RunStatus, type Step, statusOf } from "../engine/run.ts";
import { type Progress, progressOf } from "../engine/summary.ts";
import { changesOfUsed, warningsOf } from "./code.ts";
import type { Room } from "./fit.ts";
import { agentSteps, nextAction } from "./next.ts";

/** Only very long names make `next` this long, so it is cut last. */
const SHORTEST_NEXT = 1200;

export interface Position {
  run_id: string;
  workflow: string;
  status: RunStatus;
  progress: Progress;
  active: ActiveStep[];
  /** How many more steps are active than there is room to show. They appear as others are reported. */
  more_active?: number;
  next: string;
  /** What the user should know, though the run goes on. */
  notices?: string[];
}

export interface ActiveStep {
  id: string;
  ticket: number;
  attempt: number;
  max_attempts: number;
  [detail: string]: Json | undefined;
}

/** Where a run stands. Steps still to come are not shown, so the agent has one stage at a time. */
export function positionOf(run: Run, room: Room, notices: string[] = [], warnings: string[] = []): Position {
  const toKnow = [...warnings, ...warningsOf(run)];
  const active = [...new Set([...agentSteps(run), ...activeSteps(run)])];
  return {
    run_id: run.id,
    workflow: clip(run.plan.name, 300),
    status: statusOf(run),
    progress: progressOf(run),
    active: active.slice(0, room.rows).map((step) => activeStep(run, step, room)),
    more_active: active.length > room.rows ? active.length - room.rows : undefined,
    next: clip([...notices, nextAction(run)].join(" "), Math.max(room.characters * 4, SHORTEST_NEXT)),
    notices: toKnow.length > 0 ? room.cutList(toKnow) : undefined,
  };
}

function activeStep(run: Run, step: Step, room: Room): ActiveStep {
  const { plan, ticket, attempt, status, claim, committing } = step;
  const used = room.some(plan.uses)?.map((id) => [id, room.cut(findStep(run, id)?.output ?? null)]);
  return {
    id: plan.id,
    ticket,
    attempt,
    max_attempts: plan.maxAttempts,
    status: status === "waiting" ? status : undefined,
    checking: (claim && !plan.task) || committing || undefined,
    type: plan.task?.type,
    group: plan.group,
    description: room.cut(plan.description),
    instruction: room.cut(plan.instruction),
    skill: plan.skill,
    args: room.cut(plan.args),
    prompt: room.cut(step.question?.text),
    feedback: room.cut(step.feedback),
    note: room.cut(step.note),
    uses: used && Object.fromEntries(used),
    changes: changesOfUsed(run, step, room),
    verify: room.cutList(plan.verify?.commands),
    protect: room.cutList(plan.protect),
    recheck: room.cutList(plan.recheck),
    read_only: plan.readOnly,
    commit: plan.commit,
    output_schema: room.cut(plan.outputSchema),
    approval: plan.approval || undefined,
    may_jump_to: room.cutList(plan.next),
  };
}
