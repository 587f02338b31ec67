import { closeSync, fsyncSync, mkdirSync, openSync, readSync, type Stats, statSync } from "node:fs";
import { join } from "node:path";
import { OWN_NUMBER } from "../../support/paths.ts";
import { isRunId } from "../run-id.ts";

export const PRIVATE_FILE = 0o600;

/** Where things lie in the runs folder. Names that start with a dot are our own odds and ends, never runs. */
export class RunsFolder {
  readonly path: string;

  constructor(path: string) {
    this.path = path;
  }

  history(id: string): string {
    return join(this.path, `${id}.jsonl`);
  }

  snapshot(id: string): string {
    return join(this.path, `${id}.json`);
  }

  temporary(id: string): string {
    return join(this.path, `.${id}.${OWN_NUMBER}.tmp`);
  }

  live(id: string): string {
    return join(this.path, ".live", id);
  }

  heartbeat(owner: string): string {
    return join(this.path, ".owners", owner);
  }

  unfinished(id: string): string {
    return join(this.path, ".unfinished", id);
  }

  /** The history's `stat`, or undefined unless both of the run's files exist. */
  stat(id: string): Stats | undefined {
    return isRunId(id) && statIfPresent(this.snapshot(id)) ? statIfPresent(this.history(id)) : undefined;
  }

  ensure(): void {
    makePrivateFolder(this.path);
  }

  /** Makes new names durable. Windows cannot open a folder for this. */
  flush(): void {
    if (process.platform !== "win32") withFile(this.path, "r", fsyncSync);
  }
}

export function runIdOf(fileName: string): string | undefined {
  const id = fileName.replace(/\.jsonl?$/, "");
  return id !== fileName && isRunId(id) ? id : undefined;
}

export function makePrivateFolder(path: string): void {
  mkdirSync(path, { recursive: true, mode: 0o700 });
}

export function statIfPresent(path: string): Stats | undefined {
  return statSync(path, { throwIfNoEntry: false });
}

export function withFile<Value>(path: string, flags: string, use: (fd: number) => Value): Value {
  const fd = openSync(path, flags, PRIVATE_FILE);
  try {
    return use(fd);
  } finally {
    closeSync(fd);
  }
}

export function readBytes(fd: number, start: number, length: number): Buffer {
  const buffer = Buffer.allocUnsafe(length);
  return buffer.subarray(0, readSync(fd, buffer, 0, length, start));
}

/** Both of a run's files begin with their format number, which tells them from a stranger's. */
export function looksLikeOurs(path: string): boolean {
  return /^\s*\{\s*"format":\s*\d+,\s*"(revision|history_bytes)"/.test(
    withFile(path, "r", (fd) => readBytes(fd, 0, 64).toString()),
  );
}
