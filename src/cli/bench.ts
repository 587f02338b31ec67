// Lets a command run clean checks of its own.

import { join } from "node:path";
import { Git } from "../git/git.ts";
import { findWorktree } from "../git/repository.ts";
import { newOwner } from "../process/identity.ts";
import { Spawner } from "../process/spawner.ts";
import type { Bench } from "../runtime/proof/labs.ts";
import { CommandFailed } from "../support/errors.ts";
import type { Settings } from "../support/settings.ts";
import { printNote } from "./terminal.ts";

/** Stepgate, Claude Code and Codex each set one for the commands of their agent. */
const AGENTS_SHELL = ["STEPGATE_AGENT", "CLAUDECODE", "CODEX_THREAD_ID"];
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];

export async function withBench<Value>(
  settings: Settings,
  evidence: Bench["evidence"],
  use: (bench: Bench) => Promise<Value>,
): Promise<Value> {
  const [spawner, stop] = [new Spawner(join(settings.runsDir, ".groups"), newOwner()), new AbortController()];
  const onSignal = (): void => stop.abort(new CommandFailed("Interrupted."));
  for (const signal of SIGNALS) process.once(signal, onSignal);
  try {
    const runCommand: Bench["runCommand"] = (command, options) => spawner.run(command, options);
    return await use({
      settings,
      evidence,
      isAgents: AGENTS_SHELL.some((name) => settings.env[name]),
      runCommand,
      signal: stop.signal,
      progress: printNote,
      live: { add() {} },
    });
  } finally {
    for (const signal of SIGNALS) process.off(signal, onSignal);
    spawner.close();
  }
}

export function gitHere({ cwd, env }: Settings): Git {
  const root = findWorktree(cwd);
  if (!root) throw new CommandFailed(`${cwd} is in no Git repository.`);
  return new Git(root, env);
}
