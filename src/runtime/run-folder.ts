import { execFile } from "node:child_process";
import { realpath, stat } from "node:fs/promises";
import { promisify } from "node:util";
import { quote } from "../base/text.ts";
import { type Refusal, refuse } from "../engine/refusal.ts";
import { isInside } from "../support/paths.ts";
import { resolvePath, type Settings } from "../support/settings.ts";

/**
 * Where a run's checks will run. An agent that could name any folder could point a trusted `npm test` at one where it
 * passes, so it is the server's own, one below it, or another worktree of the same repository; or one of `roots`.
 */
export async function resolveRunFolder(
  given: string | undefined,
  settings: Settings,
  roots?: string[],
): Promise<string | Refusal> {
  if (!given) return settings.cwd;
  const path = resolvePath(given, settings);
  if (!(await stat(path).catch(() => undefined))?.isDirectory())
    return refuse("invalid_arguments", `cwd ${quote(given)} is not a folder.`);
  if (await liesUnder(roots ?? [settings.cwd], path)) return realpath(path);
  if (!roots && (await liesUnder(await otherWorktrees(settings.cwd), path))) return realpath(path);
  const allowed = roots ? roots.join(" or ") : `${settings.cwd} or another worktree of its repository`;
  return refuse(
    "invalid_arguments",
    `cwd ${quote(given)} must lie in ${allowed}. Leave it out to use ${settings.cwd}.`,
  );
}

/** Links are followed on both sides. A path that does not exist lies nowhere. */
export async function liesUnder(folders: string[], path: string): Promise<boolean> {
  const [real, ...realFolders] = await Promise.all(
    [path, ...folders].map((each) => realpath(each).catch(() => undefined)),
  );
  return realFolders.some((folder) => folder && real && isInside(folder, real));
}

async function otherWorktrees(cwd: string): Promise<string[]> {
  const git = async (...args: string[]): Promise<string> => (await promisify(execFile)("git", args, { cwd })).stdout;
  try {
    const [list, own] = await Promise.all([
      git("worktree", "list", "--porcelain"),
      git("rev-parse", "--show-toplevel"),
    ]);
    return [...list.matchAll(/^worktree (.+)$/gm)].flatMap(([, path]) => (path && path !== own.trim() ? path : []));
  } catch {
    return []; // Not a repository, or no git.
  }
}
