// Tells what has become of a folder since it was sealed. Whatever is done to a file or a folder moves its change time, which
// no program can set back. Git would miss too much here: empty folders, permissions, pipes, and anything named `.git`.
import { execFile } from "node:child_process";
import { chmodSync, type Dirent, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { statOf } from "../git/disk.ts";
import { foldersAbove, nameOf, onDisk, splitFields } from "../git/names.ts";

const FOLDERS_PER_TURN = 100;
const LONGEST_TICK_MS = 3000;

/** Each path stands for all that is under it. */
export interface Differences {
  added: string[];
  /** Changed, replaced or removed. */
  damaged: string[];
}

interface Folder {
  /** Its inode and mode. Times alone would miss a folder that was swapped for another, whose files are old. */
  identity: string;
  names: string[];
}

export class Inventory {
  readonly #top: string;
  readonly #file: string;
  /** By path, with "" for the top. They are read only if something has changed. */
  #loaded: Map<string, Folder> | undefined;

  constructor(top: string, records: string) {
    this.#top = top;
    this.#file = join(records, "inventory.json");
  }

  get #folders(): Map<string, Folder> {
    this.#loaded ??= new Map(statOf("", this.#file) ? JSON.parse(readFileSync(this.#file, "utf8")) : []);
    return this.#loaded;
  }

  /** Takes these paths as they now are, with all that is under them and the folders above them. */
  async note(paths: string[]): Promise<void> {
    const noted = new Set(paths);
    for (const path of this.#folders.keys()) if (isUnder(noted, path)) this.#folders.delete(path);
    const above = new Set(paths.flatMap(parentsOf));
    const queue = [...above, ...paths];
    for (const [at, path] of queue.entries()) {
      const identity = this.#identityOf(path);
      const entries = identity ? entriesIn(this.#top, path) : [];
      if (identity) this.#folders.set(path, { identity, names: entries.map(({ name }) => name) });
      else this.#folders.delete(path);
      if (at >= above.size) for (const { name, isFolder } of entries) if (isFolder) queue.push(below(path, name));
      if (at % FOLDERS_PER_TURN === 0) await nextTurn();
    }
  }

  /** Returns once the file system's clock has moved on, so that any later change has a later time. */
  async seal(): Promise<void> {
    writeFileSync(this.#file, JSON.stringify([...this.#folders]));
    for (let waited = 0; waited < LONGEST_TICK_MS && !this.#isPast(); waited++) await sleep(1);
  }

  async differences(): Promise<Differences> {
    if (!this.#isPast()) return { added: [], damaged: [""] }; // The clock was set back.
    const [added, damaged] = [new Set<string>(), new Set<string>()];
    // Sorted, a folder comes before what is in it.
    for (const path of (await this.#touched()).sort()) {
      if (isUnder(added, path) || isUnder(damaged, path)) continue;
      const folder = this.#folders.get(path);
      if (!folder || folder.identity !== this.#identityOf(path)) damaged.add(path);
      else {
        const [then, now] = [new Set(folder.names), new Set(readableNamesIn(this.#top, path))];
        for (const name of now) if (!then.has(name)) added.add(below(path, name));
        for (const name of then) if (!now.has(name)) damaged.add(below(path, name));
      }
    }
    return { added: [...added], damaged: [...damaged] };
  }

  /** The files and links that were at a path or under it. An empty folder counts as one. */
  filesAt(path: string): string[] {
    const names = this.#folders.get(path)?.names ?? [];
    return names.length > 0 ? names.flatMap((name) => this.filesAt(below(path, name))) : [path];
  }

  #identityOf(path: string): string | undefined {
    const stats = statOf(this.#top, path);
    return stats?.isDirectory() ? `${stats.ino} ${stats.mode}` : undefined;
  }

  #isPast(): boolean {
    writeFileSync(`${this.#file}.now`, "now");
    return statSync(`${this.#file}.now`).mtimeMs > statSync(this.#file).mtimeMs;
  }

  /** The system's `find` is several times as fast, where there is one that can do it. */
  async #touched(): Promise<string[]> {
    if (process.platform === "win32" || !this.#identityOf("")) return this.#walk();
    const options = { cwd: this.#top, encoding: "buffer", maxBuffer: Infinity } as const;
    return promisify(execFile)("/usr/bin/find", [".", "-cnewer", this.#file, "-print0"], options).then(
      ({ stdout }) => splitFields(stdout).map((path) => path.slice("./".length)),
      () => this.#walk(),
    );
  }

  async #walk(): Promise<string[]> {
    const sealed = statSync(this.#file).mtimeMs;
    const isTouched = (path: string): boolean => (statOf(this.#top, path)?.ctimeMs ?? Infinity) > sealed;
    const touched = [""].filter(isTouched);
    for (const [at, [path, { names }]] of [...this.#folders].entries()) {
      for (const name of names) if (isTouched(below(path, name))) touched.push(below(path, name));
      if (at % FOLDERS_PER_TURN === 0) await nextTurn();
    }
    return touched;
  }
}

/** Outermost first, beginning with "". */
export function parentsOf(path: string): string[] {
  return path === "" ? [] : foldersAbove(path).map((folder) => folder.slice(0, -1));
}

/** Whether it is one of the paths, or under one. */
export function isUnder(paths: Set<string>, path: string): boolean {
  return paths.has(path) || parentsOf(path).some((parent) => paths.has(parent));
}

/** None if the folder cannot be read. */
export function readableNamesIn(top: string, folder: string): string[] {
  return entriesIn(top, folder).map(({ name }) => name);
}

/** Read-only folders too, such as Go leaves. It follows no link. */
export async function removeAll(top: string, path: string): Promise<void> {
  const remove = (): Promise<void> => rm(onDisk(top, path), { recursive: true, force: true, maxRetries: 3 });
  const unlock = (folder: string): void => {
    chmodSync(onDisk(top, folder), 0o700);
    for (const { name, isFolder } of entriesIn(top, folder)) if (isFolder) unlock(below(folder, name));
  };
  await remove().catch(() => {
    if (statOf(top, path)?.isDirectory()) unlock(path);
    return remove();
  });
}

export async function empty(folder: string): Promise<void> {
  await removeAll(folder, "");
  mkdirSync(folder, { recursive: true });
}

function entriesIn(top: string, folder: string): { name: string; isFolder: boolean }[] {
  try {
    const entries: Dirent<Buffer>[] = readdirSync(onDisk(top, folder), { withFileTypes: true, encoding: "buffer" });
    return entries.map((entry) => ({ name: nameOf(entry.name), isFolder: entry.isDirectory() }));
  } catch {
    return [];
  }
}

function below(folder: string, name: string): string {
  return folder ? `${folder}/${name}` : name;
}
