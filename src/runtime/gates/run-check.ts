// Runs one command that judges the agent's work: a check, or a hook of the repository.
import { existsSync } from "node:fs";
import { clip } from "../../base/text.ts";
import type { Ran } from "../../engine/failures.ts";
import type { CommandLine, CommandOptions, Stream } from "../../process/command.ts";
import { FailureLines } from "../../process/failure-lines.ts";
import { messageOf } from "../../support/errors.ts";
import type { Assignment } from "../work/assignment.ts";
import { checkEnvironment } from "../work/command-env.ts";
import { OutputTail } from "../work/output-tail.ts";

const EVIDENCE_CHARACTERS = 16_000;
/** What a shell gives for a command that could not be started. */
const NOT_STARTED = 127;

interface Invocation extends Pick<CommandOptions, "onOutput"> {
  /** What people are shown in its place. */
  label: string;
  line: CommandLine;
  cwd: string;
  env: NodeJS.ProcessEnv;
  timeoutSeconds: number;
}

export async function runCheck(assignment: Assignment, invocation: Invocation): Promise<Ran> {
  const { label, line, cwd, env, timeoutSeconds } = invocation;
  const { signal, runCommand, live, progress, settings } = assignment;
  const ending = new OutputTail(settings.secrets, EVIDENCE_CHARACTERS);
  const failureLines = new FailureLines();
  const onOutput = (chunk: string, stream: Stream): void => {
    failureLines.add(ending.add(chunk, stream), stream);
    live.add(chunk, stream);
    invocation.onOutput?.(chunk, stream);
  };
  progress(`Running ${clip(label, 200)}`);
  live.add(`$ ${label}\n`, "stdout");
  const began = performance.now();
  const result = await runCommand(line, {
    cwd,
    env: { ...checkEnvironment(settings), ...env },
    timeoutMs: timeoutSeconds * 1000,
    signal,
    onOutput,
    endChildren: true,
  }).catch((error) => {
    if (signal.aborted) return { exitCode: null, timedOut: false };
    ending.add(
      `It could not be started: ${existsSync(cwd) ? messageOf(error) : `the folder ${cwd} is gone`}.`,
      "stderr",
    );
    return { exitCode: NOT_STARTED, timedOut: false };
  });
  const durationMs = Math.round(performance.now() - began);
  const found = result.exitCode === 0 ? [] : failureLines.found;
  return { ...result, durationMs, output: ending.finish(), ...(found.length > 0 && { failureLines: found }) };
}
