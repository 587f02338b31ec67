// All that a preset may know of a folder. A proof rebuilds just this much from a commit, so both give the same guess.
import picomatch from "picomatch";
import type { Json } from "../../base/json.ts";
import { parseJson, valueAt } from "../../base/parse-json.ts";

/** The folders whose files are known by name. */
export const LISTED_FOLDERS = ["src", "test", "tests", "spec"];
/** Git ignores them, and yet they decide which commands a project is given. */
export const INSTALLED = [".venv/bin/python", ".venv/bin/pytest", ".venv/bin/ruff"];

export interface Layout {
  /** What lies in the folder and in its `LISTED_FOLDERS`, and what it has of `INSTALLED`. A folder ends with a slash. */
  paths: string[];
  /** What lies in the project's folders above it. */
  above: string[];
  /** Of a file directly in the folder. */
  read(file: string): string;
  isWindows: boolean;
}

export function named({ paths }: Pick<Layout, "paths">, ...globs: string[]): string[] {
  const matches = picomatch(globs, { dot: true });
  return paths.filter((path) => !path.endsWith("/") && matches(path)).sort();
}

export function has(layout: Layout, ...globs: string[]): boolean {
  return named(layout, ...globs).length > 0;
}

export function hasFolder({ paths }: Layout, ...names: string[]): boolean {
  return names.some((name) => paths.includes(`${name}/`));
}

export function hasAbove({ above }: Layout, ...globs: string[]): boolean {
  return named({ paths: above }, ...globs).length > 0;
}

/** A workspace keeps one lock file, at its top. */
export function hasLock(layout: Layout, glob: string): boolean {
  return has(layout, glob) || hasAbove(layout, glob);
}

/** Of all the files that match. */
export function textOf(layout: Layout, ...globs: string[]): string {
  return named(layout, ...globs)
    .map(layout.read)
    .join("\n");
}

export function inJson(layout: Layout, file: string, ...keys: string[]): Json | undefined {
  return valueAt(parseJson(textOf(layout, file)), keys);
}
