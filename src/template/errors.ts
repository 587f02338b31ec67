import { clip } from "../base/text.ts";
import { messageOf } from "../support/errors.ts";

const LONGEST_EXCERPT = 200;

/** A template could not be parsed or evaluated. The message names the expression and the cause. */
export class TemplateError extends Error {
  override name = "TemplateError";
}

/** Gives up with a cause. Whoever knows which expression was at fault adds that through `blame`. */
export function fail(cause: string): never {
  throw new Error(cause);
}

/** Names the piece of template that an error came from. The innermost piece wins. */
export function blame(error: unknown, source: string): TemplateError {
  if (error instanceof TemplateError) return error;
  const excerpt = clip(source, LONGEST_EXCERPT).replace(/\s+/g, " ").trim();
  return new TemplateError(`Template error in ${excerpt}: ${messageOf(error)}`, { cause: error });
}

/** Data for a message: whole or not at all, because a secret that is cut short can no longer be masked. */
export function mention(text: string): string {
  return text.length <= LONGEST_EXCERPT ? JSON.stringify(text) : `a text of ${text.length} characters`;
}
