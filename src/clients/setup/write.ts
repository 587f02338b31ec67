// Makes the edits, to files that a running client reads and writes too.
import {
  accessSync,
  chmodSync,
  chownSync,
  constants,
  existsSync,
  lstatSync,
  mkdirSync,
  realpathSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { CommandFailed, hasCode, messageOf } from "../../support/errors.ts";
import { changesFile, type Edit, planEdit, readText } from "./edit.ts";

const TRIES = 20;
/** Claude Code keeps its lock fresh, and takes an older one for a dead process's. */
const STALE_LOCK_MS = 10_000;
const LOCK_POLL_MS = 25;

/** All of them, or none: hooks with no server would hold an agent to tools that it does not have. */
export async function applyEdits(edits: Edit[]): Promise<void> {
  const done: Edit[] = [];
  try {
    for (const edit of edits) done.unshift(await applyEdit(edit));
  } catch (error) {
    for (const made of done) await applyEdit({ ...made, change: (text) => (text === made.after ? made.before : text) });
    throw error;
  }
}

/** The edit is worked out again from what the file holds by now, and is given back as it was made. */
async function applyEdit(edit: Edit): Promise<Edit> {
  const { file, holds, change } = edit;
  try {
    makeFolder(dirname(file));
    return await holding(edit.lock, () => {
      for (let tried = 0; tried < TRIES; tried++) {
        const fresh = { ...edit, ...planEdit(file, holds, change) };
        if (!changesFile(fresh) || write(fresh)) return fresh;
      }
      throw new Error("another program keeps changing it. Close that, then try again.");
    });
  } catch (error) {
    throw error instanceof CommandFailed ? error : new CommandFailed(`Cannot write ${file}: ${messageOf(error)}`);
  }
}

async function holding<Value>(lock: string | undefined, work: () => Value): Promise<Value> {
  if (!lock) return work();
  for (const began = Date.now(); ; await sleep(LOCK_POLL_MS)) {
    try {
      mkdirSync(lock);
      break;
    } catch (error) {
      // Where no lock can be made, the client can make none either.
      if (!hasCode(error, "EEXIST")) return work();
    }
    if (Date.now() - began > 2 * STALE_LOCK_MS) throw new Error(`another program holds ${lock}.`);
    const heldAt = statSync(lock, { throwIfNoEntry: false })?.mtimeMs;
    if (heldAt !== undefined && Date.now() - heldAt > STALE_LOCK_MS) rmdirSync(lock);
  }
  try {
    return work();
  } finally {
    rmdirSync(lock);
  }
}

/** Gives false if somebody else wrote first. */
function write({ file, before, after, privacy }: Edit): boolean {
  const isAsRead = (): boolean => readText(file) === before;
  if (after === undefined) {
    rmSync(file);
    return true;
  }
  if (before === undefined) {
    // A link to a file that is not there yet is written through.
    const flag = lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink() ? "w" : "wx";
    writeFileSync(file, after, { flag, mode: privacy === "shared" ? 0o666 : 0o600 });
    giveToFolderOwner(file);
    return true;
  }

  const target = realpathSync(file);
  accessSync(target, constants.W_OK);
  const { mode, uid, gid, nlink } = statSync(target);
  if (privacy === "secret") chmodSync(target, mode & 0o700);
  // A client may read at any moment, so the file is replaced in one go, unless that would cut a hard link.
  if (nlink === 1) {
    const temporary = `${target}.${process.pid}.tmp`;
    try {
      writeFileSync(temporary, after, { mode: 0o600, flush: true });
      chownSync(temporary, uid, gid);
      chmodSync(temporary, statSync(target).mode);
      if (!isAsRead()) return false;
      renameSync(temporary, target);
      return true;
    } catch (error) {
      // It is mounted by itself, has another owner, or lies in a folder that is not ours to change.
      if (!["EBUSY", "EXDEV", "EPERM", "EACCES", "EROFS"].some((code) => hasCode(error, code))) throw error;
    } finally {
      if (existsSync(temporary)) rmSync(temporary);
    }
  }
  if (!isAsRead()) return false;
  writeFileSync(target, after, { flush: true });
  return true;
}

function makeFolder(folder: string): void {
  if (existsSync(folder)) return;
  makeFolder(dirname(folder));
  mkdirSync(folder, { recursive: true });
  giveToFolderOwner(folder);
}

/** What root makes in somebody's home, as under sudo, must not lock them out. */
function giveToFolderOwner(path: string): void {
  if (process.getuid?.() !== 0) return;
  const { uid, gid } = statSync(dirname(path));
  if (uid !== 0) chownSync(path, uid, gid);
}
