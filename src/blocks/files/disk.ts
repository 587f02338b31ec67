import { randomUUID } from "node:crypto";
import { constants, type Stats } from "node:fs";
import { access, lstat, mkdir, open, readFile, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { hasCode } from "../../support/errors.ts";
import { resolvePath } from "../../support/settings.ts";
import type { BlockContext } from "../block.ts";

/** The most that a block holds in memory of one file or one stream. */
export const MAX_BYTES = 10 * 1024 * 1024;
export const MAX_SIZE = "10 MiB";

/** An absolute path at which there is an ordinary file, or nothing. */
export interface Target {
  path: string;
  stats: Stats | undefined;
}

interface WriteOptions {
  createParents?: boolean;
  /** By default that of the file being replaced. */
  mode?: number;
}

export function absolutePath(path: string, { cwd, settings }: BlockContext): string {
  return resolvePath(path, { cwd, home: settings.home });
}

export async function inspect(path: string): Promise<Target> {
  const stats = await lstat(path).catch((error: unknown) => {
    if (hasCode(error, "ENOENT", "ENOTDIR")) return undefined;
    throw error;
  });
  if (stats?.isSymbolicLink()) throw new Error(`${path} is a symbolic link. Name the file that it points to.`);
  if (stats && !stats.isFile()) throw new Error(`${path} is ${stats.isDirectory() ? "a folder" : "not a plain file"}.`);
  return { path, stats };
}

export async function readBytes({ path, stats }: Target): Promise<Buffer> {
  if (!stats) throw new Error(`File not found: ${path}`);
  if (stats.size > MAX_BYTES) throw new Error(`${path} is larger than the limit of ${MAX_SIZE}.`);
  return readFile(path);
}

/** Writes beside the file and renames, so that a reader or a crash finds the old content or the new, never a part. */
export async function writeBytes({ path, stats }: Target, bytes: Buffer, options: WriteOptions = {}): Promise<void> {
  const folder = dirname(path);
  // A rename would replace a file that its owner made read-only.
  if (stats) await access(path, constants.W_OK);
  else if (options.createParents) await mkdir(folder, { recursive: true });

  const mode = options.mode ?? stats?.mode;
  const draft = join(folder, `.${randomUUID()}.tmp`);
  const handle = await open(draft, "wx", mode === undefined ? 0o666 : 0o600).catch((error: unknown) => {
    if (hasCode(error, "ENOENT", "ENOTDIR")) throw new Error(`The folder ${folder} does not exist.`);
    throw hasCode(error, "EACCES", "EROFS") ? new Error(`The folder ${folder} is not writable.`) : error;
  });
  try {
    try {
      await handle.writeFile(bytes);
      // Only a privileged process can keep another user as the owner. Without that right, the file becomes ours.
      if (stats) await handle.chown(stats.uid, stats.gid).catch(() => {});
      if (mode !== undefined) await handle.chmod(mode & 0o7777);
      if (stats) await handle.datasync();
    } finally {
      await handle.close();
    }
    await rename(draft, path);
  } catch (error) {
    await rm(draft, { force: true });
    throw error;
  }
}
