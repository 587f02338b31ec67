// The ignored files that `copy` brings from the user's checkout.

import { createHash } from "node:crypto";
import { existsSync, statSync } from "node:fs";
import { copyFile, mkdir, readFile } from "node:fs/promises";
import { dirname, join, posix } from "node:path";
import { blockerAbove, statOf } from "../git/disk.ts";
import { Git } from "../git/git.ts";
import { onDisk } from "../git/names.ts";
import { listIgnored } from "../git/worktrees.ts";
import type { CleanSetup } from "../proof/suite.ts";
import type { CleanPlace } from "./place.ts";

const ENV_FILE = /(^|\/)(\.env(\.[^/]*)?|[^/]*\.env)$/;
const ASSIGNMENT = /^[ \t]*(?:export[ \t]+)?[\w.-]+[ \t]*=[ \t]*(?:"((?:\\.|[^"\\])*)"|'([^']*)'|(.*))/gm;

interface Copied {
  /** From the top of the checkout. */
  paths: string[];
  digest: string;
  /** The values that the `.env` files among them assign, to be masked. */
  values: string[];
}

export async function copiedBy({
  checkout,
  setup: { copy },
  settings,
}: Pick<CleanPlace, "checkout" | "settings"> & { setup: Pick<CleanSetup, "copy"> }): Promise<Copied> {
  const from = join(checkout, copy.folder);
  const isThere = existsSync(from) && existsSync(join(checkout, ".git"));
  const listed = isThere ? await listIgnored(new Git(from, settings.env), copy.globs) : [];
  // A link is taken for the file that it leads to, which a check could not reach.
  const paths = listed
    .map((path) => posix.join(copy.folder, path))
    .filter((path) => statSync(onDisk(checkout, path), { throwIfNoEntry: false })?.isFile());
  const hash = createHash("sha256");
  const values = new Set<string>();
  for (const path of paths) {
    const bytes = await readFile(onDisk(checkout, path));
    hash.update(`${path}\0${statSync(onDisk(checkout, path)).mode & 0o100} ${bytes.length}\0`).update(bytes);
    for (const [, double, single, bare] of ENV_FILE.test(path) ? bytes.toString().matchAll(ASSIGNMENT) : []) {
      values.add(double ?? single ?? bare?.replace(/(^|\s)#.*/, "").trim() ?? "");
      if (double) values.add(double.replaceAll("\\n", "\n").replace(/\\(["\\])/g, "$1"));
    }
  }
  return { paths, digest: hash.digest("hex"), values: [...values].filter(Boolean) };
}

/** It replaces no tracked file, and writes through no tracked link. */
export async function bringCopies(checkout: string, paths: string[], top: string): Promise<void> {
  for (const path of paths) {
    if (statOf(top, path) || blockerAbove(top, path)) continue;
    await mkdir(onDisk(top, dirname(path)), { recursive: true });
    await copyFile(onDisk(checkout, path), onDisk(top, path));
  }
}
