// Git LFS prunes files that no commit has, so a checkpoint also keeps them as plain blobs. They are found again by size.
import { readBlob, readBlobs } from "./entries.ts";
import type { Git } from "./git.ts";

const POINTER = /^version https:\/\/git-lfs.*^size (\d+)$/ms;

/** Puts the files that the tree points to into the LFS store of `git`. Says whether it found any. */
export async function recoverLargeFiles(git: Git, tree: string): Promise<boolean> {
  const search = ["grep", "-l", "-z", "-e", "^oid sha256:", tree];
  const pointers = await readBlobs(git, await git.fields(search).catch(() => []));
  const sizes = new Set(pointers.flatMap((pointer) => POINTER.exec(String(pointer))?.[1] ?? []));
  if (sizes.size === 0) return false;
  const objects = await git.text(["cat-file", "--batch-all-objects", "--unordered", "--batch-check"]);
  const blobs = [...objects.matchAll(/^(\w+) blob (\d+)$/gm)].filter(([, , size = ""]) => sizes.has(size));
  for (const [, id = ""] of blobs) await git.run(["lfs", "clean"], { input: await readBlob(git, id) });
  return blobs.length > 0;
}
