// Finds the commit that may hold a change, or makes one to stand in for it.
import type { Git } from "./git.ts";

const MOST_SEARCHED = "2000";
const NOBODY = "Stepgate <stepgate@localhost> 0 +0000";

/** The commits of `HEAD` and the local branches that `after` lacks, oldest first. With `paths`, those that change one. */
export async function commitsSince(
  git: Git,
  after: string | undefined,
  paths: string[] = [],
): Promise<{ id: string; tree: string; run?: string }[]> {
  const format = "--format=%H%n%T%n%(trailers:key=Stepgate-Run,valueonly)";
  const range = ["--ignore-missing", "--branches", "HEAD", ...(after ? [`^${after}`] : [])];
  const log = await git.fields(["log", "-z", format, "--reverse", "-n", MOST_SEARCHED, ...range, "--", ...paths]);
  return log.map((entry) => {
    const [id = "", tree = "", run] = entry.split("\n");
    return { id, tree, run };
  });
}

/** A commit for a tree that has none. Its author and date are fixed, so asking again adds no object. */
export function standInCommit(git: Git, tree: string, parent: string | undefined): Promise<string> {
  const headers = [`tree ${tree}`, ...(parent ? [`parent ${parent}`] : []), `author ${NOBODY}`, `committer ${NOBODY}`];
  return git.text(["hash-object", "-t", "commit", "-w", "--stdin"], {
    input: `${headers.join("\n")}\n\nUncommitted\n`,
  });
}
