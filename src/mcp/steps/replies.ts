import { clip } from "../../base/text.ts";
import type { Refusal } from "../../engine/refusal.ts";
import { activeSteps, awaitsApproval, type Run } from "../../engine/run.ts";
import type { Receipt } from "../../runtime/receipt.ts";
import { fit, type Room } from "../../view/fit.ts";
import { positionOf } from "../../view/position.ts";
import type { ToolResult } from "../tool.ts";

const HOW_TO_READ =
  "Read a shortened text whole with get_run_status, giving step_id, and part unless it is the output.";
/** A refusal's reason is cut last, and only when it alone would overflow the reply. */
const MESSAGE_SHARE = 8;

export function reply(build: (room: Room) => object): ToolResult {
  const { view, text } = fit((room) => ({ ...build(room), shortened: room.shortened ? HOW_TO_READ : undefined }));
  return { structured: view, text };
}

/** Codex shows no error flag, so a refusal leads the reply, and the real position follows it. */
export function positionReply(
  { run, refusal, notices, warnings }: Receipt,
  more: { cwd?: string; dashboard?: string },
): ToolResult {
  const result = reply((room) => ({
    refused: refusal && shorten(refusal, room),
    ...(run && positionOf(run, room, notices, warnings)),
    ...more,
  }));
  return refusal ? { ...result, isError: true } : result;
}

export function waitsForPerson(run: Run | undefined): boolean {
  return run !== undefined && activeSteps(run).some((step) => awaitsApproval(step) || step.question);
}

function shorten({ code, message }: Refusal, room: Room): Refusal {
  return { code, message: clip(message, Math.max(room.characters * MESSAGE_SHARE, 400)) };
}
