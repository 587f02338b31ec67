import { clip } from "../base/text.ts";
import { messageOf } from "../support/errors.ts";

const LONGEST_EXCERPT = 200;

/** A template could not be parsed or evaluated. The message names the expression and the cause. */
export class TemplateError extends Error {
  override name = "TemplateError";
}

/** Throws the cause alone. A caller adds the expression at fault with `blame`. */
export function fail(cause: string): never {
  throw new Error(cause);
}

/** Names the piece of template that an error came from. The innermost piece wins. */
export function blame(error: unknown, source: string): TemplateError {
  if (error instanceof TemplateError) return error;
  const excerpt = clip(source, LONGEST_EXCERPT).replace(/\s+/g, " ").trim();
  return new TemplateError(`Template error in ${excerpt}: ${messageOf(error)}`, { cause: error });
}

/** Quotes data in a message. Long text is left out and never cut, since half a secret could not be masked. */
export function mention(text: string): string {
  return text.length <= LONGEST_EXCERPT ? JSON.stringify(text) : `a text of ${text.length} characters`;
}
