// Reads what unattended runs left in the repository.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { shellIn } from "../test/support/git.js";
import { stepgate } from "../test/support/server.js";

/** All of the user's own that a run could disturb. */
export function checkoutOf(project) {
  return shellIn(project)(`
    cksum .git/index .git/HEAD .git/config .git/hooks/pre-commit; git worktree list; git rev-parse HEAD; git stash list
    find . -path ./.git -prune -o -type f -exec cksum {} + | sort; find .git -maxdepth 1 -name '*.lock'`);
}

export async function branchOf(project, { unattended }) {
  const { path, branch, base } = unattended.worktree;
  const shell = shellIn(project);
  const proof = await stepgate(project, "proof", branch, "--workflow", "overnight", "--no-run");
  const files = shell(`git grep -e '' ${branch} -- '*.txt' || true`).split("\n");
  return {
    commits: shell(`git rev-list --reverse ${base}..${branch}`).split("\n"),
    files: Object.fromEntries(files.map((line) => line.split(":").slice(1))),
    uncommitted: shellIn({ ...project, cwd: path })("git status --porcelain"),
    isSetUp: existsSync(join(path, "built")),
    unproved: proof.code === 0 ? undefined : proof.stdout + proof.stderr,
  };
}
