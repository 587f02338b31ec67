// A repository of Stepgate's own that starts empty, and reads the user's objects where they are.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Git } from "./git.ts";

/** Its refs are plain files, even if the lenders use reftable. `like` is any of their ids, which gives the hash function. */
export async function initBorrower(
  top: string,
  lenders: string[],
  like: string,
  env: NodeJS.ProcessEnv,
): Promise<void> {
  mkdirSync(top, { recursive: true });
  const formats = { GIT_DEFAULT_HASH: like.length > 40 ? "sha256" : "sha1", GIT_DEFAULT_REF_FORMAT: "files" };
  await new Git(top, env, formats).run(["init", "--quiet", "--template="]);
  borrow(join(top, ".git"), lenders);
}

/** Git LFS also finds its files through `alternates`. */
export function borrow(gitFolder: string, lenders: string[]): void {
  const info = join(gitFolder, "objects", "info");
  mkdirSync(info, { recursive: true });
  writeFileSync(join(info, "alternates"), lenders.map((lender) => `${join(lender, "objects")}\n`).join(""));
}
