import { clip } from "../../base/text.ts";
import type { Refusal } from "../../engine/refusal.ts";
import { findStep, isServerWork, type Run, type Step } from "../../engine/run.ts";
import type { Receipt } from "../../runtime/receipt.ts";
import { withAdvice } from "../../view/failures.ts";
import { fit, type Room } from "../../view/fit.ts";
import { type Position, positionOf } from "../../view/position.ts";
import { type Status, statusView } from "../../view/status.ts";
import type { CallContext, ToolResult } from "../tool.ts";
import { Brevity, HOW_TO_FETCH } from "./brevity.ts";

const HOW_TO_READ =
  "Read a shortened text whole with get_run_status, giving step_id, and part unless it is the output.";
/** A refusal's reason is cut last, and only when it alone would overflow the reply. */
const MESSAGE_SHARE = 8;

interface Additions {
  cwd?: string;
  dashboard?: string;
}

export function reply(build: (room: Room) => object): ToolResult {
  const { view, text } = fit((room) => ({ ...build(room), shortened: room.shortened ? HOW_TO_READ : undefined }));
  return { structured: view, text };
}

/** Codex shows no error flag, so a refusal leads the reply. */
export function refusalReply(refusal: Refusal, build: (room: Room) => object = () => ({})): ToolResult {
  return { ...reply((room) => ({ refused: shorten(refusal, room), ...build(room) })), isError: true };
}

/** The replies that say where a run stands. */
export class Replies {
  readonly #brevity: Brevity | undefined;

  constructor(areBrief: boolean) {
    this.#brevity = areBrief ? new Brevity() : undefined;
  }

  position({ run, refusal, remarks, warnings }: Receipt, more: Additions, context: CallContext): ToolResult {
    if (!run) return refusalReply(refusal as Refusal);
    const view = (room: Room): Position => positionOf(run, room, remarks, warnings);
    const finish = (position: Position): object => {
      const told = this.#brevity?.shorten(context.connection, position) ?? position;
      // `told` overwrites this `next`, which only puts the key first, so that news such as a failed check is read first.
      return { ...(remarks?.length && { next: "" }), ...told, ...more };
    };
    return this.#noting(run, context, view, finish, refusal);
  }

  status(
    run: Run,
    asked: { interrupted: boolean; first: number; waited: boolean },
    more: Additions,
    context: CallContext,
  ): ToolResult {
    const view = (room: Room): Status => statusView(run, room, asked.interrupted, asked.first);
    const heard = asked.waited ? this.#brevity?.lastHeard(context.connection, run.id) : undefined;
    return this.#noting(run, context, view, (status) => {
      if (!this.#brevity || heard === undefined) return { ...status, ...more };
      if (heard.changeCount === run.changeCount) return unchanged(status);
      // An agent knows what it reported itself, but not what the server or another agent has done meanwhile.
      const isNews = (step: Step): boolean =>
        step.ticket > heard.tickets || (isServerWork(step) && (step.endedAt ?? run.updatedAt) >= heard.updatedAt);
      const steps = status.steps.map((row) => {
        const step = findStep(run, row.id);
        return step && isNews(step) ? row : { ...row, output: undefined };
      });
      const told = this.#brevity.shorten(context.connection, status);
      return { ...told, inputs: undefined, steps, left_out: HOW_TO_FETCH, ...more };
    });
  }

  /** Remembers what the connection now knows, unless it has stopped listening. */
  #noting<View extends Position>(
    run: Run,
    { connection, signal }: CallContext,
    view: (room: Room) => View,
    finish: (view: View) => object,
    refusal?: Refusal,
  ): ToolResult {
    let sent: View | undefined;
    const build = (room: Room): object => {
      sent = view(room);
      return finish(sent);
    };
    const result = refusal ? refusalReply(refusal, build) : reply(build);
    if (sent && !signal.aborted) this.#brevity?.remember(connection, sent, run);
    return result;
  }
}

function unchanged({ run_id, workflow, status, progress, active, next }: Position): object {
  const steps = active.map(({ id, ticket, attempt, max_attempts, status }) => ({
    id,
    ticket,
    attempt,
    max_attempts,
    status,
  }));
  const advice = status === "waiting" ? "No change. You may end your turn, or wait again." : `No change. ${next}`;
  return { run_id, workflow, status, progress, active: steps, next: advice, left_out: HOW_TO_FETCH };
}

function shorten({ code, message, advice }: Refusal, room: Room): Refusal {
  return { code, message: withAdvice(clip(message, Math.max(room.characters * MESSAGE_SHARE, 400)), advice) };
}
