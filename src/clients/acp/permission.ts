// The one rule that answers an agent's requests for permission. It grants what Claude Code is granted, and no more.
import { relative } from "node:path";
import { isInside } from "../../support/paths.ts";
import { commandsAllowedBy } from "../start/allowed-commands.ts";
import { personCommandIn } from "../whose-commands.ts";
import { touchesOf } from "./known-commands.ts";
import { type PlainCommand, plainCommandsIn } from "./plain-line.ts";
import type { Use } from "./use.ts";

export interface Grant {
  /** The run's folder, with no link in its path. */
  folder: string;
  isReadOnly: boolean;
  /** Lines for the shell. */
  commands: string[];
  /** As in `Bash(npm run *)`. */
  allowedTools: string[];
  /** The names of the gateway's servers that it was given. */
  servers: string[];
  /** Where a path leads from a folder, through any links. Undefined if that cannot be told. */
  locate(from: string, path: string): string | undefined;
  /** Whether the shell, too, would find nothing there. */
  isAbsent(from: string, path: string): boolean;
}

/** By writing these an agent could run any program, or widen what the next one may do. */
const GUARDED =
  /(^|\/)(\.(git|husky|claude|codex|gemini|opencode|copilot|mcp\.json|github\/(hooks|copilot))|opencode\.jsonc?)(\/|$)/i;
/** Each `cd` may fail or not, which doubles the folders that a later command may be in. */
const MOST_FOLDERS = 32;

export function isPermitted({ kind, line, paths, server }: Use, grant: Grant): boolean {
  const here = [grant.folder];
  if (server !== undefined) return grant.servers.includes(server);
  if (kind === "think") return true;
  if (kind === "execute") return line !== undefined && mayRun(line, paths, grant);
  // A search that names no place is of the folder.
  if (paths.length === 0) return kind === "search";
  if (kind === "read" || kind === "search") return paths.every((path) => mayRead(path, here, grant));
  return ["edit", "delete", "move"].includes(kind) && paths.every((path) => mayWrite(path, here, grant));
}

/** What a rule such as `Bash(npm run *)` lets run. Undefined for any other rule, and for one that names no program. */
export function patternOf(rule: string): RegExp | undefined {
  const [, pattern] = /^Bash\(([^*\s].*)\)$/s.exec(rule) ?? [];
  if (pattern === undefined) return undefined;
  const stem = pattern.replace(/[ :]\*$/, "");
  const source = stem.replace(/[^\w*]/g, "\\$&").replaceAll("*", ".*");
  return new RegExp(`^${source}${stem === pattern ? "" : "( .*)?"}$`, "s");
}

/** `starts` has the folder in which it would run, if the agent has named one. */
function mayRun(line: string, starts: string[], grant: Grant): boolean {
  const entered = (from: string[], path: string): (string | undefined)[] =>
    from.map((folder) => grant.locate(folder, path));
  const areOpen = (places: (string | undefined)[]): places is string[] =>
    places.length <= MOST_FOLDERS && places.every((place) => isOpen(place, grant));
  let folders = (starts.length > 0 ? starts : ["."]).flatMap((path) => entered([grant.folder], path));
  if (!areOpen(folders)) return false;
  if (grant.commands.some((allowed) => allowed.trim() === line.trim())) return true;
  const commands = plainCommandsIn(line) ?? [];
  for (const command of commands) {
    if (!areOpen(folders) || !mayRunOne(command, folders, grant)) return false;
    const [program, path = ""] = command.words;
    if (program === "cd") folders = [...new Set([...folders, ...entered(folders, path)])];
  }
  // Some agents keep their shell, and with it the folder, for the next line.
  return commands.length > 0 && areOpen(folders);
}

function mayRunOne(command: PlainCommand, folders: string[], grant: Grant): boolean {
  const touches = isAllowed(command, grant) ? {} : touchesOf(command);
  if (!touches) return false;
  const { reads = [], mentions = [], writes = [] } = touches;
  const found = mentions.filter((path) => !folders.every((from) => grant.isAbsent(from, path)));
  return (
    [...reads, ...found, ...command.reads].every((path) => mayRead(path, folders, grant)) &&
    [...writes, ...command.writes].every((path) => mayWrite(path, folders, grant))
  );
}

function isAllowed({ text, words }: PlainCommand, { commands, allowedTools }: Grant): boolean {
  if (words.some((word, at) => /(^|\/)stepgate$/.test(word) && personCommandIn(words.slice(at + 1)))) return false;
  return (
    allowedTools.some((rule) => patternOf(rule)?.test(text)) ||
    commands
      .flatMap(commandsAllowedBy)
      .some((allowed) => text === allowed.text || (allowed.isOpen && text.startsWith(`${allowed.text} `)))
  );
}

function mayRead(path: string, folders: string[], grant: Grant): boolean {
  return folders.every((from) => {
    const place = grant.locate(from, path);
    return place !== undefined && isInside(grant.folder, place);
  });
}

function mayWrite(path: string, folders: string[], grant: Grant): boolean {
  const places = folders.map((from) => grant.locate(from, path));
  return !grant.isReadOnly && places.every((place) => place !== grant.folder && isOpen(place, grant));
}

function isOpen(place: string | undefined, { folder }: Grant): boolean {
  return place !== undefined && isInside(folder, place) && !GUARDED.test(relative(folder, place).replaceAll("\\", "/"));
}
