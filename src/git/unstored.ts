// The files that a checkpoint names and does not store: secrets, those past its limits, and those of other repositories.
import { accessSync, constants, readFileSync } from "node:fs";
import { join } from "node:path";
import { statOf } from "./disk.ts";
import { Git } from "./git.ts";
import { onDisk } from "./names.ts";
import { isSameRepository } from "./repository.ts";
import { askStatus, type Status } from "./status.ts";

const MIB = 1024 * 1024;
const LARGEST_FILE = 10 * MIB;
const MOST_FILES = 5000;
const MOST_BYTES = 100 * MIB;

const SECRET_NAME =
  /(^|\/)(\.env(\.(?!(.*\.)?(example|sample|template|dist|defaults)$)[^/]+)?|id_(rsa|dsa|ecdsa|ed25519)(_sk)?|[^/]+\.(p12|pfx|jks|ppk))$/i;
/** Source code may hold a key for its tests, and must still be shown to a reviewer. */
const SOURCE = /\.([cm]?[jt]sx?|py|go|rs|java|kt|swift|rb|php|cs|c|cc|cpp|h|md)$/i;
const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----(\r?\n|\\n)/;
const LARGEST_KEY = 32 * 1024;

export function looksSecret(root: string, path: string): boolean {
  const stats = SOURCE.test(path) ? undefined : statOf(root, path);
  if (!stats?.isFile()) return false;
  if (SECRET_NAME.test(path)) return true;
  return readableSize(root, path) <= LARGEST_KEY && PRIVATE_KEY.test(readFileSync(onDisk(root, path), "latin1"));
}

/** Which untracked files fit. Folders with few of them go first, so that a heap of build output crowds out no source. */
export function withinLimits(root: string, untracked: string[]): { stored: string[]; unstored: string[] } {
  const topOf = (path: string): string => path.slice(0, path.indexOf("/") + 1);
  const crowds = new Map<string, number>();
  for (const path of untracked) crowds.set(topOf(path), (crowds.get(topOf(path)) ?? 0) + 1);
  const crowdOf = (path: string): number => crowds.get(topOf(path)) ?? 0;
  const [stored, unstored]: [string[], string[]] = [[], []];
  let bytes = 0;
  for (const path of untracked.toSorted((one, other) => crowdOf(one) - crowdOf(other))) {
    const size = stored.length < MOST_FILES ? readableSize(root, path) : Infinity;
    const fits = size <= LARGEST_FILE && bytes + size <= MOST_BYTES;
    (fits ? stored : unstored).push(path);
    if (fits) bytes += size;
  }
  return { stored, unstored };
}

/**
 * The uncommitted files of submodules, and all those of any other repository that lies inside. Another worktree of this
 * repository is somebody else's place of work, and is left out.
 */
export async function filesOfInnerRepositories(
  git: Git,
  { dirtySubmodules, untracked }: Pick<Status, "dirtySubmodules" | "untracked">,
): Promise<string[]> {
  const nested = untracked.filter((path) => path.endsWith("/") && !isSameRepository(git.root, join(git.root, path)));
  const files: string[][] = [];
  for (const folder of [...dirtySubmodules.map((path) => `${path}/`), ...nested]) {
    const inner = new Git(join(git.root, folder), git.env);
    const status = await askStatus(inner);
    const committed = nested.includes(folder) ? await inner.fields(["ls-files", "-z"]) : [];
    const own = [...committed, ...status.modified, ...status.staged, ...status.untracked];
    const all = [...own.filter((path) => !path.endsWith("/")), ...(await filesOfInnerRepositories(inner, status))];
    files.push([...new Set(all)].map((path) => folder + path));
  }
  return files.flat();
}

function readableSize(root: string, path: string): number {
  const stats = statOf(root, path);
  try {
    if (stats?.isFile()) accessSync(onDisk(root, path), constants.R_OK);
    return stats?.size ?? 0;
  } catch {
    return Infinity;
  }
}
