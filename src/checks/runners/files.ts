// Reading what a command left behind, which may be anything: a link that leads out, a FIFO, a file without end.
import { closeSync, constants, existsSync, fstatSync, openSync, readFileSync, realpathSync, statSync } from "node:fs";
import { globSync } from "tinyglobby";
import { isInside } from "../../support/paths.ts";

const LARGEST_BYTES = 256 * 1024 * 1024;

/** The empty text, unless it is an ordinary file within `root`. */
export function readWithin(root: string, file: string): string {
  let descriptor: number | undefined;
  try {
    if (!isFileWithin(root, file)) return "";
    descriptor = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK);
    const stats = fstatSync(descriptor);
    return stats.isFile() && stats.size <= LARGEST_BYTES ? readFileSync(descriptor, "utf8") : "";
  } catch {
    return "";
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

export function isFileWithin(root: string, file: string): boolean {
  try {
    return isInside(realpathSync(root), realpathSync(file)) && statSync(file).isFile();
  } catch {
    return false;
  }
}

/** Absolute and sorted. */
export function filesIn(folder: string, globs: string[]): string[] {
  const ignore = ["**/node_modules/**", "**/.git/**"];
  if (!existsSync(folder)) return [];
  const options = { cwd: folder, ignore, absolute: true, dot: true, followSymbolicLinks: false };
  return globSync(globs, { ...options, expandDirectories: false }).sort();
}
