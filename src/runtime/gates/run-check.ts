// Runs one command that judges the agent's work: a check, or a hook of the repository.
import { existsSync } from "node:fs";
import { clip, tail } from "../../base/text.ts";
import type { Evidence } from "../../engine/run.ts";
import type { CommandLine, CommandOptions, Stream } from "../../process/command.ts";
import { messageOf } from "../../support/errors.ts";
import type { Assignment } from "../work/assignment.ts";
import { checkEnvironment } from "../work/command-env.ts";
import { OutputTail } from "../work/output-tail.ts";
import { FailureLines, failuresNotIn, withoutEscapes } from "./failure-lines.ts";

const EVIDENCE_CHARACTERS = 16_000;
const FEEDBACK_CHARACTERS = 4000;
/** What a shell gives for a command that could not be started. */
const NOT_STARTED = 127;

export type Ran = Pick<Evidence, "exitCode" | "timedOut" | "durationMs" | "output" | "failureLines">;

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

export function describeEnding({ exitCode, timedOut }: Ran, timeoutSeconds: number): string {
  if (timedOut) return `timed out after ${timeoutSeconds} s`;
  return exitCode !== null && exitCode < 0 ? `was ended by signal ${-exitCode}` : `exited with ${exitCode}`;
}

/** Feedback for an agent, which has no terminal. */
export function withOutput(verdict: string, { output, failureLines }: Ran): string {
  const text = withoutEscapes(output);
  const end = tail(text, FEEDBACK_CHARACTERS);
  const earlier = failuresNotIn(end, failureLines);
  const isCut = text.length > FEEDBACK_CHARACTERS;
  const picked = isCut && earlier.length > 0 ? ["These lines of its output look like failures:", ...earlier] : [];
  return [verdict, ...picked, ...(isCut ? ["This is only the end of its output:"] : []), end].join("\n").trimEnd();
}
