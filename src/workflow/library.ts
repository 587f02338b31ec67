import { statSync } from "node:fs";
import { basename, join } from "node:path";
import { glob } from "tinyglobby";
import { didYouMean, listNames, quote } from "../base/text.ts";
import { messageOf } from "../support/errors.ts";
import { packagePath } from "../support/package.ts";
import type { Settings } from "../support/settings.ts";
import { loadWorkflowFile, readDocument } from "./load.ts";
import type { Workflow } from "./workflow.ts";

export interface BrokenFile {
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

/** The named workflows. The folders are looked at on each use, and a file is parsed again only when it has changed. */
export class Library {
  readonly #folders: string[];
  readonly #blockTypes: readonly string[];
  #entries = new Map<string, Entry>();

  constructor({ home, cwd, templatePaths }: Settings, blockTypes: readonly string[]) {
    // Later ones win.
    this.#folders = [
      packagePath("examples"),
      join(home, ".workflows", "templates"),
      join(cwd, ".workflows"),
      ...templatePaths,
    ];
    this.#blockTypes = blockTypes;
  }

  async find(name: string): Promise<Workflow> {
    const { workflows, broken } = await this.catalogue();
    const fault = broken.get(name);
    if (fault)
      throw new UnknownWorkflow(
        `The workflow ${quote(name)} was not found, because ${fault.file} does not load:\n${fault.reason}`,
      );
    const workflow = workflows.get(name);
    if (workflow) return workflow;
    const names = [...workflows.keys()].sort();
    throw new UnknownWorkflow(
      `The workflow ${quote(name)} was not found.${didYouMean(name, names)} There are ${listNames(names)}.`,
    );
  }

  async catalogue(): Promise<Catalogue> {
    const entries = new Map<string, Entry>();
    const catalogue: Catalogue = { workflows: new Map(), broken: new Map(), brokenFiles: [] };
    for (const file of await this.#files()) {
      const entry = await this.#entry(file);
      const { name, loaded } = entry;
      entries.set(file, entry);
      // A broken file hides what it would have replaced, so that nobody runs the other one by mistake.
      catalogue.workflows.delete(name);
      catalogue.broken.delete(name);
      if ("plan" in loaded) catalogue.workflows.set(name, loaded);
      else {
        catalogue.broken.set(name, loaded);
        catalogue.brokenFiles.push(loaded);
      }
    }
    this.#entries = entries;
    return catalogue;
  }

  async #files(): Promise<string[]> {
    // In the home folder, .workflows also holds our own settings files.
    const options = {
      absolute: true,
      caseSensitiveMatch: false,
      ignore: ["**/node_modules", "llm-config.yml", "memory-scopes.yml"],
    };
    const found = await Promise.all(this.#folders.map((cwd) => glob("**/*.{yaml,yml}", { ...options, cwd })));
    return found.flatMap((files) => files.sort());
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
