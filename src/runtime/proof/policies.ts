// The policies that a change falls under. Each file has that of the nearest stepgate.yaml above it that gives one.
import { posix } from "node:path";
import { pathsBetween, readBlobs } from "../../git/entries.ts";
import type { Git } from "../../git/git.ts";
import type { Gap } from "../../proof/gaps.ts";
import { messageOf } from "../../support/errors.ts";
import { exemptionOf } from "../../workflow/exempt.ts";
import { type Policy, PROJECT_FILE, parseProjectFile } from "../../workflow/project-file.ts";
import { folderAndAbove } from "./base-project.ts";

export interface FolderPolicy extends Policy {
  /** From the top of the repository. */
  folder: string;
}

export interface Rules {
  /** Those that cover a changed file. One that exempts all of its changed files is given without its `workflows`. */
  policies: FolderPolicy[];
  /** The files that it changes, if there are some and all of them are exempt. */
  exempt?: string[];
  /** The files that a policy has, and does not exempt. */
  guarded: string[];
  /** One for each stepgate.yaml that does not load, since it may hold a policy. */
  gaps: Gap[];
}

export const NO_RULES: Rules = { policies: [], guarded: [], gaps: [] };

/** `ruling` is the commit whose files are read. A rename counts under both of its names. */
export async function rulesOver(git: Git, ruling: string, from: string, to: string): Promise<Rules> {
  const paths = [...(await pathsBetween(git, from, to))];
  const folders = [...new Set(["", ...paths.flatMap((path) => folderAndAbove(posix.dirname(path)))])];
  const written = await projectFilesIn(git, ruling, folders);
  const [found, gaps] = [new Map<string, FolderPolicy>(), [] as Gap[]];
  for (const [folder, bytes] of written) {
    try {
      const { proof } = parseProjectFile(new TextDecoder("utf-8", { fatal: true }).decode(bytes));
      if (proof) found.set(folder, { ...proof, folder });
    } catch (error) {
      gaps.push({ kind: "noPolicy", file: posix.join(folder, PROJECT_FILE), cause: messageOf(error) });
    }
  }
  if (found.size === 0 || gaps.length > 0) return { ...NO_RULES, gaps };

  // A policy that is a link can be edited under another name.
  const [before, after] = await Promise.all([from, to].map((commit) => projectFilesIn(git, commit, [...found.keys()])));
  const isEdited = (folder: string): boolean => String(before?.get(folder)) !== String(after?.get(folder));
  const exemptions = new Map([...found].map(([folder, { exempt }]) => [folder, exemptionOf(exempt, folder)]));
  const ownerOf = (path: string): string | undefined =>
    folderAndAbove(posix.dirname(path)).find((each) => found.has(each));
  const unexempt = paths.filter((path) => {
    const folder = ownerOf(path);
    return folder === undefined || isEdited(folder) || !exemptions.get(folder)?.(path);
  });
  const [touched, needRuns] = [new Set(paths.length > 0 ? paths.map(ownerOf) : [""]), new Set(unexempt.map(ownerOf))];
  const guarded = unexempt.filter((path) => ownerOf(path) !== undefined);
  const isExempt = paths.length > 0 && unexempt.length === 0;
  const policies = [...found.values()]
    .filter(({ folder }) => touched.has(folder))
    .map((policy) =>
      needRuns.size === 0 || needRuns.has(policy.folder) ? policy : { ...policy, workflows: undefined },
    );
  return { policies, exempt: isExempt ? paths : undefined, guarded, gaps };
}

async function projectFilesIn(git: Git, commit: string, folders: string[]): Promise<Map<string, Buffer>> {
  const names = folders.map((folder) => `${commit}:${posix.join(folder, PROJECT_FILE)}`);
  const blobs = await readBlobs(git, names, ["--follow-symlinks"]);
  return new Map(blobs.flatMap((bytes, at) => (bytes ? [[folders[at] as string, bytes]] : [])));
}
