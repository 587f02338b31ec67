// Git may store a file with other line ends than it has on disk, or after a filter has stripped it. Where a checkout
// would not give the same bytes back, a checkpoint keeps them too.
import { readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Change, Checkpoint } from "../proof/chain.ts";
import type { Config } from "./config.ts";
import { entriesOnDisk, statOf } from "./disk.ts";
import { diffTrees, hashFiles } from "./entries.ts";
import { type Extras, readExtras } from "./extras.ts";
import type { Git } from "./git.ts";
import { bytesOf } from "./names.ts";
import { commonFolderOf } from "./repository.ts";

/** With more paths than this, Git is asked about every file, since a command line is short on Windows. */
const MOST_NAMED = 100;
const AS_THEY_ARE = ["-w", "--no-filters"];
/** LFS is left out: it always gives back the same bytes, and its files are too large to test. */
const FILTERED = /\s(filter=(?!lfs\b)|ident\b|working-tree-encoding=)/;
const LINE_ENDS = /\s(text|eol|crlf)\b/;

export interface Conversions {
  lineEnds: boolean;
  filters: boolean;
  lfs: boolean;
}

/** What Git may do to the files of this repository as it stores them. */
export function conversionsIn(root: string, config: Config, paths: string[]): Conversions {
  const own = [join(commonFolderOf(root) ?? root, "info", "attributes"), config.attributesFile];
  const attributes = [...own, ...paths.filter((path) => path.endsWith(".gitattributes"))]
    .map((file) => resolve(root, file))
    .flatMap((file) => (statOf("", file)?.isFile() ? readFileSync(bytesOf(file), "utf8") : []))
    .join("\n");
  const [lineEnds, filters] = [config.autocrlf !== "false" || LINE_ENDS.test(attributes), FILTERED.test(attributes)];
  return { lineEnds, filters, lfs: attributes.includes("filter=lfs") };
}

/** `git` has the checkpoint as its index. A run's first checkpoint reads every file, and a later one only the `rewritten` ones. */
export async function verbatimFiles(
  git: Git,
  config: Config & Conversions,
  { tree, paths, previous, rewritten }: { tree: string; paths: string[]; previous?: Checkpoint; rewritten?: string[] },
): Promise<Extras["verbatim"]> {
  if (!previous || !rewritten) return keepVerbatim(git, config, paths);
  const [{ verbatim }, changed] = await Promise.all([readExtras(git, previous), diffTrees(git, previous.tree, tree)]);
  if (changed.some(({ path }) => path.endsWith(".gitattributes"))) return keepVerbatim(git, config, paths);
  const written = new Set([...changed.map(({ path }) => path), ...rewritten]);
  // Only the checkpoint's own paths, since a file may have left it by becoming a secret.
  const fresh = await keepVerbatim(
    git,
    config,
    paths.filter((path) => written.has(path)),
  );
  const all = [...verbatim.filter(([path]) => !written.has(path)), ...fresh];
  return [...new Map(all)].sort(([one], [other]) => (one < other ? -1 : 1));
}

/** `git` has the checkpoint as its index. A file that the checkpoint before has kept is not read again. */
export async function largeFiles(git: Git, uncommitted: Change[], previous?: Checkpoint): Promise<Extras["large"]> {
  const files = uncommitted.filter(({ path, after }) => after && statOf(git.root, path)?.isFile());
  const filters = await git.fields(
    ["check-attr", "-z", "--stdin", "filter"],
    files.map(({ path }) => path),
  );
  const inLfs = files.flatMap(({ path, after }, at) =>
    after && filters[3 * at + 2] === "lfs" ? { path, ...after } : [],
  );
  const kept = new Map((await readExtras(git, previous)).large);
  const fresh = inLfs.filter(({ id }) => !kept.has(id));
  const blobs = await hashFiles(
    git,
    fresh.map(({ path }) => path),
    AS_THEY_ARE,
  );
  for (const [at, { id }] of fresh.entries()) kept.set(id, blobs[at] ?? "");
  return inLfs.map(({ id }) => [id, kept.get(id) ?? ""]);
}

async function keepVerbatim(git: Git, config: Config & Conversions, paths: string[]): Promise<Extras["verbatim"]> {
  if (paths.length === 0) return [];
  const irregular = [
    ...(config.lineEnds ? await withOddLineEnds(git, config, paths) : []),
    ...(config.filters ? await strippedByFilters(git, paths) : []),
  ];
  const blobs = await hashFiles(git, irregular, AS_THEY_ARE);
  return irregular.map((path, at) => [path, blobs[at] ?? ""]);
}

/** Only a checkout can tell what a filter gives back, so one is made beside the checkpoint's own index. */
async function strippedByFilters(git: Git, paths: string[]): Promise<string[]> {
  const fields = await git.fields(["check-attr", "-z", "--stdin", "filter", "ident", "working-tree-encoding"], paths);
  const isSet = (at: number): boolean => !/^(unspecified|unset|lfs)$/.test(fields[at + 2] ?? "");
  const filtered = [
    ...new Set(fields.filter((path, at) => at % 3 === 0 && isSet(at) && statOf(git.root, path)?.isFile())),
  ];
  if (filtered.length === 0) return [];
  const folder = join(dirname(git.env.GIT_INDEX_FILE ?? ""), "checkout");
  // A file that fails to check out differs from the one on disk, so its bytes are kept.
  await git.fields(["checkout-index", `--prefix=${folder}/`, "-z", "--stdin"], filtered).catch(() => {});
  const [onDisk, givenBack] = [await entriesOnDisk(git.root, filtered), await entriesOnDisk(folder, filtered)];
  return filtered.filter((path) => onDisk.get(path)?.id !== givenBack.get(path)?.id);
}

async function withOddLineEnds(git: Git, config: Config, paths: string[]): Promise<string[]> {
  const named = paths.length <= MOST_NAMED && paths.every((path) => path.isWellFormed()) ? paths : [];
  return (await git.fields(["ls-files", "--eol", "-z", "--", ...named])).flatMap((line) => {
    const [, stored = "", onDisk = "", attributes = "", path = ""] =
      /^i\/(\S*) +w\/(\S*) +attr\/([^\t]*)\t(.*)$/s.exec(line) ?? [];
    const isText = ["lf", "crlf", "mixed"].includes(onDisk);
    return isText && onDisk !== checkedOut(stored, attributes, config) ? path : [];
  });
}

/** The line ends that Git gives a file on checking it out. */
function checkedOut(stored: string, attributes: string, { autocrlf, eol }: Config): string {
  const asksForCrlf = autocrlf === "true" || (autocrlf === "false" && attributes.startsWith("text") && eol === "crlf");
  const converts = attributes.includes("eol=") ? attributes.includes("eol=crlf") : asksForCrlf;
  return stored === "lf" && converts && !attributes.startsWith("-text") ? "crlf" : stored;
}
