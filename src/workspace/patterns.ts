// The entries of `protect` and `recheck`: what each means, and which paths it covers.

import { realpathSync } from "node:fs";
import { isAbsolute, join, posix } from "node:path";
import picomatch from "picomatch";
import type { Pattern } from "../engine/code.ts";
import type { FileEntry } from "../engine/plan.ts";
import { statOf } from "../git/disk.ts";
import type { Globs } from "../proof/suite.ts";
import { isInside, relativeWithSlashes } from "../support/paths.ts";

const PACKAGES = ["node_modules", ".venv"];
/** Tools write these by themselves, as when Python runs a protected test. An entry that names one still covers it. */
const MADE_BY_TOOLS = [
  ...[...PACKAGES, ".git", ".DS_Store", "__pycache__", ".tox"],
  ...[".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis"],
];
const SPECIAL = /[*?[\]{}()\\]/;
/** Dot files count, since a `.mocharc` can switch tests off as well as an edit can. So do names with a line break. */
const OPTIONS = { dot: true, posix: true, nonegate: true, windows: false, flags: "s" };

export const EVERYTHING: Pattern = { base: "", glob: "" };

/** `top` is what paths are relative to: the top of the worktree, or else the run's folder. */
export function resolvePatterns(entries: FileEntry[], cwd: string, top: string): Pattern[] {
  return entries.flatMap((entry) =>
    typeof entry === "string"
      ? resolveGlobs([entry], cwd, top)
      : resolveGlobs(entry.globs, join(cwd, entry.folder ?? ""), top).map((pattern) => ({
          ...pattern,
          list: entry.use,
        })),
  );
}

function resolveGlobs(entries: string[], cwd: string, top: string): Pattern[] {
  const fromTop = (path: string): string => relativeWithSlashes(top, path);
  return entries.flatMap((entry) => {
    const excludes = /^!(?!\()/.test(entry) || undefined;
    const parts = segmentsOf(excludes ? entry.slice(1) : entry, cwd);
    const links: Pattern[] = [];
    let base = cwd;
    for (let part = parts[0]; part !== undefined; part = parts[0]) {
      const stats = statOf(base, part);
      if (!stats && SPECIAL.test(part)) break;
      base = join(base, part);
      parts.shift();
      if (!stats?.isSymbolicLink()) continue;
      // A link that the entry names must stay as it is, and so must what it leads to.
      if (!excludes || parts.length === 0) links.push({ base: fromTop(base), glob: "", excludes });
      base = targetOf(base);
    }
    const glob = parts.join("/");
    return [...links, { base: fromTop(base), glob: glob === "**" ? "" : glob, excludes }];
  });
}

export function matcherOf(patterns: Pattern[], { withPackages = false } = {}): (path: string) => boolean {
  const tests = (excludes: boolean): { list?: string; test(path: string): boolean }[] =>
    patterns.flatMap((pattern) =>
      Boolean(pattern.excludes) === excludes ? { list: pattern.list, test: testOf(pattern) } : [],
    );
  const [included, excluded] = [tests(false), tests(true)];
  const names = toolFoldersLeftOut(patterns)
    .filter((name) => !withPackages || !PACKAGES.includes(name))
    .map((name) => name.replace(".", "\\."));
  const madeByTools = names.length > 0 ? new RegExp(`(^|/)(${names.join("|")})(/|$)`) : undefined;
  const isLeftOut = (path: string, of: string | undefined): boolean =>
    excluded.some(({ list = of, test }) => list === of && test(path));
  return (path) => included.some(({ list, test }) => test(path) && !isLeftOut(path, list)) && !madeByTools?.test(path);
}

/** Matches the paths of a tree, without looking at the disk. */
export function matcherOfGlobs(lists: Globs[], options?: { withPackages: boolean }): (path: string) => boolean {
  const patterns = lists.flatMap(({ globs, folder }, list) =>
    globs.map((entry) => {
      const excludes = /^!(?!\()/.test(entry);
      const parts = posix.normalize(`./${entry.slice(excludes ? 1 : 0)}`).split("/");
      const base = posix.join(folder.replaceAll("\\", "/"), ...parts.filter((part) => part === ".."));
      const glob = parts.filter((part) => !/^\.{0,2}$/.test(part)).join("/");
      return { base: base === "." ? "" : base, glob, excludes, list: String(list) };
    }),
  );
  return matcherOf(patterns, options);
}

export function toolFoldersLeftOut(patterns: Pattern[]): string[] {
  const named = patterns.flatMap(({ base, glob, excludes }) => (excludes ? [] : `${base}/${glob}`.split("/")));
  return MADE_BY_TOOLS.filter((name) => !named.includes(name));
}

/** Whether anything in a folder straight below the pattern's base can match. */
export function mayMatchIn({ glob }: Pattern): (name: string) => boolean {
  const [first = ""] = glob.split("/");
  return /^$|\*\*|\{[^}]*$|\([^)]*$/.test(first) ? () => true : picomatch(first, OPTIONS);
}

function testOf({ base, glob }: Pattern): (path: string) => boolean {
  const prefix = base && `${base}/`;
  // The name of a folder stands for everything in it.
  const matches = glob ? picomatch(glob.endsWith("*") ? glob : [glob, `${glob}/**`], OPTIONS) : () => true;
  return (path) =>
    path.startsWith(prefix) && path !== base ? matches(path.slice(prefix.length)) : !glob && path === base;
}

/** A leading slash is the run's folder, unless the entry spells that folder out. */
function segmentsOf(entry: string, cwd: string): string[] {
  const own = isAbsolute(entry) && isInside(cwd, entry) ? relativeWithSlashes(cwd, entry) : entry;
  return posix
    .normalize(`./${own}`)
    .split("/")
    .filter((part) => part !== "" && part !== ".");
}

function targetOf(link: string): string {
  try {
    return realpathSync(link);
  } catch {
    return link; // It leads nowhere.
  }
}
