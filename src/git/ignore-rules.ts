// Git can only say what it ignores now. A gate or a rewind needs to know what it ignored at a checkpoint.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Checkpoint } from "../proof/chain.ts";
import type { Config } from "./config.ts";
import { blockerAbove, statOf } from "./disk.ts";
import { readBlobs } from "./entries.ts";
import { type Extras, readExtras } from "./extras.ts";
import type { Git } from "./git.ts";
import { foldersAbove, joinFields, splitFields } from "./names.ts";
import { commonFolderOf } from "./repository.ts";

/** Stands in `ignoreRules` for the user's and the repository's own excludes, which any `.gitignore` overrules. */
const EVERYWHERE = "*";

export function isIgnoreFile(path: string): boolean {
  return path === ".gitignore" || path.endsWith("/.gitignore");
}

/** A `.gitignore` may itself be ignored, as in the folders that tools make for their caches. */
export function rulesOutsideTree(root: string, config: Config, ignored: string[]): Extras["ignoreRules"] {
  const excludes = [config.excludesFile, join(commonFolderOf(root) ?? root, "info", "exclude")];
  const rules: Extras["ignoreRules"] = [
    [EVERYWHERE, excludes.map(readRules).join("")],
    ...ignored.filter(isIgnoreFile).map((path): [string, string] => [folderOf(path), readRules(join(root, path))]),
  ];
  return rules.filter(([, text]) => text !== "");
}

/** Which of these paths the rules of that time ignored. A folder's must end in a slash. */
export async function ignoredAt(git: Git, checkpoint: Checkpoint, paths: string[]): Promise<Set<string>> {
  if (paths.length === 0) return new Set();
  const { default: ignore } = await import("ignore");
  const texts = new Map((await readExtras(git, checkpoint)).ignoreRules);
  const folders = [...new Set(paths.flatMap(foldersAbove))];
  const files = await readBlobs(
    git,
    folders.map((folder) => `${checkpoint.tree}:${folder}.gitignore`),
  );
  for (const [at, file] of files.entries()) if (file) texts.set(folders[at] as string, file.toString());
  const options = { ignorecase: false, allowRelativePaths: true };
  const rules = new Map([...texts].map(([folder, text]) => [folder, ignore(options).add(text)]));
  // The nearest file that has a rule for a path decides, and nothing in an ignored folder can be taken back.
  const isNamed = (path: string): boolean => {
    for (const folder of [...foldersAbove(path).reverse(), EVERYWHERE]) {
      const verdict = rules.get(folder)?.test(folder === EVERYWHERE ? path : path.slice(folder.length));
      if (verdict?.ignored || verdict?.unignored) return verdict.ignored;
    }
    return false;
  };
  return new Set(paths.filter((path) => [...foldersAbove(path).slice(1), path].some(isNamed)));
}

/** Which of these paths the rules ignore now. One that does not exist counts if a folder of that name would. */
export function ignoredNow(git: Git, paths: string[]): Promise<string[]> {
  // One path behind a link would make Git refuse the whole question.
  const input = joinFields(
    paths
      .filter((path) => !blockerAbove(git.root, path))
      .flatMap((path) => (statOf(git.root, path) ? `./${path}` : [`./${path}`, `./${path}/`])),
  );
  // `check-ignore` refuses `--literal-pathspecs`, and fails if nothing is ignored.
  return git.run(["check-ignore", "--no-index", "-z", "--stdin"], { input, asUser: true }).then(
    (output) => splitFields(output).map((path) => path.slice(2).replace(/\/$/, "")),
    () => [],
  );
}

function folderOf(ignoreFile: string): string {
  return ignoreFile.slice(0, -".gitignore".length);
}

function readRules(file: string): string {
  try {
    return `${readFileSync(file, "utf8")}\n`.replace(/^(#.*)?\r?\n/gm, "");
  } catch {
    return "";
  }
}
