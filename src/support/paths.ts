import { randomInt } from "node:crypto";
import { existsSync, readdirSync } from "node:fs";
import { dirname, isAbsolute, relative, sep } from "node:path";

/** Keeps this process's temporary files apart from those of others. A pid would not, between containers. */
export const OWN_NUMBER = randomInt(2 ** 47);

/** Whether `path` is the folder or lies below it. Both must be absolute; links are the caller's concern. */
export function isInside(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return route.split(sep)[0] !== ".." && !isAbsolute(route);
}

/** The way from a folder to a path as Git and globs write it: with forward slashes, on Windows too. */
export function relativeWithSlashes(folder: string, path: string): string {
  return relative(folder, path).split(sep).join("/");
}

/** The path itself, or the nearest folder above it that exists. */
export function nearestExisting(path: string): string {
  return existsSync(path) || dirname(path) === path ? path : nearestExisting(dirname(path));
}

/** A folder that does not exist counts as empty. */
export function namesIn(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder) : [];
}
