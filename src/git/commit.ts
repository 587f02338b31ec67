import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { CommandLine } from "../process/command.ts";
import type { Change } from "../proof/chain.ts";
import { inTemporaryFolder } from "../support/scratch.ts";
import { copyIndex } from "./checkpoint.ts";
import { diffTrees, hashFiles, setEntries, writeTree } from "./entries.ts";
import { type Git, GitError, type Supervision, TimedOut } from "./git.ts";
import { hooksFolderOf, isExecutable } from "./hooks.ts";

const SEARCHED_COMMITS = "200";
/** Time enough to touch a key or type a passphrase, for a person who is there. */
const SIGNER_MS = 30_000;

export interface NewCommit {
  /** Undefined for the first commit. */
  parent: string | undefined;
  /** Against the parent. */
  changes: Change[];
  message: string;
  trailers: string[];
  /** Runs one of the repository's hooks with these variables added, and throws if it fails. */
  runHook(name: string, command: CommandLine, env: NodeJS.ProcessEnv): Promise<void>;
  /** Called after the hooks, with the paths that they staged. It throws to call the commit off. */
  confirm(staged: string[]): Promise<void>;
}

/** The latest commit with all of these trailers. */
export async function findCommit(git: Git, trailers: string[]): Promise<string | undefined> {
  const log = await git.ask(["log", "-z", "--format=%H%n%B", "-n", SEARCHED_COMMITS]);
  const commits = log?.split("\0").map((commit) => commit.split("\n"));
  return commits?.find((lines) => trailers.every((trailer) => lines.includes(trailer)))?.[0];
}

/** Throws a `GitError` for whatever a person must mend first. */
export async function createCommit(git: Git, commit: NewCommit, supervision: Supervision): Promise<string> {
  const { parent, changes } = commit;
  const unstored = changes.filter((change) => change.unstored);
  const ids = await hashFiles(
    git,
    unstored.map(({ path }) => path),
    ["-w"],
  );
  if (unstored.some(({ after }, at) => after?.id !== ids[at])) throw new GitError("The files are still being changed.");
  const [hooks, configured] = await Promise.all([
    hooksFolderOf(git),
    git.ask(["config", "--get-regexp", "^hook\\..*\\.event$"]),
  ]);
  const runHook = async (name: string, env: NodeJS.ProcessEnv, ...args: string[]): Promise<void> => {
    const file = join(hooks, name);
    // Only `git hook run` runs the hooks that are in the config. It is not used otherwise, since an older Git lacks it.
    if (configured?.split(/\s/).includes(name))
      await commit.runHook(name, ["git", "hook", "run", "--ignore-missing", name, "--", ...args], env);
    else if (isExecutable(file)) await commit.runHook(name, inGitsShell(file, args), env);
  };

  const { id, tree, subject } = await git.withOwnIndex(async (own, index) => {
    // Starting from a copy of the index keeps the files' times and the marks of a sparse checkout.
    await copyIndex(own);
    await own.run(["read-tree", ...(parent ? ["--reset", parent] : ["--empty"])]);
    await setEntries(own, changes, changes[0]?.after?.id ?? changes[0]?.before?.id ?? "");
    const tree = await writeTree(own);
    // Hooks ask Git which files are staged and which are not.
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
    await commit.confirm((await diffTrees(git, tree, await writeTree(own))).map(({ path }) => path));
    const message = await git.text(["stripspace"], { input: await readFile(file) });
    return {
      id: await commitTree(git, { tree, parent, message }, supervision),
      tree,
      subject: message.split("\n", 1)[0],
    };
  });

  // The index goes first. If this process is then killed, the files are merely staged, and the next one commits them.
  await setEntries(git, changes, tree);
  const move = ["update-ref", "--create-reflog", "-m", `commit: ${subject}`, "HEAD", id, parent ?? ""];
  await git.run(move, { asUser: true }).catch(async (error) => {
    // An interrupted Git may have moved the branch already, and then its second try fails.
    if ((await git.ask(["rev-parse", "HEAD"])) !== id) throw error;
  });
  await runHook("post-commit", {}).catch(() => {}); // Git ignores this hook's failure too.
  return id;
}

/** Signs it if the user's settings say so. The signer may wait for ever, so it is ended with the claim, or after a while. */
export async function commitTree(
  git: Git,
  { tree, parent, message }: { tree: string; parent?: string; message: string },
  supervision: Supervision,
): Promise<string> {
  const [args, input] = [["commit-tree", ...(parent ? ["-p", parent] : []), tree], `${message}\n`];
  if ((await git.ask(["config", "--type=bool", "commit.gpgSign"])) !== "true") return git.text(args, { input });
  const signing = inTemporaryFolder(async (folder) => {
    await writeFile(join(folder, "message"), input);
    return git.runAsCommand([...args, "-S", "-F", join(folder, "message")], supervision, SIGNER_MS);
  });
  return signing.catch((error) => {
    if (!(error instanceof TimedOut)) throw error;
    throw new GitError(
      `It was not signed within ${SIGNER_MS / 1000} s. If your key waits for a passphrase, unlock it.`,
    );
  });
}

/** Hooks need Git's own shell, which on Windows is not on PATH. Git runs an alias in it if the alias has a `;`. */
function inGitsShell(program: string, args: string[]): CommandLine {
  return ["git", "-c", "alias.stepgate-hook=!:; exec", "stepgate-hook", program, ...args];
}
