import { existsSync, realpathSync } from "node:fs";
import { realpath, stat } from "node:fs/promises";
import { join, relative } from "node:path";
import { quote } from "../base/text.ts";
import type { Repository } from "../engine/code.ts";
import type { ReportStep } from "../engine/commands.ts";
import { type Refusal, refuse } from "../engine/refusal.ts";
import type { Run } from "../engine/run.ts";
import { Git } from "../git/git.ts";
import { findWorktree, isSameRepository, usersFolderOf } from "../git/repository.ts";
import { isInside } from "../support/paths.ts";
import { resolvePath, type Settings } from "../support/settings.ts";
import { projectTop } from "../workflow/project-folders.ts";

/**
 * The folder where a run's checks will run. It must lie in the server's repository, or under `roots`. Otherwise an
 * agent could point a trusted `npm test` at a folder where it passes.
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
  if (await liesUnder(roots ?? [projectTop(settings.cwd, settings.home) ?? settings.cwd], path)) return realpath(path);
  if (!roots && counterpartOf(settings.cwd, path)) return realpath(path);
  const allowed = roots ? roots.join(" or ") : `${settings.cwd} or elsewhere in its repository`;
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

/** The repository in which a run in this folder takes checkpoints. */
export async function repositoryAt(cwd: string, { home, env }: Settings): Promise<Repository | undefined> {
  const worktree = projectTop(cwd, home);
  const gitFolder = worktree && usersFolderOf(worktree);
  if (!worktree || !gitFolder) return undefined;
  if (cwd === worktree) return { worktree, gitFolder };
  const { ignoredNow } = await import("../git/ignore-rules.ts");
  const isIgnored = (await ignoredNow(new Git(worktree, env), [relative(worktree, cwd)])).length > 0;
  return isIgnored ? undefined : { worktree, gitFolder };
}

/** The same folder in the worktree that `place` lies in, if that is another worktree of its repository. */
export function counterpartOf(folder: string, place: string | undefined): string | undefined {
  const [own, other] = [findWorktree(folder), place && existsSync(place) && findWorktree(realpathSync(place))];
  return own && other && own !== other && isSameRepository(own, other) ? join(other, relative(own, folder)) : undefined;
}

/** The move that a report's `cwd` asks for. Only the worktree changes: the run keeps its path within the repository. */
export async function resolveMove(
  { cwd, repository }: Run,
  given: string,
  settings: Settings,
  roots?: string[],
): Promise<Pick<ReportStep, "moveTo"> | Refusal> {
  const place = await realpath(resolvePath(given, settings)).catch(() => undefined);
  if (!place) return refuse("invalid_arguments", `cwd ${quote(given)} is not a folder.`);
  const worktree = findWorktree(place);
  if (place === cwd || (worktree && worktree === (repository?.worktree ?? findWorktree(cwd)))) return {};
  // The run's own worktree may have been removed by now.
  const isKin = worktree && repository && usersFolderOf(worktree) === repository.gitFolder;
  const moved = isKin ? join(worktree, relative(repository.worktree, cwd)) : counterpartOf(cwd, place);
  if (!worktree || !moved || (roots && !(await liesUnder(roots, moved))))
    return refuse("invalid_arguments", `cwd ${quote(given)} is not another worktree of the repository of ${cwd}.`);
  return { moveTo: { cwd: moved, repository: repository && { ...repository, worktree } } };
}
