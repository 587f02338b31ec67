// How every check is run: so that it fails if any line of it does, or any part of a pipe.
import { existsSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { endsOfLaxLines, invertsFailure, needsBash } from "../base/shell-failures.ts";
import { shellWord } from "../support/shell-word.ts";
import type { CommandLine } from "./command.ts";

const WINDOWS = process.platform === "win32";
/**
 * A pipe gives the code of its last part that failed, which would hide that an earlier part had no program or was killed.
 * So wherever bash is about to stop, a code from 126 to 192 wins. 141 only says that the next part had stopped reading.
 * The trap shares its variables with the command, so it keeps to a name of ours.
 */
const TELL_OF_CRASH = `set -E; trap 'for _stepgate in "\${PIPESTATUS[@]}"; do case $_stepgate:$- in 141:*) ;; 12[6-9]:*e*|1[3-8]?:*e*|19[0-2]:*e*) exit $_stepgate;; esac; done' ERR; `;
/**
 * No ERR trap sees what `!` or `if` tests, so this looks back before each command, and as each shell ends. A missing or
 * killed program must not meet `!`, though Git's 128 may. Nor must pipefail make `! a | grep bad` pass because `a` failed.
 * It is on one line, so that errors keep their line numbers, and its last argument keeps `$_`.
 */
const WATCH_INVERSIONS = [
  `_stepgate_watch() { local code=$1 part failed=; for part in "\${@:2:$#-2}"; do [ "$part" = 0 ] || failed=$part;`,
  'case $code:$part in 0:141) ;; 0:12[679]|0:1[3-8]?|0:19[0-2]) exit "$part";; esac; done;',
  'case $part:$failed in 0:?*) exit "$failed";; esac;',
  `[ "\${_stepgate_shell-}" = "$BASH_SUBSHELL" ] || { _stepgate_shell=$BASH_SUBSHELL; trap : EXIT; }; };`,
  `set -T; trap '_stepgate_watch "$?" "\${PIPESTATUS[@]}" "$_"' DEBUG; `,
].join(" ");
/** Both cmd and sh read it. */
const NO_BASH =
  "echo Only bash can tell whether every part of this command passed, and there is no bash on PATH. 1>&2 && exit 127";

export function underStrictShell(command: string, env: NodeJS.ProcessEnv): CommandLine {
  const bash = findBash(env);
  if (!bash) return withoutBash(command, WINDOWS ? "cmd" : "sh");
  const script = TELL_OF_CRASH + (invertsFailure(command) ? WATCH_INVERSIONS : "") + stoppingAtEachLine(command);
  const line: CommandLine = [bash, "-eo", "pipefail", "-c", script];
  // Through the system's shell, which notes the process group before anything runs.
  return WINDOWS ? line : `exec ${line.map(shellWord).join(" ")}`;
}

/** The line for the system's shell. One whose failure that shell could hide is not run. */
export function withoutBash(command: string, shell: "sh" | "cmd"): string {
  if (shell === "sh") return needsBash(command) ? NO_BASH : `set -e; ${stoppingAtEachLine(command)}`;
  const unquoted = command.trim().replace(/"[^"\n]*"|\^.|&&|\|\||[<>]&/g, "");
  return /[|&\n]|^!/.test(unquoted) ? NO_BASH : command;
}

/** `-e` does not stop at a failure before `&&` or after `!`. It does stop at a subshell that repeats the exit code. */
function stoppingAtEachLine(script: string): string {
  const cuts = [0, ...endsOfLaxLines(script)];
  return cuts.map((from, at) => script.slice(from, cuts[at + 1])).join("; (exit $?)");
}

function findBash(env: NodeJS.ProcessEnv): string | undefined {
  const folders = [...(env.PATH ?? env.Path ?? "").split(delimiter), "/bin", "/usr/bin"];
  // The bash that comes with Windows runs in another system, with other programs.
  return folders
    .filter((folder) => isAbsolute(folder) && !/System32|WindowsApps/i.test(folder))
    .map((folder) => join(folder, WINDOWS ? "bash.exe" : "bash"))
    .find(existsSync);
}
