import { existsSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { shellWord } from "../support/shell-word.ts";
import type { CommandLine } from "./command.ts";

const WINDOWS = process.platform === "win32";
/**
 * A pipe gives the code of its last part that failed, which would hide that an earlier part had no program or was killed.
 * So wherever bash is about to stop, a code from 126 to 192 wins. 141 only says that the next part had stopped reading.
 * The trap shares its variables with the command, so it keeps to a name of ours.
 */
const TELL_OF_CRASH = `set -E; trap 'for _stepgate in "\${PIPESTATUS[@]}"; do case $_stepgate:$- in 141:*) ;; 12[6-9]:*e*|1[3-8]?:*e*|19[0-2]:*e*) exit $_stepgate;; esac; done' ERR; `;

/** The command under a bash that fails on any line and in any part of a pipe. Without bash, it stays as it is. */
export function underStrictBash(command: string, env: NodeJS.ProcessEnv): CommandLine {
  const folders = [...(env.PATH ?? env.Path ?? "").split(delimiter), "/bin", "/usr/bin"];
  // The bash that comes with Windows runs in another system, with other programs.
  const bash = folders
    .filter((folder) => isAbsolute(folder) && !/System32|WindowsApps/i.test(folder))
    .map((folder) => join(folder, WINDOWS ? "bash.exe" : "bash"))
    .find(existsSync);
  if (!bash) return command;
  const line: CommandLine = [bash, "-eo", "pipefail", "-c", TELL_OF_CRASH + command];
  // Through the system's shell, which notes the process group before anything runs.
  return WINDOWS ? line : `exec ${line.map(shellWord).join(" ")}`;
}
