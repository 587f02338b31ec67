// A project's workflows and commands as one commit has them, whatever the checkout holds by now.
import { existsSync, realpathSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join, posix, sep } from "node:path";
import { BLOCK_TYPES } from "../../blocks/registry.ts";
import type { Check, Plan } from "../../engine/plan.ts";
import { listTree, MODE, readBlobs } from "../../git/entries.ts";
import type { Git } from "../../git/git.ts";
import type { CleanSetup, Suite } from "../../proof/suite.ts";
import { CommandFailed, messageOf } from "../../support/errors.ts";
import { isInside, relativeWithSlashes } from "../../support/paths.ts";
import { inTemporaryFolder } from "../../support/scratch.ts";
import { resolvePath, type Settings } from "../../support/settings.ts";
import { bindToProject } from "../../workflow/binding.ts";
import { giversFor, guessedTest } from "../../workflow/givers.ts";
import { Library } from "../../workflow/library.ts";
import { loadWorkflowFile } from "../../workflow/load.ts";
import { INSTALLED, LISTED_FOLDERS } from "../../workflow/presets/layout.ts";
import { UnboundName } from "../../workflow/problems.ts";
import { cleanSetupFor, suiteFor } from "../../workflow/suite.ts";
import type { Workflow } from "../../workflow/workflow.ts";
import { maskPlan, maskSuite } from "../masking.ts";

export type Named = { name: string } | { path: string };
export type Commands = Record<string, Pick<Check, "run" | "folder">>;

/** A folder and each one above it, nearest first. The top is the empty text. */
export function folderAndAbove(folder: string): string[] {
  return folder === "" || folder === "." ? [""] : [folder, ...folderAndAbove(posix.dirname(folder))];
}

export function loadNamed(named: Named, library: Library, settings: Settings): Promise<Workflow> {
  if ("name" in named) return library.find(named.name);
  return loadWorkflowFile(resolvePath(named.path, settings), BLOCK_TYPES).then((own) => library.withIncludes(own));
}

/** As a run in that folder would have stored it. */
export async function planFor(workflow: Workflow, cwd: string, settings: Settings): Promise<Plan> {
  return maskPlan((await bindToProject(workflow, settings, cwd)).plan, settings.secrets);
}

export interface Wanted {
  commit: string | undefined;
  /** The run's own. Workflows are also found in the `shelves`. All are from the top of the repository. */
  folder: string;
  shelves?: string[];
}

export class BaseProject {
  readonly #git: Git;
  readonly #commit: string | undefined;
  readonly #top: string;
  readonly #here: Settings;
  readonly #there: Settings;

