import type { SandboxUsed } from "../../checks/sandbox.ts";
import { messageOf } from "../../support/errors.ts";
import { describeSandbox } from "../../view/tests.ts";

export interface Finding {
  /** A warning is something that may be meant. Only a problem fails the command. */
  level: "ok" | "warning" | "problem";
  subject: string;
  /** Unless all is well, it ends with how to mend it. */
  message: string;
}

export type Note = Omit<Finding, "subject">;

export const ok = (message: string): Note => ({ level: "ok", message });
export const warning = (message: string): Note => ({ level: "warning", message });
export const problem = (message: string): Note => ({ level: "problem", message });

export function noteOnSandbox(used: SandboxUsed): Note {
  const canBeMended = used.kind === "none" && (used.why === "missing" || used.why === "broken");
  return (canBeMended ? warning : ok)(`Sandbox: ${describeSandbox(used)}.`);
}

/** What a check throws is one more finding, so that the other checks still run. */
export async function examine(subject: string, check: AsyncIterable<Note>): Promise<Finding[]> {
  const notes: Note[] = [];
  try {
    for await (const note of check) notes.push(note);
  } catch (error) {
    notes.push(problem(messageOf(error)));
  }
  return notes.map((note) => ({ subject, ...note }));
}
