// How every check is run: so that it fails if any line of it does, or any part of a pipe.
import { existsSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { earlyReadersIn, excusedPipesIn, invertsFailure, laxPlacesIn, needsBash } from "../base/shell-failures.ts";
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
 * Two failures must not meet `!` or `if`: a missing or killed program (Git's 128 is neither), and the failure of `a` in
 * `! a | grep bad`. No ERR trap sees those, so this looks back before each command, and as each shell ends.
 * It is on one line, so that errors keep their line numbers. Its last argument keeps `$_`.
 */
const WATCH_INVERSIONS = [
  "_stepgate_watch() { case $BASH_COMMAND in _stepgate_excused=*) return 0;; esac;",
  `local code=$1 part failed=; for part in "\${@:2:$#-2}"; do [ "$part" = 0 ] || failed=$part;`,
  'case $code:$part in 0:141) ;; 0:12[679]|0:1[3-8]?|0:19[0-2]) exit "$part";; esac; done;',
  'case $part:$failed in 0:?*) exit "$failed";; esac;',
  `[ "\${_stepgate_shell-}" = "$BASH_SUBSHELL" ] || { _stepgate_shell=$BASH_SUBSHELL; trap : EXIT; }; };`,
  `set -T; trap '_stepgate_watch "$?" "\${PIPESTATUS[@]}" "$_"' DEBUG; `,
].join(" ");
/** Reads what `head` or `grep -q` leaves, so that the writer ends with its own exit code. An endless one is cut off at 100 MB. */
const DRAIN = `_stepgate_drain() { local code=0; "$@" || code=$?; head -c 100000000 >/dev/null || :; return $code; }; `;
/** `-e` stops at a subshell that repeats a failed exit code. Where `-e` is off, it changes nothing. */
const STOP = "; (exit $?)";
/** Keeps a pipe's exit code, and hides its parts from the watch. */
const EXCUSE = " || (_stepgate_excused= exit $?)";
/** This line works in both cmd and sh. */
const NO_BASH =
  "echo Only bash can tell whether every part of this command passed, and there is no bash on PATH. 1>&2 && exit 127";
const SYSTEM_SHELL = WINDOWS ? "cmd" : "sh";

export function underStrictShell(command: string, env: NodeJS.ProcessEnv): CommandLine {
  const bash = findBash(env);
  if (!bash) return withoutBash(command, SYSTEM_SHELL);
  const isWatched = invertsFailure(command);
  const body = withInserted(command, [
    [STOP, laxPlacesIn(command)],
    ["_stepgate_drain ", earlyReadersIn(command)],
    [EXCUSE, isWatched ? excusedPipesIn(command) : []],
  ]);
  const script = TELL_OF_CRASH + DRAIN + (isWatched ? WATCH_INVERSIONS : "") + body;
  const line: CommandLine = [bash, "-eo", "pipefail", "-c", script];
  // Through the system's shell, which notes the process group before anything runs.
  return WINDOWS ? line : `exec ${line.map(shellWord).join(" ")}`;
}

export function lacksBash(command: string, env: NodeJS.ProcessEnv): boolean {
  return !findBash(env) && withoutBash(command, SYSTEM_SHELL) === NO_BASH;
}

/** The line for the system's shell. If that shell could hide a failure in the command, the line only fails, and says why. */
export function withoutBash(command: string, shell: "sh" | "cmd"): string {
  if (shell === "sh")
    return needsBash(command) ? NO_BASH : `set -e; ${withInserted(command, [[STOP, laxPlacesIn(command)]])}`;
  const unquoted = command.trim().replace(/"[^"\n]*"|\^.|&&|\|\||[<>]&/g, "");
  return /[|&\n]|^!/.test(unquoted) ? NO_BASH : command;
}

function withInserted(script: string, additions: [text: string, offsets: number[]][]): string {
  return additions
    .flatMap(([text, offsets]) => offsets.map((at) => ({ text, at })))
    .sort((a, b) => b.at - a.at)
    .reduce((whole, { text, at }) => whole.slice(0, at) + text + whole.slice(at), script);
}

function findBash(env: NodeJS.ProcessEnv): string | undefined {
  const folders = [...(env.PATH ?? env.Path ?? "").split(delimiter), "/bin", "/usr/bin"];
  // The bash that comes with Windows runs in another system, with other programs.
  return folders
    .filter((folder) => isAbsolute(folder) && !/System32|WindowsApps/i.test(folder))
    .map((folder) => join(folder, WINDOWS ? "bash.exe" : "bash"))
    .find(existsSync);
}