  private constructor(git: Git, { commit, folder }: Wanted, top: string, settings: Settings) {
    [this.#git, this.#commit, this.#top] = [git, commit, top];
    [this.#here, this.#there] = [settings, { ...settings, cwd: join(top, folder) }];
  }

  static read<Value>(
    git: Git,
    wanted: Wanted,
    settings: Settings,
    use: (project: BaseProject) => Promise<Value>,
  ): Promise<Value> {
    return inTemporaryFolder(async (temporary) => {
      const top = realpathSync(temporary);
      await writeSettings(git, wanted, top);
      const project = new BaseProject(git, wanted, top, settings);
      return project.#told(use(project));
    });
  }

  /** A workflow that the commit has, or that Stepgate ships. A personal one of that name is not the team's. */
  planOfPolicy(name: string, shelf: string): Promise<Plan> {
    const settings = { ...this.#there, cwd: join(this.#top, shelf), home: join(this.#top, ".git"), templatePaths: [] };
    return this.#bound(new Library(settings, BLOCK_TYPES).find(name));
  }

  async has(name: string): Promise<boolean> {
    const { workflows, broken } = await new Library(this.#there, BLOCK_TYPES).catalogue();
    return workflows.has(name) || broken.has(name);
  }

  async plan(named: Named): Promise<Plan> {
    const own = "name" in named ? named : { path: await this.#fileFor(resolvePath(named.path, this.#here)) };
    return this.#bound(loadNamed(own, new Library(this.#there, BLOCK_TYPES), this.#there));
  }

  async commands(): Promise<Commands> {
    const { cwd, secrets } = this.#there;
    const entries = (await giversFor(cwd, this.#there))
      .toReversed()
      .flatMap(({ commands, folder }) =>
        Object.entries(commands).map(([name, run]) => [
          name,
          { run: secrets.toReferences(run), folder: relativeWithSlashes(cwd, folder) || undefined },
        ]),
      );
    return Object.fromEntries(entries);
  }

  guessedTest(): string | undefined {
    return guessedTest(this.#there);
  }

  /** Undefined if the project has no `test`. */
  suite(): Promise<Suite | undefined> {
    return this.neededSuite().catch((error) => (error instanceof UnboundName ? undefined : Promise.reject(error)));
  }

  async neededSuite(): Promise<Suite> {
    return maskSuite(await suiteFor(this.#there.cwd, this.#there, "The proof"), this.#there.secrets);
  }

  cleanSetup(): Promise<CleanSetup> {
    return cleanSetupFor(this.#there.cwd, this.#there);
  }

  #bound(loading: Promise<Workflow>): Promise<Plan> {
    return this.#told(loading.then((workflow) => planFor(workflow, this.#there.cwd, this.#there)));
  }

  /** An error names the commit's files, and not their copies. */
  #told<Value>(work: Promise<Value>): Promise<Value> {
    return work.catch((error) => {
      throw new CommandFailed(messageOf(error).replaceAll(`${this.#top}${sep}`, ""));
    });
  }

  async #fileFor(path: string): Promise<string> {
    if (!isInside(this.#git.root, path)) return path;
    const own = relativeWithSlashes(this.#git.root, path);
    const [file, [bytes]] = [join(this.#top, own), await readBlobs(this.#git, [`${this.#commit}:${own}`])];
    if (bytes && !existsSync(file)) await write(file, bytes);
    return file;
  }
}

/** Writes out what a guess of the project reads: the files in the run's folder and above it, and the names in some subfolders. */
async function writeSettings(git: Git, { commit, folder, shelves = [] }: Wanted, top: string): Promise<void> {
  const above = new Set([folder, ...shelves].flatMap(folderAndAbove));
  const paths: string[] = [];
  const [folders, listed] = [new Set([folder, ...shelves]), new Set<string>()];
  for (const [path, { mode }] of commit ? await listTree(git, commit) : []) {
    const [, parent = ""] = /^(?:(.*)\/)?\.workflows\//.exec(path) ?? /^(.*)\//.exec(path) ?? [];
    if (mode !== MODE.submodule && above.has(parent)) paths.push(path);
    else
      for (const each of folderAndAbove(posix.dirname(path)).filter((each) => each && above.has(parentOf(each)))) {
        folders.add(each);
        if (each === parent && LISTED_FOLDERS.includes(posix.basename(each))) listed.add(path);
      }
  }
  const names = paths.map((path) => `${commit}:${path}`);
  for (const [at, bytes] of (await readBlobs(git, names, ["--follow-symlinks"])).entries())
    if (bytes) await write(join(top, paths[at] as string), bytes);
  for (const path of folders) await mkdir(join(top, path), { recursive: true });
  for (const path of listed) if (!folders.has(path)) await write(join(top, path));
  for (const path of [...above].flatMap((each) => INSTALLED.map((program) => join(each, program))))
    if (existsSync(join(git.root, path))) await write(join(top, path));
  // It marks the top of the project.
  await write(join(top, ".git", "HEAD"));
}

function parentOf(path: string): string {
  return path.slice(0, Math.max(path.lastIndexOf("/"), 0));
}

async function write(file: string, bytes: Buffer | string = ""): Promise<void> {
  await mkdir(dirname(file), { recursive: true });
  await writeFile(file, bytes);
}
