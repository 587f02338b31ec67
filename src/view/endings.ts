// How a command ended, in words.
import { head, tail } from "../base/text.ts";
import { failuresNotIn, withoutEscapes } from "../process/failure-lines.ts";
import type { Ran } from "../proof/lab.ts";

const FEEDBACK_CHARACTERS = 4000;
const START_CHARACTERS = 600;

export function describeEnding({ exitCode, timedOut }: Ran, timeoutSeconds: number): string {
  if (timedOut) return `timed out after ${timeoutSeconds} s`;
  return exitCode !== null && exitCode < 0 ? `was ended by signal ${-exitCode}` : `exited with ${exitCode}`;
}

/** Feedback for an agent, which has no terminal. */
export function withOutput(verdict: string, { output, failureLines, isSetup }: Ran & { isSetup?: boolean }): string {
  const text = withoutEscapes(output);
  const end = tail(text, FEEDBACK_CHARACTERS);
  const earlier = failuresNotIn(end, failureLines);
  const isCut = text.length > FEEDBACK_CHARACTERS;
  // An installer gives the cause first, and then its usage.
  const start = isSetup ? ["Its output begins:", head(text, START_CHARACTERS)] : [];
  const picked = !isCut
    ? []
    : earlier.length > 0
      ? ["These lines of its output look like failures:", ...earlier]
      : start;
  return [verdict, ...picked, ...(isCut ? ["This is only the end of its output:"] : []), end].join("\n").trimEnd();
}
