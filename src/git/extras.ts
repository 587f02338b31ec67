// What a checkpoint knows beyond its tree. It is kept in Git too, so that the history needs only its id.

import { LRUCache } from "lru-cache";
import type { Checkpoint, Entry } from "../proof/chain.ts";
import { writeBlob } from "./entries.ts";
import type { Git } from "./git.ts";

export interface Extras {
  /** Files that are not in the tree, though a gate must notice when they change. Null for one that was removed. */
  unstored: [path: string, entry: Entry | null][];
  /** The unstored files that look like secrets. */
  secrets: string[];
  dirtySubmodules: string[];
  /** The exact bytes of the files that a checkout would not give back as they are. */
  verbatim: [path: string, blob: string][];
  /** The bytes of uncommitted files that are in Git LFS, which may prune whatever no commit has. */
  large: [pointer: string, blob: string][];
  /** The untracked files that only their owner may read. */
  private: string[];
  /** What the tree has and a sparse checkout keeps off the disk. A folder's name ends in a slash. */
  sparse: string[];
  /** The rules for ignoring files that the tree does not hold, by the folder that they are for. */
  ignoreRules: [folder: string, rules: string][];
  /** The paths that the index does not have as `HEAD` has them. */
  uncommitted: string[];
}

const NONE: Extras = {
  ...{ unstored: [], secrets: [], dirtySubmodules: [], verbatim: [], large: [] },
  ...{ private: [], sparse: [], ignoreRules: [], uncommitted: [] },
};

const remembered = new LRUCache<string, Extras>({ max: 32 });

export async function readExtras(git: Git, checkpoint: Checkpoint | undefined): Promise<Extras> {
  const id = checkpoint?.extras;
  if (id === undefined) return NONE;
  const read = (): Promise<string> => git.text(["cat-file", "blob", `${id}:extras.json`]);
  return remembered.get(id) ?? remember(id, { ...NONE, ...JSON.parse(await read()) });
}

/** Gives the id of a tree that also holds the verbatim files, or undefined if there is nothing to keep. */
export async function writeExtras(git: Git, extras: Extras, previous?: Checkpoint): Promise<string | undefined> {
  const text = JSON.stringify({ ...NONE, ...extras });
  if (Object.values(extras).every((list) => list.length === 0)) return undefined;
  if (text === JSON.stringify(await readExtras(git, previous))) return previous?.extras;
  const json = await writeBlob(git, text);
  const blobs = [...new Set([...extras.verbatim, ...extras.large].map(([, blob]) => blob))].map(
    (blob) => `100644 blob ${blob}\t${blob}\n`,
  );
  const id = await git.text(["mktree"], { input: `100644 blob ${json}\textras.json\n${blobs.join("")}` });
  remember(id, { ...NONE, ...extras });
  return id;
}

function remember(id: string, extras: Extras): Extras {
  remembered.set(id, extras);
  return extras;
}
