// The files that a command sees under bubblewrap: the system read-only, less what is private, and a few folders to write.
import { existsSync, mkdirSync, readlinkSync } from "node:fs";
import { basename, dirname, extname, join, resolve } from "node:path";
import { statOf } from "../git/disk.ts";
import { isInside } from "../support/paths.ts";
import { resolvePath } from "../support/settings.ts";
import { findProgram, foldersOnPath } from "./clean-env.ts";
import { workFolderOf } from "./folders.ts";
import { readableNamesIn } from "./inventory.ts";
import { type CleanPlace, foreignFoldersOf, realPathOf } from "./place.ts";
import {
  type Cache,
  cachesIn,
  privatePlacesIn,
  registryTokensIn,
  startUpFoldersIn,
  TOOL_HOMES,
} from "./sandbox-places.ts";

/** The sandbox has its own of each. */
const REPLACED = ["/tmp", "/dev/shm"];

export interface Access {
  read: string[];
  write: string[];
  network: boolean;
  isSetup: boolean;
  /** Stands in for each private file. */
  emptyFile: string;
}

/** A rule for a deeper path wins. For the same path, the later rule does. */
type Rule = { path: string; how: "hide" | "read" | "write" | "replace" | "link" };

/** As arguments of `bwrap`. */
export function mountsFor(place: CleanPlace, env: NodeJS.ProcessEnv, access: Access): string[] {
  const { settings } = place;
  const home = realPathOf(settings.home);
  const { sqliteFile, scopesFile } = settings.memory;
  const hidden = real([
    "/run",
    ...foreignFoldersOf(place),
    ...[workFolderOf(settings), settings.clonesDir, settings.runsDir, settings.automation.llmConfigFile, scopesFile],
    ...["", "-wal", "-shm"].map((ending) => sqliteFile + ending),
    ...privatePlacesIn(home, settings.env),
    ...(access.isSetup ? [] : registryTokensIn(home, settings.env)),
  ]);
  const rules = [...rulesFor("replace", real(REPLACED)), ...homeRules(home, hidden), ...rulesFor("hide", hidden)];

  const tools = toolChainsIn(env, rules, workFolderOf(settings));
  const resolver = access.network ? ["/etc/resolv.conf"] : [];
  const caches = cachesIn(home, env).filter((cache) => isUsed(cache, env));
  // A test that could write a downloaded package would reach every later check, and the user's own builds.
  const isWritable = ({ isForBuilds }: Cache): boolean => isForBuilds || access.isSetup || access.network;
  const given = (paths: string[]): string[] => paths.map((path) => resolvePath(path, { cwd: place.checkout, home }));
  const needed = [...tools, ...real([...resolver, ...caches.map(({ path }) => path)])];
  const readable = needed.filter((path) => isCovered(rules, path));
  const writable = [...caches.filter(isWritable).map(({ path }) => path), ...given(access.write)];
  const startUpFolders = startUpFoldersIn(home, env).flatMap((each) => (isUsed(each, env) ? each.path : []));
  // A path with an extension is probably a file that is still to come, so no folder is made there.
  for (const path of [...writable, ...startUpFolders].filter((each) => !extname(each))) makeIfMissing(path);
  const allowed = [
    ...rulesFor("read", [...readable, ...real(given(access.read))]),
    ...real(startUpFolders).flatMap((path) => [...rulesFor("replace", [path]), ...entryRules(path, hidden)]),
    ...rulesFor("write", real(writable)),
  ];
  return asArguments([...rules, ...allowed], access.emptyFile);
}

/**
 * The home is an empty folder, into which each allowed entry is mounted. A mount over a private file would not do: it
 * is lost when the file is replaced, and cannot cover one that is made while the check runs.
 */
function homeRules(home: string, hidden: string[]): Rule[] {
  if (["/", ...REPLACED, ...hidden].includes(home)) return [];
  return [{ path: home, how: "hide" }, ...entryRules(home, hidden)];
}

