// Runs one command that judges the agent's work: a check, or a hook of the repository.

import { existsSync } from "node:fs";
import { clip } from "../../base/text.ts";
import type { CommandLine, CommandOptions, Stream } from "../../process/command.ts";
import { FailureLines } from "../../process/failure-lines.ts";
import type { Ran } from "../../proof/lab.ts";
import { messageOf } from "../../support/errors.ts";
import type { Secrets } from "../../support/secrets.ts";
import { credentialsOf } from "../masking.ts";
import type { Assignment } from "../work/assignment.ts";
import { environmentOfChecks, inFolderOf } from "../work/command-env.ts";
import type { LiveOutput } from "../work/live.ts";
import { OutputTail } from "../work/output-tail.ts";

const EVIDENCE_CHARACTERS = 16_000;
/** What a shell gives for a command that could not be started. */
const NOT_STARTED = 127;

interface Invocation extends Pick<CommandOptions, "onOutput" | "leavesNothing"> {
  /** What people are shown in its place. */
  label: string;
  line: CommandLine;
  cwd: string;
  env: NodeJS.ProcessEnv;
  timeoutSeconds: number;
}

export interface CheckRunner extends Pick<Assignment, "signal" | "runCommand" | "progress" | "settings"> {
  live: Pick<LiveOutput, "add">;
}

/** In the run's own folder. `env` is what it gets besides the environment of any check. */
export async function runInFolder(assignment: Assignment, invocation: Invocation): Promise<Ran> {
  const { run, settings } = assignment;
  const env = { ...inFolderOf(run, environmentOfChecks(settings)), ...invocation.env };
  return runCheck(assignment, { leavesNothing: true, ...invocation, env, secrets: await credentialsOf(run, settings) });
}

export async function runCheck(runner: CheckRunner, invocation: Invocation & { secrets: Secrets }): Promise<Ran> {
  const { label, line, cwd, env, timeoutSeconds, secrets } = invocation;
  const { signal, runCommand, live, progress } = runner;
  const ending = new OutputTail(secrets, EVIDENCE_CHARACTERS);
  const failureLines = new FailureLines();
  const onOutput = (chunk: string, stream: Stream): void => {
    const masked = ending.add(chunk, stream);
    failureLines.add(masked, stream);
    live.add(masked, stream);
    invocation.onOutput?.(chunk, stream);
  };
  progress(`Running ${clip(label, 200)}`);
  live.add(`$ ${label}\n`, "stdout");
  const began = performance.now();
  const result = await runCommand(line, {
    cwd,
    env,
    timeoutMs: timeoutSeconds * 1000,
    signal,
    onOutput,
    endChildren: true,
    realPipes: true,
    leavesNothing: invocation.leavesNothing,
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
