import { asText, type Json } from "../base/json.ts";
import { head } from "../base/text.ts";
import { checkpointOf } from "../engine/code.ts";
import { commentsFor, guidanceFrom } from "../engine/comments.ts";
import { keptBranchOf } from "../engine/ended.ts";
import { type Issue, isVerified, type Run, type Step, type StepStatus } from "../engine/run.ts";
import { summarize } from "../engine/summary.ts";
import { type Cost, costView } from "./agents.ts";
import { withAdvice } from "./failures.ts";
import { Room } from "./fit.ts";
import { type IsAlive, isInterrupted } from "./liveness.ts";
import { asShown } from "./loops.ts";
import { type Position, positionOf } from "./position.ts";

export const STEP_PARTS = [
  "output",
  "instruction",
  "description",
  "args",
  "feedback",
  "note",
  "guidance",
  "first_feedback",
] as const;
export type StepPart = (typeof STEP_PARTS)[number];

export interface Status extends Position {
  title?: string;
  issue?: Issue;
  cwd: string;
  /** The latest checkpoint. */
  tree?: string;
  branch?: string;
  /** Of the agents that the server started. */
  cost?: Cost;
  inputs: Json;
  outputs?: Json;
  interrupted?: true;
  updated_at: string;
  steps: StepRow[];
  next_cursor?: string;
}

export interface StepRow {
  id: string;
  status: StepStatus;
  attempt: number;
  /** For a loop: how many it has. */
  items?: number;
  output?: Json;
  verified?: true;
  approved?: true;
  waived?: true;
  commit?: string;
}

/** Enough for a new agent to carry on. It shows the steps from `first` on, as far as there is room. */
export function statusView(run: Run, room: Room, interrupted: boolean, first = 0): Status {
  const end = first + room.rows;
  return {
    ...positionOf(run, room),
    interrupted: interrupted || undefined,
    title: room.cut(run.title, 1 / 4),
    issue: run.issue,
    cwd: run.cwd,
    guidance: room.cut(guidanceFrom(run.comments)),
    tree: checkpointOf(run.code)?.tree,
    branch: keptBranchOf(run),
    cost: run.spent && costView(run.spent),
    inputs: room.cut(run.inputs, 1 / 2),
    outputs: room.cut(run.ending?.outputs, 1 / 2),
    updated_at: run.updatedAt,
    steps: run.steps
      .slice(first, end)
      .map((step) => asShown(run, step))
      .map((step) => ({ ...stepRow(step), output: room.cut(step.output, 1 / 4) })),
    next_cursor: end < run.steps.length ? String(end) : undefined,
  };
}

/** With nothing cut short. */
export function wholeStatus(run: Run, isAlive: IsAlive): Status {
  return statusView(run, new Room(Infinity, Infinity), isInterrupted(summarize(run), isAlive));
}

export function stepRow(step: Step): StepRow {
  const { plan, status, attempt, verdict, commit, inserted } = step;
  return {
    id: plan.id,
    status,
    attempt,
    items: inserted?.list.length,
    commit,
    verified: isVerified(step) || undefined,
    ...(verdict && { [verdict.kind]: true }),
  };
}

/** One page of a step's long text. A JSON output that fits whole stays JSON. */
export function pageOf(
  run: Run,
  step: Step,
  part: StepPart,
  offset: number,
  length: number,
): Record<string, Json | undefined> {
  const whole = partOf(run, step, part);
  if (whole === undefined) return {};
  const text = asText(whole);
  if (offset === 0 && text.length <= length) return { [part]: whole };
  const page = head(text.slice(offset, offset + length + 1), length);
  return { [part]: page, next_offset: offset + page.length < text.length ? offset + page.length : undefined };
}

function partOf(run: Run, step: Step, part: StepPart): Json | undefined {
  if (part === "output") return step.output === undefined ? step.lastOutput : step.output;
  if (part === "guidance") return guidanceFrom(commentsFor(run, step));
  if (part === "first_feedback") return step.firstFeedback;
  if (part === "feedback") return step.feedback && withAdvice(step.feedback, step.advice);
  if (part === "note") return step.note;
  // What a step is to do stays hidden until its turn.
  return step.status === "pending" ? undefined : step.plan[part];
}
