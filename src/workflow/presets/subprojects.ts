// Projects in subfolders whose tests the top one's leave out, such as a Go server beside a JavaScript app.
import { basename } from "node:path";
import ignore from "ignore";
import picomatch from "picomatch";
import { foldersAbove } from "../../git/names.ts";
import { type Layout, named, textOf } from "./layout.ts";
import type { Guess, Preset } from "./preset.ts";

/** It saves asking every preset about every folder. */
const MARKER =
  /^(package\.json|deno\.jsonc?|Cargo\.toml|go\.mod|pom\.xml|(build|settings)\.gradle(\.kts)?|.+\.(slnx?|[cf]sproj)|Gemfile|composer\.json|pyproject\.toml|setup\.(py|cfg)|requirements\.txt|manage\.py)$/;
/** What these hold is an example, a tool, a copy or a generated shell, and no part of what the tests should cover. */
const ASIDE =
  /^([._].*|node_modules|vendor|third[_-]?party|deps|website|(docs?|examples?|samples?|demos?)([-_].*)?|documentation|templates?|tests?|spec|fixtures|testdata|bench.*|fuzz|tools|scripts|hack|magefiles|xtask|android|ios)\/$/i;
/** Most markers far down are fixtures, so there one such word in the path is enough, as in `e2e-tests` or `template-vue`. */
const DEEP_ASIDE =
  /(^|[-_./])(tests?|testing|testdata|fixtures?|examples?|samples?|templates?|starters?|playgrounds?|e2e|snapshots?|resources|vendored|external)[-_./]/i;
/** Past either limit a search would be slow, so it goes only where Git tracks a marker. */
const DEPTH = 2;
const MOST_FOLDERS = 200;

/** The subfolders. A proof rebuilds none of those, so they may withhold a guess but never change one. */
export interface Below {
  layoutOf(folder: string): Layout;
  /** The paths of the files that Git tracks under such a name. */
  tracked(name: RegExp): string[];
}

/** `unreached` are the kinds whose tests the top one's do not run. */
export function subprojectsLeftOut(layout: Layout, below: Below, unreached: Preset[], guesses: Guess[]): string[] {
  const settings = named(layout, ...guesses.flatMap((guess) => guess.settings)).filter((path) => !path.includes("/"));
  const lines = settings.flatMap((file) => layout.read(file).split("\n")).filter((line) => /test/i.test(line));
  const paths = lines.flatMap((line) => line.split(/[\s"'=,;&|()]+/)).map((word) => `${word.replace(/^\.\//, "")}/`);
  const isTestedFromTop = (folder: string): boolean => paths.some((path) => path.startsWith(folder));
  const isOwn = ignore().add(textOf(layout, ".gitignore")).createFilter();
  // A workspace may have hundreds of packages, all of a kind whose tests the top one runs.
  const ownNames = guesses.flatMap((guess) => (guess.skipsNested ? [] : guess.settings));
  const isReached = picomatch(ownNames.flatMap((glob) => (glob.startsWith("!") ? [] : basename(glob))));
  const markers = below.tracked(MARKER).filter((path) => !isReached(basename(path)) && !DEEP_ASIDE.test(path));
  const marked = new Set(markers.flatMap(foldersAbove));

  const search = (outer: Layout, at: string, depth: number): string[] => {
    const names = outer.paths.filter((path) => /^[^/]+\/$/.test(path) && !ASIDE.test(path) && isOwn(at + path));
    const isNear = depth <= DEPTH && names.length <= MOST_FOLDERS;
    return names.flatMap((name) => {
      if (!isNear && !marked.has(at + name)) return [];
      const [folder, inner] = [at + name, below.layoutOf(at + name)];
      if (inner.paths.some((path) => /^\.git\/?$/.test(path))) return [];
      if (!inner.paths.some((path) => MARKER.test(path))) return search(inner, folder, depth + 1);
      if (isTestedFromTop(folder)) return [];
      return unreached.some((preset) => preset(inner, false)?.isSure) ? folder : search(inner, folder, Infinity);
    });
  };
  return search(layout, "", 1);
}
