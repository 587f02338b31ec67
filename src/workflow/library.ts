import { statSync } from "node:fs";
import { basename, join } from "node:path";
import { glob } from "tinyglobby";
import { didYouMean, listNames, quote } from "../base/text.ts";
import { messageOf } from "../support/errors.ts";
import { packagePath } from "../support/package.ts";
import type { Settings } from "../support/settings.ts";
import { withIncludes } from "./includes.ts";
import { loadWorkflowFile, readDocument } from "./load.ts";
import { foldersUp, isHome } from "./project-folders.ts";
import type { Workflow } from "./workflow.ts";

export interface BrokenFile extends Pick<Workflow, "shelf"> {
  file: string;
  reason: string;
}

export interface Catalogue {
  workflows: Map<string, Workflow>;
  /** By the name that each would most likely have had. */
  broken: Map<string, BrokenFile>;
  brokenFiles: BrokenFile[];
}

interface Entry {
  stamp: string;
  name: string;
  loaded: Workflow | BrokenFile;
}

export class UnknownWorkflow extends Error {}

/** A folder of named workflows. */
interface Place extends Pick<Workflow, "shelf" | "folder"> {
  path: string;
}

/** The named workflows. The folders are looked at on each use, and a file is parsed again only when it has changed. */
export class Library {
  readonly #settings: Settings;
  readonly #blockTypes: readonly string[];
  #entries = new Map<string, Entry>();

  constructor(settings: Settings, blockTypes: readonly string[]) {
    this.#settings = settings;
    this.#blockTypes = blockTypes;
  }

  async find(name: string): Promise<Workflow> {
    const found = lookUp(await this.catalogue(), name);
    if (typeof found === "string") throw new UnknownWorkflow(found);
    return found;
  }

  /** For a workflow that was given as a file or as text. */
  async withIncludes(workflow: Workflow): Promise<Workflow> {
    if (!workflow.includes?.size) return workflow;
    const catalogue = await this.catalogue();
    return withIncludes(workflow, (name) => lookUp(catalogue, name));
  }

  async catalogue(): Promise<Catalogue> {
    const entries = new Map<string, Entry>();
    const catalogue: Catalogue = { workflows: new Map(), broken: new Map(), brokenFiles: [] };
    for (const { file, shelf, folder } of await this.#files()) {
      const entry = await this.#entry(file);
      entries.set(file, entry);
      enter(catalogue, entry.name, { ...entry.loaded, shelf, ...("plan" in entry.loaded && { folder }) });
    }
    this.#entries = entries;
    for (const name of [...catalogue.workflows.keys()]) putIncludesIn(catalogue, name, []);
    return catalogue;
  }

  /** A workflow in a later folder replaces one of the same name in an earlier folder. */
  #places(): Place[] {
    const { home, cwd, templatePaths } = this.#settings;
    const projects = foldersUp(cwd, home).filter((folder) => !isHome(folder, home));
    return [
      { shelf: "shipped", path: packagePath("examples") },
      { shelf: "personal", path: join(home, ".workflows", "templates") },
      ...projects.reverse().map(
        (folder): Place => ({
          shelf: "project",
          path: join(folder, ".workflows"),
          folder: folder === cwd ? undefined : folder,
        }),
      ),
      ...templatePaths.map((path): Place => ({ shelf: "template path", path })),
    ];
  }

  async #files(): Promise<(Place & { file: string })[]> {
    // Our own settings files may lie among workflows.
    const options = {
      absolute: true,
      caseSensitiveMatch: false,
      ignore: ["**/node_modules", "llm-config.yml", "memory-scopes.yml"],
    };
    const found = this.#places().map(async (place) =>
      (await glob("**/*.{yaml,yml}", { ...options, cwd: place.path })).sort().map((file) => ({ ...place, file })),
    );
    return (await Promise.all(found)).flat();
  }

  async #entry(file: string): Promise<Entry> {
    const stats = statSync(file, { throwIfNoEntry: false });
    const stamp = `${stats?.size}/${stats?.ctimeMs}`;
    const known = this.#entries.get(file);
    if (known?.stamp === stamp) return known;
    try {
      const loaded = await loadWorkflowFile(file, this.#blockTypes);
      return { stamp, name: loaded.plan.name, loaded };
    } catch (error) {
      const text = await readDocument(file).catch(() => "");
      const name = /^name:[ \t]*["']?([^"'#\r\n]*[^"'#\s])/m.exec(text)?.[1] ?? basename(file).replace(/\.ya?ml$/i, "");
      return { stamp, name, loaded: { file, reason: messageOf(error) } };
    }
  }
}

/** The workflow, or why there is none. */
function lookUp({ workflows, broken }: Catalogue, name: string): Workflow | string {
  const [fault, workflow] = [broken.get(name), workflows.get(name)];
  if (fault) return `The workflow ${quote(name)} was not found, because ${fault.file} does not load:\n${fault.reason}`;
  if (workflow) return workflow;
  const names = [...workflows.keys()].sort();
  return `The workflow ${quote(name)} was not found.${didYouMean(name, names)} There are ${listNames(names)}.`;
}

/** A broken file hides what it would have replaced, so that nobody runs the other one by mistake. */
function enter({ workflows, broken, brokenFiles }: Catalogue, name: string, loaded: Workflow | BrokenFile): void {
  workflows.delete(name);
  broken.delete(name);
  if ("plan" in loaded) workflows.set(name, loaded);
  else {
    broken.set(name, loaded);
    brokenFiles.push(loaded);
  }
}

/** `includers` are the workflows that wait for this one. */
function putIncludesIn(catalogue: Catalogue, name: string, includers: string[]): void {
  const workflow = catalogue.workflows.get(name);
  if (!workflow?.includes?.size) return;
  const chain = [...includers, name];
  const find = (included: string): Workflow | string => {
    if (chain.includes(included))
      return `These includes go round in a cycle: ${[...chain.slice(chain.indexOf(included)), included].map(quote).join(", ")}.`;
    putIncludesIn(catalogue, included, chain);
    return lookUp(catalogue, included);
  };
  try {
    catalogue.workflows.set(name, withIncludes(workflow, find));
  } catch (error) {
    enter(catalogue, name, { file: workflow.file ?? name, reason: messageOf(error), shelf: workflow.shelf });
  }
}

export function notAChild(name: string): string {
  return `${quote(name)} is a step workflow, which only start_workflow can start. In a step workflow, write include: ${name} instead.`;
}
