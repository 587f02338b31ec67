// The protocol has no place for the reason of a refusal, nor for the shape of a reply. Words must do.
import { parseJson } from "../../base/parse-json.ts";
import type { AgentRequest } from "../start/request.ts";

export const AFTER_REFUSAL =
  "A fixed rule refused that tool call, and nobody has stopped you. Carry on in another way, and end as you were told to.";

/** The note comes first, since an agent takes a prompt that begins with "/" for a command of its own. */
export function promptFor({ prompt, isReadOnly }: AgentRequest): string {
  const files = isReadOnly ? "read files in this folder, but change none" : "read and edit files in this folder";
  return `A fixed rule answers for your tools. You may ${files}, and run the project's own commands and those that only read, written without variables or brackets. If a call is cancelled or rejected, carry on without it.\n\n${prompt}`;
}

/** A model that is held to no shape often says a few words before its JSON, and fences that. */
export function replyIn(message: string, { shape }: AgentRequest): string {
  const text = message.trim();
  if (!shape || parseJson(text) !== undefined) return text;
  const unfenced = text.replace(/\n```$/, "");
  const last = unfenced.slice(unfenced.lastIndexOf("\n{") + 1);
  return last.startsWith("{") && parseJson(last) !== undefined ? last : text;
}
