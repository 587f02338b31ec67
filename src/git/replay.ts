// Applies chosen changes to an earlier checkpoint, leaving out whatever else has happened since.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Change, type Checkpoint, type Entry, isSameEntry } from "../proof/chain.ts";
import { inTemporaryFolder } from "../support/scratch.ts";
import { changeTree, listTree, MODE, readBlobs, writeBlob } from "./entries.ts";
import { readExtras, writeExtras } from "./extras.ts";
import type { Git } from "./git.ts";

/** A change that conflicts is passed over, and its path is named. */
export async function replay(
  git: Git,
  onto: Checkpoint,
  changes: Change[],
): Promise<{ checkpoint: Checkpoint; conflicts: Set<string> }> {
  const conflicts = new Set<string>();
  if (changes.length === 0) return { checkpoint: onto, conflicts };
  const [files, changed] = [await listTree(git, onto.tree), new Map<string, Entry | undefined>()];
  for (const { path, before, after, unstored } of changes) {
    const own = changed.has(path) ? changed.get(path) : files.get(path);
    if (unstored || isSameEntry(own, after)) continue;
    const merged = isSameEntry(own, before) ? { entry: after } : await merge(git, own, before, after);
    if (merged) changed.set(path, merged.entry);
    else conflicts.add(path);
  }
  const tree = await changeTree(
    git,
    onto.tree,
    Array.from(changed, ([path, after]) => ({ path, after })),
  );
  const extras = await readExtras(git, onto);
  const verbatim = extras.verbatim.filter(([path]) => !changed.has(path));
  return { checkpoint: { ...onto, tree, extras: await writeExtras(git, { ...extras, verbatim }, onto) }, conflicts };
}

async function merge(git: Git, ...sides: (Entry | undefined)[]): Promise<{ entry: Entry } | undefined> {
  const [own, base, other] = sides.filter((side) => side?.mode === MODE.file || side?.mode === MODE.executable);
  if (!own || !base || !other) return undefined;
  const texts = await readBlobs(git, [own.id, base.id, other.id]);
  return inTemporaryFolder(async (folder) => {
    const files = texts.map((_, at) => join(folder, String(at)));
    for (const [at, file] of files.entries()) writeFileSync(file, texts[at] ?? "");
    const input = await git.run(["merge-file", "--stdout", ...files]).catch(() => undefined);
    const mode = own.mode === base.mode ? other.mode : own.mode;
    return input && { entry: { mode, id: await writeBlob(git, input) } };
  });
}
