// Refs that keep a run's checkpoints from Git's garbage collection. No clone takes them. They point at trees, which no
// log shows, and at the commits of a run that has a clone of its own.
import type { Git } from "./git.ts";
import { freeRefs } from "./locks.ts";

export const pinsOf = (run: string): string => `refs/stepgate/${run}/`;

export async function pin(git: Git, run: string, ids: string[]): Promise<void> {
  await freeRefs(
    git,
    ids.map((id) => pinsOf(run) + id),
  );
  const input = ids.map((id) => `update ${pinsOf(run)}${id} ${id}\n`).join("");
  if (input) await git.run(["-c", "core.logAllRefUpdates=false", "update-ref", "--stdin"], { input });
}

/** With no pattern, Git would list every ref, so `runs` cannot be empty. */
export async function unpinAll(git: Git, runs: [string, ...string[]]): Promise<void> {
  const input = await git.run(["for-each-ref", "--format=delete %(refname)", ...runs.map(pinsOf)]);
  if (input.length > 0) await git.run(["update-ref", "--stdin"], { input });
}

export async function isPinned(git: Git, runs: string[], id: string): Promise<boolean> {
  return (await git.text(["for-each-ref", ...runs.map((run) => pinsOf(run) + id)])) !== "";
}