/** They show what a folder holds, read-only. */
function entryRules(folder: string, hidden: string[]): Rule[] {
  const entries = readableNamesIn(folder, "")
    .map((name) => join(folder, name))
    .filter((path) => !hidden.includes(path) && path.isWellFormed());
  const howOf = (path: string): Rule["how"] => (statOf("", path)?.isSymbolicLink() ? "link" : "read");
  return entries.map((path) => ({ path, how: howOf(path) }));
}

/** The programs on PATH that would be out of sight, with the libraries beside them. */
function toolChainsIn(env: NodeJS.ProcessEnv, rules: Rule[], work: string): string[] {
  const named = [...foldersOnPath(env), ...TOOL_HOMES.flatMap((name) => env[name] || [])]
    .map((folder) => resolve(folder))
    // What a set-up has installed is in sight already, and may be a link to anywhere.
    .filter((folder) => existsSync(folder) && !isInside(work, folder));
  const folders = [...new Set([...named, ...real(named)])].filter((folder) => isCovered(rules, folder));
  // A program's link is followed into a temporary folder, but never into a private one.
  const linked = real(folders.flatMap((folder) => readableNamesIn(folder, "").map((name) => join(folder, name))))
    .map(dirname)
    .filter((folder) => ruleAt(rules, folder)?.how === "replace");
  const isBarred = (path: string): boolean => rules.some((rule) => rule.path === path && rule.how !== "read");
  const whole = (folder: string): string =>
    /^(\.?bin|sbin|shims)$/.test(basename(folder)) && !isBarred(dirname(folder)) ? dirname(folder) : folder;
  return [...folders, ...linked].map(whole).filter((folder) => !isBarred(folder));
}

function isCovered(rules: Rule[], path: string): boolean {
  return ["hide", "replace"].includes(ruleAt(rules, path)?.how ?? "");
}

function asArguments(rules: Rule[], emptyFile: string): string[] {
  const applied: Rule[] = [];
  const [mounts, locks]: [string[], string[]] = [[], []];
  const byPath = new Map(rules.map((rule) => [rule.path, rule]));
  for (const rule of [...byPath.values()].sort((one, other) => one.path.length - other.path.length)) {
    const { path, how } = rule;
    const around = ruleAt(applied, path)?.how ?? "read";
    if (how === around || (how === "hide" && around === "replace" && !statOf("", path)?.isDirectory())) continue;
    applied.push(rule);
    if (how === "link") mounts.push("--symlink", readlinkSync(path), path);
    else if (how === "read") mounts.push("--ro-bind-try", path, path);
    else if (how === "write") mounts.push("--bind", path, path);
    else if (!statOf("", path)?.isDirectory()) mounts.push("--ro-bind", emptyFile, path);
    else {
      mounts.push("--tmpfs", path);
      // Last, since what is bound under it needs a folder made for it.
      if (how === "hide") locks.push("--remount-ro", path);
    }
  }
  return [...mounts, ...locks];
}

function ruleAt(rules: Rule[], path: string): Rule | undefined {
  const above = rules.filter((rule) => `${path}/`.startsWith(`${rule.path}/`));
  return above.sort((one, other) => one.path.length - other.path.length).at(-1);
}

function rulesFor(how: Rule["how"], paths: string[]): Rule[] {
  return paths.map((path) => ({ path, how }));
}

/** No folder is made for a tool that the user does not have. */
function isUsed({ path, program }: Omit<Cache, "isForBuilds">, env: NodeJS.ProcessEnv): boolean {
  return existsSync(path) || findProgram(program, env) !== undefined;
}

function makeIfMissing(folder: string): void {
  try {
    if (!existsSync(folder)) mkdirSync(folder, { recursive: true });
  } catch {
    // The command could not have made it without the sandbox either.
  }
}

function real(paths: string[]): string[] {
  return paths.filter((path) => existsSync(path)).map(realPathOf);
}
