// The change between two checkpoints, as people read it.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { ChangeList, FileChange } from "../engine/code.ts";
import type { Change, Checkpoint, Trees } from "../proof/chain.ts";
import { inTemporaryFolder } from "../support/scratch.ts";
import { compareCheckpoints } from "./compare.ts";
import { changeTree, diffTrees } from "./entries.ts";
import { readExtras } from "./extras.ts";
import { Git } from "./git.ts";
import { commonFolderOf } from "./repository.ts";

const DIFF = ["diff-tree", "-r", "--find-renames", "--ignore-submodules=none"];
const STATUSES: Record<string, FileChange["status"]> = { A: "added", D: "deleted", R: "renamed" };

const MOST_LISTED = 5000;

/** The paths in `leftOut` are listed as if they had not changed. */
export async function listChanges(
  git: Git,
  from: Checkpoint,
  to: Checkpoint,
  leftOut: string[] = [],
): Promise<ChangeList> {
  const [then, now] = await Promise.all([readExtras(git, from), readExtras(git, to)]);
  const unstored = new Set([...then.unstored, ...now.unstored].map(([path]) => path));
  // A file that has grown past a checkpoint's limits leaves the tree, and would look deleted.
  const hidden = new Set([...leftOut, ...unstored]);
  const back = hidden.size > 0 ? await diffTrees(git, to.tree, from.tree) : [];
  const tree = await changeTree(
    git,
    to.tree,
    back.filter(({ path }) => hidden.has(path)),
  );
  for (const path of leftOut) unstored.delete(path);
  const named = (unstored.size > 0 ? await compareCheckpoints(git, from, to) : [])
    .filter(({ path }) => unstored.has(path))
    .map((change): FileChange => ({ path: change.path, status: statusOf(change), unstored: true }));
  const files = [...(await listFiles(git, from.tree, tree)), ...named];
  const more = Math.max(0, files.length - MOST_LISTED) || undefined;
  return { from: from.tree, to: tree, files: files.slice(0, MOST_LISTED), more };
}

export function statusOf({ before, after }: Change): FileChange["status"] {
  return before && after ? "modified" : before ? "deleted" : "added";
}

/** With `binary`, it is a patch that `git apply` takes. */
export function patchOf(
  git: Git,
  { from, to }: Trees,
  { paths = [], binary, mostBytes }: { paths?: string[]; binary?: boolean; mostBytes?: number },
): Promise<Buffer> {
  const args = [...DIFF, "--patch", ...(binary ? ["--binary"] : []), from, to, "--", ...paths];
  return withoutAttributes(git, from, (plain) => plain.run(args, { mostBytes }));
}

/**
 * An attribute can have Git call any text binary, and no option switches them all off. So diffs are made in an empty
 * repository that has only the objects and the settings of the real one.
 */
function withoutAttributes<Value>({ root, env }: Git, like: string, use: (git: Git) => Promise<Value>): Promise<Value> {
  const real = commonFolderOf(root) ?? root;
  return inTemporaryFolder((folder) => {
    const format = like.length > 40 ? "[extensions]\nobjectFormat = sha256\n" : "";
    const core = "repositoryFormatVersion = 1\nbare = true\nattributesFile = /dev/null\nbigFileThreshold = 512m";
    const config = `[include]\npath = ${JSON.stringify(join(real, "config"))}\n[core]\n${core}\n${format}`;
    writeFileSync(join(folder, "config"), config);
    writeFileSync(join(folder, "HEAD"), "ref: refs/heads/none\n");
    mkdirSync(join(folder, "refs"));
    return use(
      new Git(root, env, { GIT_DIR: folder, GIT_OBJECT_DIRECTORY: join(real, "objects"), GIT_ATTR_NOSYSTEM: "1" }),
    );
  });
}

export async function listFiles(git: Git, from: string, to: string): Promise<FileChange[]> {
  if (from === to) return [];
  const args = [...DIFF, "-z", "--raw", "--numstat", from, to];
  const fields = (await withoutAttributes(git, from, (plain) => plain.fields(args))).values();
  const next = (): string => fields.next().value ?? "";
  const files: FileChange[] = [];
  let line = next();
  for (; line.startsWith(":"); line = next()) {
    const status = STATUSES[line.split(" ")[4]?.[0] ?? ""] ?? "modified";
    const renamedFrom = status === "renamed" ? next() : undefined;
    files.push({ path: next(), status, renamed_from: renamedFrom });
  }
  // The counts follow in the same order. Those of a rename have its two paths as fields of their own.
  for (const file of files) {
    const [added, removed] = line.split("\t");
    Object.assign(file, added === "-" ? { binary: true } : { added: Number(added), removed: Number(removed) });
    if (file.status === "renamed") void [next(), next()];
    line = next();
  }
  return files;
}
