// Lets a command run clean checks of its own.

import { Git } from "../git/git.ts";
import { findWorktree } from "../git/repository.ts";
import { atBench } from "../runtime/proof/bench.ts";
import type { Bench } from "../runtime/proof/labs.ts";
import { CommandFailed } from "../support/errors.ts";
import type { Settings } from "../support/settings.ts";
import { printNote } from "./terminal.ts";

/** Stepgate, Claude Code and Codex each set one for the commands of their agent. */
const AGENTS_SHELL = ["STEPGATE_AGENT", "CLAUDECODE", "CODEX_THREAD_ID"];
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];

export function withBench<Value>(
  settings: Settings,
  evidence: Bench["evidence"],
  use: (bench: Bench) => Promise<Value>,
): Promise<Value> {
  const isAgents = AGENTS_SHELL.some((name) => settings.env[name]);
  return untilInterrupted((signal) => atBench(settings, { evidence, isAgents, signal, progress: printNote }, use));
}

export async function untilInterrupted<Value>(use: (signal: AbortSignal) => Promise<Value>): Promise<Value> {
  const stop = new AbortController();
  const onSignal = (): void => stop.abort(new CommandFailed("Interrupted."));
  for (const signal of SIGNALS) process.once(signal, onSignal);
  try {
    return await use(stop.signal);
  } finally {
    for (const signal of SIGNALS) process.off(signal, onSignal);
  }
}

export function gitHere({ cwd, env }: Settings): Git {
  const root = findWorktree(cwd);
  if (!root) throw new CommandFailed(`${cwd} is in no Git repository.`);
  return new Git(root, env);
}
