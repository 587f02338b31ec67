// What a checkpoint knows beyond its tree. It is kept in Git too, so that the history needs only its id.
import type { Checkpoint } from "../engine/code.ts";
import type { Entry } from "./entries.ts";
import type { Git } from "./git.ts";

const MOST_REMEMBERED = 32;

export interface Extras {
  /** Files that are not in the tree, though a gate must notice when they change. Null for one that was removed. */
  unstored: [path: string, entry: Entry | null][];
  dirtySubmodules: string[];
  /** The exact bytes of the files that a checkout would not give back as they are. */
  verbatim: [path: string, blob: string][];
  /** The untracked files that only their owner may read. */
  private: string[];
  /** What the tree has and a sparse checkout keeps off the disk. A folder's name ends in a slash. */
  sparse: string[];
  /** The rules for ignoring files that the tree does not hold, by the folder that they are for. */
  ignoreRules: [folder: string, rules: string][];
  /** In a run's first checkpoint: the paths that held uncommitted work. */
  uncommitted: string[];
}

const NONE: Extras = {
  unstored: [],
  dirtySubmodules: [],
  verbatim: [],
  private: [],
  sparse: [],
  ignoreRules: [],
  uncommitted: [],
};

const remembered = new Map<string, Extras>();

export async function readExtras(git: Git, checkpoint: Checkpoint | undefined): Promise<Extras> {
  const id = checkpoint?.extras;
  if (id === undefined) return NONE;
  return remembered.get(id) ?? remember(id, JSON.parse(await git.text(["cat-file", "blob", `${id}:extras.json`])));
}

/** Gives the id of a tree that also holds the verbatim files, or undefined if there is nothing to keep. */
export async function writeExtras(git: Git, extras: Extras, previous?: Checkpoint): Promise<string | undefined> {
  const text = JSON.stringify(extras);
  if (Object.values(extras).every((list) => list.length === 0)) return undefined;
  if (text === JSON.stringify(await readExtras(git, previous))) return previous?.extras;
  const json = await git.text(["hash-object", "-w", "--stdin"], { input: text });
  const blobs = [...new Set(extras.verbatim.map(([, blob]) => blob))].map((blob) => `100644 blob ${blob}\t${blob}\n`);
  const id = await git.text(["mktree"], { input: `100644 blob ${json}\textras.json\n${blobs.join("")}` });
  remember(id, extras);
  return id;
}

function remember(id: string, extras: Extras): Extras {
  if (remembered.size >= MOST_REMEMBERED) remembered.clear();
  remembered.set(id, extras);
  return extras;
}
