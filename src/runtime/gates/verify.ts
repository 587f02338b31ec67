// Runs one entry of `verify`.

import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { tail } from "../../base/text.ts";
import { hasFailedItself } from "../../engine/checks.ts";
import { type Check, commandOf } from "../../engine/plan.ts";
import { type Evidence, passed } from "../../engine/run.ts";
import type { Stream } from "../../process/command.ts";
import { withRealPipes } from "../../process/real-pipes.ts";
import { underStrictBash } from "../../process/strict-shell.ts";
import { ensureScratch } from "../../support/scratch.ts";
import type { Assignment } from "../work/assignment.ts";
import { runCheck } from "./run-check.ts";

/** Room for the colour codes inside a text that is looked for. */
const OVERLAP = 4096;

export async function runVerify(
  assignment: Assignment,
  entry: string | Check,
  { env, timeoutSeconds }: { env: NodeJS.ProcessEnv; timeoutSeconds: number },
): Promise<Omit<Evidence, "step" | "tree">> {
  const { run, settings } = assignment;
  const { folder = "", expect, contains } = typeof entry === "string" ? ({} as Partial<Check>) : entry;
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
  return { command, ...ran, ...(typeof entry !== "string" && { met, expect, contains }) };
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
