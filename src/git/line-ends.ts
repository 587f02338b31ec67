// Git may store a file with other line ends than it has on disk. Where a checkout would not give the same bytes back,
// a checkpoint keeps them too.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Config } from "./config.ts";
import type { Extras } from "./extras.ts";
import type { Git } from "./git.ts";
import { bytesOf } from "./names.ts";
import { commonFolderOf } from "./repository.ts";

/** More than this are found by listing every file, since a command line is short on Windows. */
const MOST_NAMED = 100;

export function mayConvert(root: string, config: Config, paths: string[]): boolean {
  const ownAttributes = join(commonFolderOf(root) ?? root, "info", "attributes");
  const hasAttributes = [ownAttributes, config.attributesFile].some((file) => existsSync(file));
  return config.autocrlf !== "false" || hasAttributes || paths.some((path) => path.endsWith(".gitattributes"));
}

/** Looks at `paths`, or with none at every file. `git` has the checkpoint as its index. */
export async function keepVerbatim(git: Git, config: Config, paths?: string[]): Promise<Extras["verbatim"]> {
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
