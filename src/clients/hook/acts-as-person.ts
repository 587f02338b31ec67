// Whether a shell's input runs one of a person's commands, or asks the same of the dashboard. That stops a hasty agent, and not a hostile one.
import { existsSync, realpathSync } from "node:fs";
import { commandsIn, type ShellCommand, textsOf } from "../../base/shell-commands.ts";
import { packagePath } from "../../support/package.ts";
import { resolvePath, type Settings } from "../../support/settings.ts";
import { personCommandIn } from "../whose-commands.ts";

type Place = Pick<Settings, "cwd" | "home">;
type Picks = (args: string[]) => string | boolean | undefined;

/** By name, by path, with a version as npx takes it, or as `$(which stepgate)` gives it. */
const STEPGATE = /(?:^|[\\/]|^(?:\$\(|`).* )stepgate(?:@[\w.^~-]+|\.cmd|\.ps1|[\\/]dist[\\/]cli\.js)?[)`]?$/;
/** Any other program may be one that runs its arguments, as `sudo`, `xargs` and `npx` do. */
const TAKES_TEXT =
  programs(String.raw`echo printf [ef]?grep rg ag git gh cat ls man which type for : cp mv rm mkdir diff
  make kubectl helm Write-\w+ Select-String`);
/** After one of these even such a program runs the rest, as in `git bisect run` and `kubectl exec`. */
const RUNS_REST = /^(?:git bisect run|git submodule foreach|kubectl .*\bexec)\b/;
const NAMES_PACKAGES = /^(?:npm|pnpm|yarn|bun) (?:i|install|add|uninstall|remove) /;
/** The word after these is a package or a folder, as in `pnpm --filter stepgate run build`. */
const PICKS_PACKAGE =
  /(?:^| )(?:npm|pnpm|yarn|bun|uv|poetry|cargo|(?:docker|podman)[ -]compose) (?:--(?:prefix|filter|workspace|cwd|dir|directory|project|project-name)|-[CFp]|workspace)$|(?:^| )npm -w$/;
/** It takes a script after a flag, and otherwise may read one. */
const SHELL = programs("(?:ba|da|k|z|fi)?sh pwsh powershell cmd su script");
const SCRIPT_FLAG = /^(?:-[a-z]{0,3}c[a-z]{0,3}|-command|--call|\/c)$/i;
const NPM = programs("npm npx");
/** Its arguments are a script. */
const EVALUATES = programs("eval iex Invoke-Expression watch ssh tmux");
/** The dashboard's routes that change a run. A project's own server may have such paths too, but no run's id. */
const DASHBOARD_ACTION =
  /\/api\/(?:runs\/[^/\s]+\/(?:approve|reject|waive|answer|rewind|retry|budget|cancel)|land|pr|revise|mend|resume)(?![\w/-])/;
const RUN_ID = /\brun_[a-z0-9]{10}/;
const ASSIGNMENT = /^(\w+)=(.*)$/s;

function programs(names: string): RegExp {
  return new RegExp(String.raw`(?:^|[\\/])(?:${names.split(/\s+/).join("|")})(?:\.exe)?$`, "i");
}

/** `picks` is given the arguments of each `stepgate` command. */
export function actsAsPerson(script: string, start: Place, picks: Picks = personCommandIn): boolean {
  const place = { ...start };
  const variables = new Map([["HOME", start.home]]);
  const expand = (word: string, at: number): string[] => {
    const filled = word.replace(/\$\{?(\w+)\}?/g, (found, name) => variables.get(name) ?? found);
    // As the program, a variable may hold several words: SG="npx stepgate".
    return at === 0 && word.startsWith("$") && filled !== word ? filled.split(" ") : [filled];
  };
  return commandsIn(script).some((command) => {
    const words = textsOf(command).flatMap(expand);
    for (const [, name = "", value = ""] of words.map((word) => ASSIGNMENT.exec(word) ?? []))
      variables.set(name, value);
    if (words[0] === "cd") place.cwd = resolvePath(words[1] ?? "~", place);
    return runsPersonCommand(words, command, place, picks);
  });
}

/** Any word may be a program that the words before it start, until one is known to start none. */
function runsPersonCommand(words: string[], command: ShellCommand, place: Place, picks: Picks): boolean {
  const acts = (script: string): boolean => actsAsPerson(script, place, picks);
  for (const [at, word] of words.entries()) {
    const args = words.slice(at + 1);
    const opening = words.slice(at, at + 6).join(" ");
    if (word.startsWith("-") || PICKS_PACKAGE.test(words.slice(Math.max(0, at - 3), at).join(" "))) continue;
    if (isStepgate(word, place) && !asksForHelp(args) && picks(args)) return true;
    if (DASHBOARD_ACTION.test(word) && RUN_ID.test([...words, ...inputOf(command)].join(" "))) return true;
    if (EVALUATES.test(word)) return [args.join(" "), ...inputOf(command)].some(acts);
    if (scriptsGiven(word, args, command).some(acts)) return true;
    const isUser = /^(?:-u|--user)$/.test(words[at - 1] ?? "");
    const startsNone = TAKES_TEXT.test(word) && !ASSIGNMENT.test(word) && !isUser && !RUNS_REST.test(opening);
    if (startsNone || NAMES_PACKAGES.test(opening)) break;
  }
  return false;
}

function scriptsGiven(program: string, args: string[], command: ShellCommand): string[] {
  if (!SHELL.test(program) && !NPM.test(program)) return [];
  const isOption = (word: string, at: number): boolean =>
    /^[-+]/.test(word) || /^[-+][a-z]*o$/.test(args[at - 1] ?? "");
  const flag = args.findIndex((word) => SCRIPT_FLAG.test(word));
  if (flag >= 0) return args.filter((word, at) => at > flag && !isOption(word, at)).slice(0, 1);
  return SHELL.test(program) && (args.includes("-s") || args.every(isOption)) ? inputOf(command) : [];
}

/** What a command reads, as far as the line shows it: its here-documents, and what is piped to it. */
function inputOf({ input, pipedFrom }: ShellCommand): string[] {
  if (!pipedFrom) return input;
  const [program = "", ...args] = textsOf(pipedFrom);
  const printed = /^(?:echo|printf)$/.test(program) ? [...args, args.join(" ")] : [];
  return [...input, ...inputOf(pipedFrom), ...printed.map((text) => text.replaceAll("\\n", "\n"))];
}

function isStepgate(word: string, place: Place): boolean {
  if (STEPGATE.test(word)) return true;
  if (!word.endsWith("cli.js")) return false;
  const file = resolvePath(word, place);
  return existsSync(file) && realpathSync(file) === packagePath("dist", "cli.js");
}

/** Only as the first option, since after another it may be that option's value. */
function asksForHelp(args: string[]): boolean {
  return /^(?:--help|-h)$/.test(args.slice(1).find((word) => word.startsWith("-")) ?? "");
}
