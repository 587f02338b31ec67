// Commits made from a checkpoint. `git commit` would take files from the disk, and could not be stopped once a hook had
// changed one. So its steps are taken here one by one, and the branch moves last.
import { accessSync, constants, existsSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { CommandLine } from "../process/command.ts";
import { type Difference, setEntries } from "./entries.ts";
import { type Git, GitError } from "./git.ts";
import { gitFolderOf } from "./repository.ts";

const UNDER_WAY = {
  MERGE_HEAD: "merge",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
  "rebase-merge": "rebase",
  "rebase-apply": "rebase",
};
const SEARCHED_COMMITS = "200";

export interface NewCommit {
  /** Undefined for the first commit. */
  parent: string | undefined;
  /** Against the parent. */
  changes: Difference[];
  message: string;
  trailers: string[];
  /** Runs one of the repository's hooks with these variables added, and throws if it fails. */
  runHook(name: string, command: CommandLine, env: NodeJS.ProcessEnv): Promise<void>;
  /** Throws to call the commit off, once the hooks have run. */
  confirm(indexChanged: boolean): Promise<void>;
}

/** The latest commit with all of these trailers. */
export async function findCommit(git: Git, trailers: string[]): Promise<string | undefined> {
  const log = await git.ask(["log", "-z", "--no-show-signature", "--format=%H%n%B", "-n", SEARCHED_COMMITS]);
  const commits = log?.split("\0").map((commit) => commit.split("\n"));
  return commits?.find((lines) => trailers.every((trailer) => lines.includes(trailer)))?.[0];
}

/** Throws a `GitError` for whatever a person must mend first. */
export async function createCommit(git: Git, commit: NewCommit): Promise<string> {
  const { parent, changes } = commit;
  const underWay = Object.entries(UNDER_WAY).find(([mark]) => existsSync(join(gitFolderOf(git.root), mark)));
  if (underWay) throw new GitError(`A ${underWay[1]} is in progress in ${git.root}.`);
  const hooks = resolve(git.root, await git.text(["rev-parse", "--git-path", "hooks"], { asUser: true }));
  const runHook = async (name: string, env: NodeJS.ProcessEnv, ...args: string[]): Promise<void> => {
    if (isExecutable(join(hooks, name))) await commit.runHook(name, inGitsShell(join(hooks, name), args), env);
  };

  const { id, tree, subject } = await git.withOwnIndex(async (own, index) => {
    await own.run(["read-tree", parent ?? "--empty"]);
    await setEntries(own, changes, changes[0]?.after?.id ?? changes[0]?.before?.id ?? "");
    const tree = await own.text(["write-tree"]);
    // Hooks ask Git which files are staged and which are not, and an index with no times would have it read them all.
    await own.ask(["update-index", "-q", "--refresh"]);
    const file = `${index}-message`;
    const trailers = commit.trailers.flatMap((trailer) => ["--trailer", trailer]);
    await writeFile(
      file,
      await git.run(["interpret-trailers", "--no-divider", ...trailers], { input: `${commit.message}\n` }),
    );
    const env = { GIT_INDEX_FILE: index, GIT_EDITOR: ":" };
    await runHook("pre-commit", env);
    await runHook("prepare-commit-msg", env, file, "message");
    await runHook("commit-msg", env, file);
    await commit.confirm((await own.text(["write-tree"])) !== tree);
    const message = await git.text(["stripspace"], { input: await readFile(file) });
    const signs = (await git.ask(["config", "--type=bool", "commit.gpgSign"])) === "true";
    const args = ["commit-tree", ...(signs ? ["-S"] : []), ...(parent ? ["-p", parent] : []), tree];
    return { id: await git.text(args, { input: `${message}\n` }), tree, subject: message.split("\n", 1)[0] };
  });

  // The index goes first. If this process is then killed, the files are merely staged, and the next one commits them.
  await setEntries(git, changes, tree);
  const move = ["update-ref", "-m", `commit: ${subject}`, "HEAD", id, parent ?? ""];
  await git.run(move, { asUser: true }).catch(async (error) => {
    // It may have been interrupted once it had moved the branch.
    if ((await git.ask(["rev-parse", "HEAD"])) !== id) throw error;
  });
  await runHook("post-commit", {}).catch(() => {}); // As in Git, it has no say.
  return id;
}

/** An alias with a `;` runs in the shell that Git runs hooks in, which on Windows is not on PATH. */
function inGitsShell(program: string, args: string[]): CommandLine {
  return ["git", "-c", "alias.stepgate-hook=!:; exec", "stepgate-hook", program, ...args];
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
