// What a proof is held to besides the run's own word: a named workflow, as this project has it or as the base does.
import { existsSync, realpathSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join, posix } from "node:path";
import { BLOCK_TYPES } from "../../blocks/registry.ts";
import { listTree, MODE, readBlobs } from "../../git/entries.ts";
import type { Git } from "../../git/git.ts";
import type { Gap } from "../../proof/gaps.ts";
import type { Testimony } from "../../proof/testimony.ts";
import { messageOf } from "../../support/errors.ts";
import { isInside, relativeWithSlashes } from "../../support/paths.ts";
import { inTemporaryFolder } from "../../support/scratch.ts";
import { resolvePath, type Settings } from "../../support/settings.ts";
import { bindToProject } from "../../workflow/binding.ts";
import { Library } from "../../workflow/library.ts";
import { loadWorkflowFile } from "../../workflow/load.ts";
import { suiteFor } from "../../workflow/suite.ts";
import type { Workflow } from "../../workflow/workflow.ts";
import { maskPlan } from "../masking.ts";
import { demandsOf } from "./demands.ts";
import { setupOf } from "./own-evidence.ts";
import type { Requirement } from "./prove.ts";

export type Named = { name: string } | { path: string };

export async function requiredHere(workflow: Workflow, cwd: string, settings: Settings): Promise<Requirement> {
  return { plan: maskPlan((await bindToProject(workflow, settings, cwd)).plan, settings.secrets) };
}

/**
 * A file from elsewhere, and the change itself, must not choose what is run. So the workflow and the project's commands
 * are the base's. If it has no workflow of the run's name, and none is asked for, the project's tests stand in.
 */
export function requiredByBase(
  git: Git,
  base: string | undefined,
  { testimony, asked }: { testimony: Testimony; asked?: Named },
  settings: Settings,
): Promise<Requirement | Gap> {
  return inTemporaryFolder(async (folder) => {
    const top = realpathSync(folder);
    const cwd = join(top, testimony.folder);
    await mkdir(cwd, { recursive: true });
    if (base) await writeSettings(git, base, testimony.folder, top);
    const there = { ...settings, cwd };
    const library = new Library(there, BLOCK_TYPES);
    const find = async (named: Named): Promise<Workflow> => {
      if ("name" in named) return library.find(named.name);
      const path = resolvePath(named.path, settings);
      const file = isInside(git.root, path)
        ? await writeFromBase(git, base, relativeWithSlashes(git.root, path), top)
        : path;
      return library.withIncludes(await loadWorkflowFile(file, BLOCK_TYPES));
    };
    try {
      if (!asked && !(await library.catalogue()).workflows.has(testimony.workflow))
        return { demands: { checks: [], tests: "green" }, setup: await suiteFor(cwd, there, "The proof") };
      const { plan } = (await requiredHere(
        await find(asked ?? { name: testimony.workflow }),
        cwd,
        there,
      )) as Required<Requirement>;
      return { plan, demands: demandsOf(plan, testimony), setup: await setupOf(plan.suite, cwd, there) };
    } catch (error) {
      const workflow = asked ? Object.values(asked).join() : testimony.workflow;
      return { kind: "noWorkflow", workflow, cause: messageOf(error).replaceAll(`${top}/`, "") };
    }
  });
}

/** The files that say what kind of project it is lie in the run's folder and those above it. Folders tell too. */
async function writeSettings(git: Git, base: string, folder: string, top: string): Promise<void> {
  const isAbove = (path: string): boolean => path === "." || `${folder}/`.startsWith(`${path}/`);
  const wanted: [string, string][] = [];
  const folders = new Set<string>();
  for (const [path, { mode, id }] of await listTree(git, base)) {
    const [, shelf] = /^(?:(.*)\/)?\.workflows\//.exec(path)?.map((part) => part ?? ".") ?? [];
    const isFile = mode === MODE.file || mode === MODE.executable;
    if (isFile && isAbove(shelf ?? posix.dirname(path))) wanted.push([path, id]);
    else if (path.startsWith(posix.join(folder, "src/"))) folders.add(posix.join(folder, "src"));
  }
  const blobs = await readBlobs(
    git,
    wanted.map(([, id]) => id),
  );
  for (const [at, [path]] of wanted.entries()) await write(join(top, path), blobs[at]);
  for (const path of folders) await mkdir(join(top, path), { recursive: true });
  // It marks the top of the project.
  await write(join(top, ".git", "HEAD"));
}

async function writeFromBase(git: Git, base: string | undefined, path: string, top: string): Promise<string> {
  const [file, [bytes]] = [join(top, path), await readBlobs(git, [`${base}:${path}`])];
  if (bytes && !existsSync(file)) await write(file, bytes);
  return file;
}

async function write(file: string, bytes: Buffer | string = ""): Promise<void> {
  await mkdir(dirname(file), { recursive: true });
  await writeFile(file, bytes);
}
