// Notes files as they are, and later says which of them have changed. Those that a checkpoint holds cost only its id.
import { createHash } from "node:crypto";
import type { CheckFiles, Checkpoint, Pattern, Seal } from "../../engine/code.ts";
import { type ChangedFile, compareCheckpoints, madeSparse } from "../../git/compare.ts";
import { entriesOnDisk } from "../../git/disk.ts";
import { isSameEntry, listTree, MODE } from "../../git/entries.ts";
import { readExtras } from "../../git/extras.ts";
import type { Git } from "../../git/git.ts";
import { ignoredAt, ignoredNow, isIgnoreFile } from "../../git/ignore-rules.ts";
import { askStatus } from "../../git/status.ts";
import { shortId } from "./check-files.ts";
import { matcherOf } from "./patterns.ts";
import { findFiles } from "./walk.ts";

const MARKS: Record<string, string> = { [MODE.executable]: "x", [MODE.link]: "l" };
/** The one key of hashes that have been folded into one. No path is empty. */
const ALL = "";

/** A run's files at one moment. */
export interface Files {
  /** What paths are relative to. */
  top: string;
  /** Present when a checkpoint of them could be taken. */
  git?: Git;
  checkpoint?: Checkpoint;
  /** Why none could be. */
  missed?: string;
}

export interface Breach {
  path: string;
  how: "added" | "changed" | "removed";
  /** The short id of what it now holds. */
  content?: string;
  /** Where its original is: in the seal's checkpoint, or among the copies under this hash. */
  original?: { inCheckpoint: ChangedFile } | { hash: string };
  /** No copy of it was kept, or it is too large to remove unasked. */
  unstored?: boolean;
}

export async function sealOf(files: Files, resolved: Pattern[]): Promise<Seal> {
  const patterns = await placed(files, resolved);
  return { patterns, checkpoint: files.checkpoint, hashes: await hashesOf(files.top, patterns) };
}

/** For a gate that needs to know only whether anything changed, so that the history stays small. */
export function folded(seal: Seal): Seal {
  return { ...seal, hashes: foldedHashes(seal.hashes) };
}

export async function countFiles({ git }: Files, { patterns, checkpoint, hashes }: Seal): Promise<number> {
  const count = Object.keys(hashes).length;
  if (!git || !checkpoint || patterns.every(({ onDisk, excludes }) => onDisk || excludes)) return count;
  const [stored, { unstored }] = await Promise.all([
    git.fields(["ls-tree", "-r", "-z", "--name-only", checkpoint.tree]),
    readExtras(git, checkpoint),
  ]);
  const matches = matcherOf(patterns);
  const paths = stored.concat(unstored.map(([path]) => path));
  return count + paths.filter((path) => matches(path) && !Object.hasOwn(hashes, path)).length;
}

export async function breachesOf(seal: Seal, now: Files, addedByChecks: CheckFiles = {}): Promise<Breach[]> {
  const onDisk = await breachesOnDisk(seal, now.top);
  const seen = new Set(onDisk.map(({ path }) => path));
  const inGit = (await breachesInGit(seal, now)).filter(({ path }) => !seen.has(path));
  return [...inGit, ...onDisk].filter(({ path, how, content }) => how !== "added" || addedByChecks[path] !== content);
}

/** Marks the patterns whose files no checkpoint shows. */
async function placed({ git, checkpoint }: Files, patterns: Pattern[]): Promise<Pattern[]> {
  const isOutside = ({ base }: Pattern): boolean => !checkpoint || /^(\.\.|\.git)(\/|$)|^\w:/.test(base);
  const bases = patterns.filter((pattern) => pattern.base && !isOutside(pattern)).map(({ base }) => base);
  const ignored = git && bases.length > 0 ? await ignoredNow(git, bases) : [];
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

function foldedHashes(hashes: Seal["hashes"]): Seal["hashes"] {
  return { [ALL]: createHash("sha256").update(JSON.stringify(hashes)).digest("base64url") };
}

async function breachesOnDisk({ patterns, hashes }: Seal, top: string): Promise<Breach[]> {
  const current = await hashesOf(top, patterns);
  const then = new Map(Object.entries(hashes));
  const now = new Map(Object.entries(then.has(ALL) ? foldedHashes(current) : current));
  return [...new Set([...then.keys(), ...now.keys()])].flatMap((path): Breach | [] => {
    const [hash, hashNow] = [then.get(path), now.get(path)];
    if (hash === hashNow) return [];
    const how = !hash ? "added" : hashNow ? "changed" : "removed";
    return { path, how, content: hashNow && shortId(hashNow), original: hash ? { hash } : undefined };
  });
}

async function breachesInGit({ patterns, checkpoint: then }: Seal, { git, checkpoint: now }: Files): Promise<Breach[]> {
  if (!git || !then || !now) return [];
  const all = [...(await compareCheckpoints(git, then, now)), ...(await madeSparse(git, then, now))];
  const rulesOf = async (checkpoint: Checkpoint): Promise<string> =>
    JSON.stringify((await readExtras(git, checkpoint)).ignoreRules);
  const sameRules = !all.some(({ path }) => isIgnoreFile(path)) && (await rulesOf(then)) === (await rulesOf(now));
  const changed = await covered(git, then, patterns, all);
  return (sameRules ? changed : await byOldRules(git, then, patterns, changed)).map((file) => {
    const { path, before, after, unstored } = file;
    const how = before && after ? "changed" : before ? "removed" : "added";
    const isSubmodule = [before, after].some((entry) => entry?.mode === MODE.submodule);
    const [content, original] = [after && shortId(after.id), before && { inCheckpoint: file }];
    return { path, how, content, original, unstored: unstored || isSubmodule };
  });
}

/** Installed packages are left out, but not those that the repository has committed. */
async function covered(
  git: Git,
  { head }: Checkpoint,
  patterns: Pattern[],
  files: ChangedFile[],
): Promise<ChangedFile[]> {
  const [matches, matchesPackages] = [matcherOf(patterns), matcherOf(patterns, { withPackages: true })];
  const named = files.filter(({ path }) => matchesPackages(path));
  const committed = head && named.some(({ path }) => !matches(path)) ? await listTree(git, head) : undefined;
  return named.filter(({ path }) => matches(path) || committed?.has(path));
}

/** Having Git ignore a file must not hide it from a gate, and no longer ignoring one must not add it. */
async function byOldRules(
  git: Git,
  then: Checkpoint,
  patterns: Pattern[],
  changed: ChangedFile[],
): Promise<ChangedFile[]> {
  const wasIgnored = await ignoredAt(git, then);
  const places = (await askStatus(git)).ignored.filter((path) => !wasIgnored(path));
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
  return [...files.values()].filter(({ path, before }) => before || !wasIgnored(path));
}
