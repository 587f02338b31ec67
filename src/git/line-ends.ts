// Git may store a file with other line ends than it has on disk. Where a checkout would not give the same bytes back,
// a checkpoint keeps them too.
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Checkpoint } from "../engine/code.ts";
import type { Config } from "./config.ts";
import { diffTrees, statOf } from "./entries.ts";
import { type Extras, readExtras } from "./extras.ts";
import type { Git } from "./git.ts";
import { bytesOf } from "./names.ts";
import { commonFolderOf } from "./repository.ts";

/** More than this are found by listing every file, since a command line is short on Windows. */
const MOST_NAMED = 100;
/** A file system's clock may be this coarse. */
const CLOCK_SLACK_MS = 2000;
const FILES_PER_TURN = 2000;

export function mayConvert(root: string, config: Config, paths: string[]): boolean {
  const own = [join(commonFolderOf(root) ?? root, "info", "attributes"), config.attributesFile];
  const asksForIt = (file: string): boolean =>
    statOf("", file)?.isFile() === true && /\s(text|eol|crlf)\b/.test(readFileSync(bytesOf(file), "utf8"));
  const attributes = [...own, ...paths.filter((path) => path.endsWith(".gitattributes"))];
  return config.autocrlf !== "false" || attributes.some((file) => asksForIt(resolve(root, file)));
}

/**
 * `git` has the checkpoint as its index. Only a run's first reads every file. Git sees no change in one whose line ends
 * alone were rewritten, so later ones go by the files' times.
 */
export async function verbatimFiles(
  git: Git,
  config: Config,
  { tree, paths, previous }: { tree: string; paths: string[]; previous?: Checkpoint },
): Promise<Extras["verbatim"]> {
  if (!previous?.began) return keepVerbatim(git, config);
  const [{ verbatim }, changed] = await Promise.all([readExtras(git, previous), diffTrees(git, previous.tree, tree)]);
  if (changed.some(({ path }) => path.endsWith(".gitattributes"))) return keepVerbatim(git, config);
  const written = new Set(changed.map(({ path }) => path));
  for (const [at, path] of paths.entries()) {
    if ((statOf(git.root, path)?.ctimeMs ?? 0) >= previous.began - CLOCK_SLACK_MS) written.add(path);
    if (at % FILES_PER_TURN === 0) await nextTurn();
  }
  const all = [...verbatim.filter(([path]) => !written.has(path)), ...(await keepVerbatim(git, config, [...written]))];
  return [...new Map(all)].sort(([one], [other]) => (one < other ? -1 : 1));
}

/** Looks at `paths`, or with none at every file. */
async function keepVerbatim(git: Git, config: Config, paths?: string[]): Promise<Extras["verbatim"]> {
  if (paths?.length === 0) return [];
  const named = paths && paths.length <= MOST_NAMED && paths.every((path) => path.isWellFormed()) ? paths : [];
  const irregular = (await git.fields(["ls-files", "--eol", "-z", "--", ...named])).flatMap((line) => {
    const [, stored = "", onDisk = "", attributes = "", path = ""] =
      /^i\/(\S*) +w\/(\S*) +attr\/([^\t]*)\t(.*)$/s.exec(line) ?? [];
    const isText = ["lf", "crlf", "mixed"].includes(onDisk);
    return isText && onDisk !== checkedOut(stored, attributes, config) ? path : [];
  });
  if (irregular.length === 0) return [];
  const input = bytesOf(irregular.map((path) => `"${path.replace(/["\\\n\r]/g, escaped)}"\n`).join(""));
  const blobs = (await git.text(["hash-object", "-w", "--no-filters", "--stdin-paths"], { input })).split("\n");
  return irregular.map((path, at) => [path, blobs[at] ?? ""]);
}

/** The line ends that Git gives a file on checking it out. */
function checkedOut(stored: string, attributes: string, { autocrlf, eol }: Config): string {
  const asksForCrlf = autocrlf === "true" || (autocrlf === "false" && attributes.startsWith("text") && eol === "crlf");
  const converts = attributes.includes("eol=") ? attributes.includes("eol=crlf") : asksForCrlf;
  return stored === "lf" && converts && !attributes.startsWith("-text") ? "crlf" : stored;
}

function escaped(character: string): string {
  return JSON.stringify(character).slice(1, -1);
}
