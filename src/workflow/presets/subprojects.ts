// Projects of another kind in subfolders, such as a Go server beside a JavaScript app. The top one's tests leave theirs out.
import ignore from "ignore";
import { type Layout, named, textOf } from "./layout.ts";
import type { Guess, Preset } from "./preset.ts";

/** It saves asking every preset about every folder. */
const MARKER =
  /^(package\.json|deno\.jsonc?|Cargo\.toml|go\.mod|pom\.xml|(build|settings)\.gradle(\.kts)?|.+\.(slnx?|[cf]sproj)|Gemfile|composer\.json|pyproject\.toml|setup\.(py|cfg)|requirements\.txt|manage\.py)$/;
/** What these hold is an example, a tool, a copy or a generated shell, and no part of what the tests should cover. */
const ASIDE =
  /^([._].*|node_modules|vendor|third[_-]?party|deps|docs?|website|examples?|samples?|demos?|templates?|tests?|spec|fixtures|testdata|bench.*|fuzz|tools|scripts|android|ios)\/$/i;
const SHELVES = ["apps/", "packages/", "services/"];

/** Gives the layout of a subfolder. A proof rebuilds none of those, so they may withhold a guess but never change one. */
export type Below = (folder: string) => Layout;

/** `others` are the kinds that the top is not. */
export function subprojectsLeftOut(layout: Layout, below: Below, others: Preset[], guesses: Guess[]): string[] {
  const foldersIn = ({ paths }: Layout): string[] =>
    paths.filter((path) => /^[^/]+\/$/.test(path) && !ASIDE.test(path));
  const folders = foldersIn(layout).flatMap((folder) =>
    SHELVES.includes(folder) ? foldersIn(below(folder)).map((each) => folder + each) : folder,
  );
  const settings = named(layout, ...guesses.flatMap((guess) => guess.settings)).filter((path) => !path.includes("/"));
  const lines = settings.flatMap((file) => layout.read(file).split("\n")).filter((line) => /test/i.test(line));
  const paths = lines.flatMap((line) => line.split(/[\s"'=,;&|()]+/)).map((word) => `${word.replace(/^\.\//, "")}/`);
  const isTestedFromTop = (folder: string): boolean => paths.some((path) => path.startsWith(folder));
  const isOwn = ignore().add(textOf(layout, ".gitignore")).createFilter();
  return folders.filter((folder) => {
    const inner = below(folder);
    if (!inner.paths.some((path) => MARKER.test(path)) || inner.paths.some((path) => /^\.git\/?$/.test(path)))
      return false;
    return isOwn(folder) && !isTestedFromTop(folder) && others.some((preset) => preset(inner, false)?.isSure);
  });
}
