// Runs one entry of `verify`, and says how it fell short.

import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { clip, headlineOf, quote, tail } from "../../base/text.ts";
import { hasFailedItself } from "../../engine/checks.ts";
import { type Check, commandOf } from "../../engine/plan.ts";
import { type Evidence, passed } from "../../engine/run.ts";
import type { Stream } from "../../process/command.ts";
import { withRealPipes } from "../../process/real-pipes.ts";
import { underStrictBash } from "../../process/strict-shell.ts";
import type { Assignment } from "../work/assignment.ts";
import { ensureScratch } from "../work/scratch.ts";
import { describeEnding, type Ran, runCheck, withOutput } from "./run-check.ts";

/** Room for the colour codes inside a text that is looked for. */
const OVERLAP = 4096;

export interface Verified {
  evidence: Omit<Evidence, "step" | "tree">;
  /** Absent if the check was met. */
  failure?: string;
}

export async function runVerify(
  assignment: Assignment,
  entry: string | Check,
  { env, timeoutSeconds }: { env: NodeJS.ProcessEnv; timeoutSeconds: number },
): Promise<Verified> {
  const { run, settings } = assignment;
  const { folder = "", expect, contains, message } = typeof entry === "string" ? ({} as Partial<Check>) : entry;
  const command = commandOf(entry);
  const text = withRealPipes(settings.secrets.restore(command), () => ensureScratch(settings, run.id));
  const search = contains === undefined ? undefined : new Search(settings.secrets.restore(contains));
  const ran = await runCheck(assignment, {
    label: command,
    line: typeof entry === "string" ? text : underStrictBash(text, settings.env),
    cwd: join(run.cwd, folder),
    env,
    timeoutSeconds,
    onOutput: (chunk, stream) => search?.add(chunk, stream),
  });
  const endedRight = expect ? hasFailedItself(ran) : passed(ran);
  const met = endedRight && (search?.found ?? true);
  const evidence = { command, ...ran, ...(typeof entry !== "string" && { met, expect, contains }) };
  if (met) return { evidence };
  const [expected, found] = endedRight
    ? [`The text ${quote(contains ?? "")}`, "did not print it"]
    : expect
      ? ["A failure", whyNoFailure(ran, timeoutSeconds)]
      : ["A success", describeEnding(ran, timeoutSeconds)];
  // Headlines keep only the verdict's first line, which must say how the check ended.
  const named = command.trim().includes("\n") ? `${headlineOf(command, 100)} …` : clip(command, 500);
  const verdict = `${message ? `${message.trim()}\n` : ""}${expected} was expected, but the check \`${named}\` ${found}.`;
  return { evidence, failure: withOutput(verdict, ran) };
}

function whyNoFailure(ran: Ran, timeoutSeconds: number): string {
  if (passed(ran)) return "passed";
  const cause = ran.exitCode === 126 || ran.exitCode === 127 ? ", as a program could not be run" : "";
  return `${describeEnding(ran, timeoutSeconds)}${cause}. That does not count as a failure`;
}

/** Looks through all of an output as it arrives, since only its end is kept. */
class Search {
  found = false;
  readonly #wanted: string;
  readonly #recent = { stdout: "", stderr: "" };

  constructor(wanted: string) {
    this.#wanted = wanted;
  }

  add(chunk: string, stream: Stream): void {
    if (this.found) return;
    const text = this.#recent[stream] + chunk;
    this.found = stripVTControlCharacters(text).replaceAll("\r\n", "\n").includes(this.#wanted);
    this.#recent[stream] = tail(text, this.#wanted.length + OVERLAP);
  }
}
