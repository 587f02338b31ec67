// Stepgate's own Git writes a clone's objects straight into the user's repository. This file brings over the rest: what an
// agent's or a hook's Git wrote, and the files of Git LFS. Each is named by its content and never changes, so a hard link will do.
import { copyFileSync, existsSync, linkSync, mkdirSync, readdirSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { OWN_NUMBER, relativeWithSlashes } from "../support/paths.ts";
import type { Git } from "./git.ts";
import { lenderOf } from "./repository.ts";
import { checkedOutSubmodules } from "./submodules.ts";

const STORED = /^(objects\/(\w\w\/[0-9a-f]+|pack\/pack-\w+\.(pack|promisor|idx))|lfs\/objects\/\w\w\/\w\w\/[0-9a-f]+)$/;

/** It does nothing outside a run's clone. */
export async function handOverObjects(git: Git): Promise<void> {
  const [lender, own] = [lenderOf(git.root), join(git.root, ".git")];
  if (!lender) return;
  const names = ["objects", "lfs/objects"]
    .flatMap((store) =>
      existsSync(join(own, store))
        ? readdirSync(join(own, store), { recursive: true }).map((name) => join(own, store, String(name)))
        : [],
    )
    .map((file) => relativeWithSlashes(own, file))
    .filter((name) => STORED.test(name) && !existsSync(join(lender, name)))
    // Git takes a pack to be whole once it has an index.
    .sort((one, other) => Number(one.endsWith(".idx")) - Number(other.endsWith(".idx")));
  for (const name of names) share(join(own, name), join(lender, name));
  for (const inner of await checkedOutSubmodules(git)) await handOverObjects(inner);
}

function share(from: string, to: string): void {
  mkdirSync(dirname(to), { recursive: true });
  try {
    linkSync(from, to);
  } catch {
    // No link crosses file systems. If a kill leaves the copy behind, `git gc` removes it by its name.
    const copy = join(dirname(to), `tmp_obj_${OWN_NUMBER}`);
    copyFileSync(from, copy);
    renameSync(copy, to);
  }
}
