// A run's worktree may lack the project's script for an agent, or hold one that another agent has rewritten.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Profile } from "../../engine/agents.ts";

const SCRIPT = /^[^-].*\.([cm]?[jt]s|py|rb|sh|pl|php|ps1)$/;

/** For each word of its command that names a script: where the project's own would be. */
export function ownScriptsOf({ command = [], folder = "" }: Profile): (string | undefined)[] {
  const isScript = (word: string, at: number): boolean =>
    at === 0 ? /[\\/]/.test(word) : at === 1 && SCRIPT.test(word);
  return command.map((word, at) => (isScript(word, at) ? resolve(folder, word) : undefined));
}

export function withOwnScript(profile: Profile): Profile {
  const scripts = ownScriptsOf(profile).map((path) => (path && existsSync(path) ? path : undefined));
  return { ...profile, command: profile.command?.map((word, at) => scripts[at] ?? word) };
}
