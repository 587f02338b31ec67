// `stepgate pre-push`, which is all that the Git hook runs.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { CHECKED, HOOK } from "../clients/setup/git-hook.ts";
import { forShell } from "../clients/setup/launch.ts";
import { commitsUpTo } from "../git/changes.ts";
import { hooksFolderOf } from "../git/hooks.ts";
import { pushNotes } from "../git/notes.ts";
import { usersFolderOf } from "../git/repository.ts";
import { judgePush, updatesIn } from "../runtime/proof/pushes.ts";
import { storedWitnesses } from "../runtime/proof/sources.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { CommandFailed } from "../support/errors.ts";
import { type Proof, proofView } from "../view/proof.ts";
import { proofText } from "../view/proof-text.ts";
import { gitHere, withBench } from "./bench.ts";
import { EXIT } from "./main.ts";
import { printNote } from "./terminal.ts";

interface Options {
  remote: string;
  url?: string;
  thenHook?: boolean;
}

export async function prePush(
  { settings, store }: Runtime,
  { remote, url = remote, thenHook }: Options,
): Promise<void> {
  if (process.stdin.isTTY) throw new CommandFailed("Git's pre-push hook runs this. Try stepgate proof.");
  const [git, input] = [gitHere(settings), await buffer(process.stdin)];
  const source = await storedWitnesses(store, usersFolderOf(git.root) as string, settings);
  const push = { remote, updates: updatesIn(input.toString()) };
  const { refused, notes } = await withBench(settings, undefined, (bench) => judgePush(git, push, source, bench));
  for (const { proof } of refused) {
    const { commit, tree, differing } = proof;
    // The nearest run is not shown, since it may be unrelated to the commit.
    const told: Proof = differing
      ? { commit, tree, gaps: [{ kind: "noRun" }], checks: [] }
      : { ...proof, run: undefined };
    printNote(`${(await commitsUpTo(git, commit, 1))[0]?.subject}\n${proofText(proofView(told, []))}`);
  }
  if (refused.length > 0)
    throw new CommandFailed(
      `This push is refused: a change on ${refused.map(({ branch }) => branch).join(" and on ")} has no proof.`,
    );

  if (thenHook) {
    const hook = join(await hooksFolderOf(git), HOOK);
    // Through the shell, as Git starts a hook, so that it needs no first line and works on Windows.
    const { status } = spawnSync("sh", ["-c", '"$@"', "sh", forShell(hook), remote, url], {
      cwd: git.root,
      input,
      env: { ...settings.env, [CHECKED]: "1" },
      stdio: ["pipe", "inherit", "inherit"],
    });
    process.exitCode = status ?? EXIT.refused;
    if (status !== 0) return;
  }
  if (notes.length > 0) await pushNotes(git, remote, notes);
}
