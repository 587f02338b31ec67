// Refs that keep a run's checkpoints from Git's garbage collection. They point at trees, so no log shows them and no
// clone takes them.
import type { Git } from "./git.ts";
import { freeRefs } from "./locks.ts";

const folderOf = (run: string): string => `refs/stepgate/${run}/`;

export async function pin(git: Git, run: string, ids: string[]): Promise<void> {
  await freeRefs(
    git,
    ids.map((id) => folderOf(run) + id),
  );
  const input = ids.map((id) => `update ${folderOf(run)}${id} ${id}\n`).join("");
  if (input) await git.run(["-c", "core.logAllRefUpdates=false", "update-ref", "--stdin"], { input });
}

export async function unpinAll(git: Git, run: string): Promise<void> {
  const input = await git.run(["for-each-ref", "--format=delete %(refname)", folderOf(run)]);
  if (input.length > 0) await git.run(["update-ref", "--stdin"], { input });
}
