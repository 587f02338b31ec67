import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

/** The first of these programs found in the given folders or on PATH. */
export function findProgram(names, folders = []) {
  const places = [...folders, ...(process.env.PATH ?? "").split(delimiter)];
  return names.flatMap((name) => places.map((folder) => join(folder, name))).find((file) => existsSync(file));
}

/** Options for a suite that needs a program: skipped with the reason if it is missing, and a failure under CI. */
export function needs(name, found) {
  if (found) return {};
  if (process.env.CI) throw new Error(`${name} is not installed, and CI must not skip its tests.`);
  return { skip: `${name} is not installed` };
}
