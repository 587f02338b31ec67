import type { Advice } from "./advice.ts";

export type RefusalCode =
  | "invalid_arguments"
  | "invalid_workflow"
  | "limit_exceeded"
  | "unknown_run"
  | "unknown_step"
  | "run_ended"
  | "step_not_active"
  | "stale_ticket"
  | "jump_not_allowed"
  | "step_not_reached"
  | "invalid_output"
  | "awaiting_approval"
  | "check_running"
  | "check_failed"
  | "files_changed"
  | "wrong_checkout"
  | "untrusted_commands"
  | "storage_error";

/** An agent reads these, so the message gives the whole reason. It or the advice says what to do instead. */
export interface Refusal {
  code: RefusalCode;
  message: string;
  advice?: Advice[];
}

export function refuse(code: RefusalCode, message: string, advice?: Advice[]): Refusal {
  return advice ? { code, message, advice } : { code, message };
}

export function isRefusal(value: unknown): value is Refusal {
  return typeof value === "object" && value !== null && "code" in value && "message" in value;
}
