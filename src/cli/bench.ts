// Lets a command run clean checks of its own.

import { Git } from "../git/git.ts";
import { findWorktree } from "../git/repository.ts";
import { isAgentsShell } from "../runtime/callers.ts";
import { atBench } from "../runtime/proof/bench.ts";
import type { Bench } from "../runtime/proof/labs.ts";
import { CommandFailed } from "../support/errors.ts";
import type { Settings } from "../support/settings.ts";
import { untilInterrupted } from "./lifetime.ts";
import { printNote } from "./terminal.ts";

export function withBench<Value>(
  settings: Settings,
  evidence: Bench["evidence"],
  use: (bench: Bench) => Promise<Value>,
): Promise<Value> {
  const isAgents = isAgentsShell(settings);
  return untilInterrupted((signal) => atBench(settings, { evidence, isAgents, signal, progress: printNote }, use));
}

export function gitHere({ cwd, env }: Settings): Git {
  const root = findWorktree(cwd);
  if (!root) throw new CommandFailed(`${cwd} is in no Git repository.`);
  return new Git(root, env);
}
