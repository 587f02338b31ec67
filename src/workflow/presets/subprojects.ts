// Projects in subfolders whose tests the top one's leave out, such as a Go server beside a JavaScript app.
import ignore from "ignore";
import { type Layout, named, textOf } from "./layout.ts";
import type { Guess, Preset } from "./preset.ts";

/** It saves asking every preset about every folder. */
const MARKER =
  /^(package\.json|deno\.jsonc?|Cargo\.toml|go\.mod|pom\.xml|(build|settings)\.gradle(\.kts)?|.+\.(slnx?|[cf]sproj)|Gemfile|composer\.json|pyproject\.toml|setup\.(py|cfg)|requirements\.txt|manage\.py)$/;
/** What these hold is an example, a tool, a copy or a generated shell, and no part of what the tests should cover. */
const ASIDE =
  /^([._].*|node_modules|vendor|third[_-]?party|deps|website|(docs?|examples?|samples?|demos?)([-_].*)?|documentation|templates?|tests?|spec|fixtures|testdata|bench.*|fuzz|tools|scripts|hack|magefiles|xtask|android|ios)\/$/i;
const DEPTH = 2;
/** A folder with more subfolders than this holds data, and would be slow to search. */
const MOST_FOLDERS = 200;

/** Gives the layout of a subfolder. A proof rebuilds none of those, so they may withhold a guess but never change one. */
export type Below = (folder: string) => Layout;

/** `unreached` are the kinds whose tests the top one's do not run. */
export function subprojectsLeftOut(layout: Layout, below: Below, unreached: Preset[], guesses: Guess[]): string[] {
  const settings = named(layout, ...guesses.flatMap((guess) => guess.settings)).filter((path) => !path.includes("/"));
  const lines = settings.flatMap((file) => layout.read(file).split("\n")).filter((line) => /test/i.test(line));
  const paths = lines.flatMap((line) => line.split(/[\s"'=,;&|()]+/)).map((word) => `${word.replace(/^\.\//, "")}/`);
  const isTestedFromTop = (folder: string): boolean => paths.some((path) => path.startsWith(folder));
  const isOwn = ignore().add(textOf(layout, ".gitignore")).createFilter();

  const search = (outer: Layout, at: string, depth: number): string[] => {
    const names = outer.paths.filter((path) => /^[^/]+\/$/.test(path) && !ASIDE.test(path) && isOwn(at + path));
    if (depth > DEPTH || names.length > MOST_FOLDERS) return [];
    return names.flatMap((name) => {
      const [folder, inner] = [at + name, below(at + name)];
      if (inner.paths.some((path) => /^\.git\/?$/.test(path))) return [];
      if (!inner.paths.some((path) => MARKER.test(path))) return search(inner, folder, depth + 1);
      return !isTestedFromTop(folder) && unreached.some((preset) => preset(inner, false)?.isSure) ? folder : [];
    });
  };
  return search(layout, "", 1);
}
