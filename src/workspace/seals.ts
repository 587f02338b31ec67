// Notes files as they are, and later says which have changed. For files in Git, a seal keeps only the checkpoint's id.
import { createHash } from "node:crypto";
import { readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import type { Pattern, Seal } from "../engine/code.ts";
import { compareCheckpoints, madeSparse } from "../git/compare.ts";
import { entriesOnDisk } from "../git/disk.ts";
import { listTree, MODE, pathsIn } from "../git/entries.ts";
import { readExtras } from "../git/extras.ts";
import type { Git } from "../git/git.ts";
import { ignoredAt, ignoredNow, isIgnoreFile } from "../git/ignore-rules.ts";
import { askStatus } from "../git/status.ts";
import { type Change, type Checkpoint, type Entry, isSameEntry } from "../proof/chain.ts";
import type { Chain } from "./chain.ts";
import type { Files } from "./files.ts";
import { matcherOf } from "./patterns.ts";
import { findFiles } from "./walk.ts";

const MARKS: Record<string, string> = { [MODE.executable]: "x", [MODE.link]: "l" };
/** The key of a folded seal's single hash. No path is empty, so it cannot clash. */
const ALL = "";

export interface Breach {
  path: string;
  how: "added" | "changed" | "removed";
  /** The short id of what it now holds. */
  content?: string;
  /** Its original: in the seal's checkpoint, or among the copies under this hash. */
  original?: Entry | string;
  /** No copy of it was kept, or it is too large to remove unasked. */
  unstored?: boolean;
}

export async function sealOf(files: Files, resolved: Pattern[]): Promise<Seal> {
  const patterns = await placed(files, resolved);
  return { patterns, checkpoint: files.chain?.latest, hashes: await hashesOf(files.top, patterns) };
}

/** For a gate that needs to know only whether anything changed, so that the history stays small. */
export function folded(seal: Seal): Seal {
  return { ...seal, hashes: foldedHashes(seal.hashes) };
}

export async function countFiles(git: Git | undefined, { patterns, checkpoint, hashes }: Seal): Promise<number> {
  const count = Object.keys(hashes).length;
  if (!git || !checkpoint || patterns.every(({ onDisk, excludes }) => onDisk || excludes)) return count;
  const [stored, { unstored }] = await Promise.all([pathsIn(git, checkpoint.tree), readExtras(git, checkpoint)]);
  const matches = matcherOf(patterns);
  const paths = stored.concat(unstored.map(([path]) => path));
  return count + paths.filter((path) => matches(path) && !Object.hasOwn(hashes, path)).length;
}

export async function breachesOf(seal: Seal, now: Files): Promise<Breach[]> {
  const onDisk = await breachesOnDisk(seal, now.top);
  const seen = new Set(onDisk.map(({ path }) => path));
  const inGit = now.chain && seal.checkpoint ? await breachesInGit(seal.patterns, seal.checkpoint, now.chain) : [];
  return [...inGit.filter(({ path }) => !seen.has(path)), ...onDisk];
}

/** Enough of an id to tell two contents apart, in a history that may hold thousands. */
function shortId(id: string): string {
  return id.slice(0, 22);
}

/** Marks the patterns whose files no checkpoint shows. */
async function placed({ chain }: Files, patterns: Pattern[]): Promise<Pattern[]> {
  const isOutside = ({ base }: Pattern): boolean => !chain || /^(\.\.|\.git)(\/|$)|^\w:/.test(base);
  const bases = patterns.filter((pattern) => pattern.base && !isOutside(pattern)).map(({ base }) => base);
  const ignored = chain && bases.length > 0 ? await ignoredNow(chain.git, bases) : [];
  return patterns.map((pattern) => ({
    ...pattern,
    onDisk: isOutside(pattern) || ignored.includes(pattern.base) || undefined,
  }));
}

async function hashesOf(top: string, patterns: Pattern[]): Promise<Seal["hashes"]> {
  const paths = await findFiles(
    top,
    patterns,
    patterns.filter(({ onDisk }) => onDisk),
  );
  const entries = [...(await entriesOnDisk(top, paths))];
  return Object.fromEntries(entries.map(([path, { mode, id }]) => [path, shortId(id) + (MARKS[mode] ?? "")]));
}

/** Hashes as run format 1 did: by content alone, following links. */
async function digestsOf(top: string, digest: string, paths: string[]): Promise<Seal["hashes"]> {
  const hashes: [string, string][] = [];
  for (const path of paths) {
    const stats = await stat(join(top, path)).catch(() => undefined);
    const hash =
      stats?.isFile() &&
      createHash(digest)
        .update(await readFile(join(top, path)))
        .digest("base64url");
    if (stats && !stats.isDirectory()) hashes.push([path, shortId(hash || "special")]);
  }
  return Object.fromEntries(hashes);
}

function foldedHashes(hashes: Seal["hashes"]): Seal["hashes"] {
  return { [ALL]: createHash("sha256").update(JSON.stringify(hashes)).digest("base64url") };
}

async function breachesOnDisk({ patterns, hashes, digest }: Seal, top: string): Promise<Breach[]> {
  const found = await hashesOf(top, patterns);
  const current = digest ? await digestsOf(top, digest, Object.keys({ ...hashes, ...found })) : found;
  const then = new Map(Object.entries(hashes));
  const now = new Map(Object.entries(then.has(ALL) ? foldedHashes(current) : current));
  return [...new Set([...then.keys(), ...now.keys()])].flatMap((path): Breach | [] => {
    const [hash, hashNow] = [then.get(path), now.get(path)];
    if (hash === hashNow) return [];
    const how = !hash ? "added" : hashNow ? "changed" : "removed";
    return { path, how, content: hashNow && shortId(hashNow), original: hash };
  });
}

async function breachesInGit(patterns: Pattern[], then: Checkpoint, chain: Chain): Promise<Breach[]> {
  const { git, latest: now } = chain;
  const all = [...(await compareCheckpoints(git, then, now)), ...(await madeSparse(git, then, now))];
  const rulesOf = async (checkpoint: Checkpoint): Promise<string> =>
    JSON.stringify((await readExtras(git, checkpoint)).ignoreRules);
  const sameRules = !all.some(({ path }) => isIgnoreFile(path)) && (await rulesOf(then)) === (await rulesOf(now));
  const changed = await covered(git, then, patterns, all);
  const files = sameRules ? changed : await byOldRules(git, then, patterns, changed);
  return files.map(({ path, before, after, unstored }) => {
    const how = before && after ? "changed" : before ? "removed" : "added";
    const isSubmodule = [before, after].some((entry) => entry?.mode === MODE.submodule);
    return { path, how, content: after && shortId(after.id), original: before, unstored: unstored || isSubmodule };
  });
}

/** Installed packages are left out, but not those that the repository has committed. */
async function covered(git: Git, { head }: Checkpoint, patterns: Pattern[], files: Change[]): Promise<Change[]> {
  const [matches, matchesPackages] = [matcherOf(patterns), matcherOf(patterns, { withPackages: true })];
  const named = files.filter(({ path }) => matchesPackages(path));
  const committed = head && named.some(({ path }) => !matches(path)) ? await listTree(git, head) : undefined;
  return named.filter(({ path }) => matches(path) || committed?.has(path));
}

/** Having Git ignore a file must not hide it from a gate, and no longer ignoring one must not add it. */
async function byOldRules(git: Git, then: Checkpoint, patterns: Pattern[], changed: Change[]): Promise<Change[]> {
  const { ignored } = await askStatus(git);
  const alwaysIgnored = await ignoredAt(git, then, ignored);
  const places = ignored.filter((path) => !alwaysIgnored.has(path));
  const found = await findFiles(
    git.root,
    patterns,
    places.map((path) => ({ base: path.replace(/\/$/, ""), glob: "" })),
  );
  const matches = matcherOf(patterns);
  const hidden = await entriesOnDisk(git.root, found.filter(matches), then.tree);
  const files = new Map(changed.map((file) => [file.path, file]));
  for (const [path, after] of hidden) {
    const before = files.get(path)?.before;
    if (isSameEntry(before, after)) files.delete(path);
    else files.set(path, { ...files.get(path), path, after });
  }
  const wasIgnored = await ignoredAt(git, then, [...files.keys()]);
  return [...files.values()].filter(({ path, before }) => before || !wasIgnored.has(path));
}
