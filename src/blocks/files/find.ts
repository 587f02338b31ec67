import { readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { hasCode } from "../../support/errors.ts";
import { withoutBom } from "./encoding.ts";

const NOISE_FOLDER =
  /(^|\/)(\.git|\.svn|\.hg|\.CVS|node_modules|bower_components|vendor|\.?venv|env|__pycache__|[^/]*\.egg-info|build|dist)\//;
const NOISE_FILE = /(^|\/)\.DS_Store$|\.(pyc|pyo|log|tmp|swp|so|dll|exe|jar|class|zip|tar\.gz|rar)$/;

interface Search {
  patterns: string[];
  exclude_patterns: string[];
  respect_gitignore: boolean;
}

/** The sorted paths, relative to `base`, that pass every filter, and how many matched before filtering. */
export async function findFiles(
  base: string,
  search: Search,
  signal: AbortSignal,
): Promise<{ paths: string[]; matched: number }> {
  const folder = await stat(base).catch(() => undefined);
  if (!folder?.isDirectory()) throw new Error(`base_path ${base} is not a folder.`);
  const { glob } = await import("tinyglobby");
  // Parentheses would be read as a group, and are common in the names of folders.
  const patterns = search.patterns.map((pattern) => pattern.replace(/(?<!\\)[()]/g, "\\$&"));
  const options = { cwd: base, dot: true, expandDirectories: false, followSymbolicLinks: false, signal };
  const matches = await glob(patterns, options);
  signal.throwIfAborted();

  const filters = [NOISE_FOLDER, NOISE_FILE, ...search.exclude_patterns.map(wildcard)];
  const ignored = search.respect_gitignore ? await gitignore(base) : undefined;
  const paths = matches.filter((path) => !filters.some((filter) => filter.test(path)) && !ignored?.(path));
  // Compared folder by folder, so that a/b comes before a-b.
  const keys = paths.map((path) => path.replaceAll("/", "\0")).sort();
  return { paths: keys.map((key) => key.replaceAll("\0", "/")), matched: matches.length };
}

async function gitignore(base: string): Promise<(path: string) => boolean> {
  const text = await readFile(join(base, ".gitignore"), "utf8").catch((error: unknown) => {
    if (hasCode(error, "ENOENT", "EISDIR")) return "";
    throw error;
  });
  const { default: ignore } = await import("ignore");
  const rules = ignore({ ignorecase: false }).add(withoutBom(text));
  return (path) => ignore.isPathValid(path) && rules.ignores(path);
}

/** A pattern in which `*` also crosses slashes. One that starts with `**` and a slash matches at the top too. */
function wildcard(pattern: string): RegExp {
  const pieces = [""];
  for (const [token] of pattern.replace(/^\*\*\//, "").matchAll(/\*+|\[!?\]?[^\]]*\]|./gs)) {
    pieces.push(token.startsWith("*") ? "" : pieces.pop() + wildcardCharacter(token));
  }
  const [first, ...rest] = pieces;
  // Each piece between stars matches at its first fit, with no backtracking, so many stars stay cheap.
  const after = rest.map((piece, at) =>
    at === rest.length - 1 ? `.*${piece}` : `(?=(?<p${at}>.*?${piece}))\\k<p${at}>`,
  );
  return new RegExp(`${pattern.startsWith("**/") ? "(?:^|/)" : "^"}${first}${after.join("")}$`, "s");
}

function wildcardCharacter(token: string): string {
  if (token === "?") return ".";
  if (token.length === 1) return token.replace(/[^\w]/, "\\$&");
  const members = token.slice(1, -1).replace(/[\\\]^]/g, "\\$&");
  return `[${members.replace(/^!/, "^")}]`;
}
