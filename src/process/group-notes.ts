import { closeSync, ftruncateSync, mkdirSync, openSync, readFileSync, rmSync, statSync, writeSync } from "node:fs";
import { uptime } from "node:os";
import { basename, join } from "node:path";
import type { Owner } from "../engine/run.ts";
import { namesIn } from "../support/paths.ts";
import { endGroup, type GroupObserver } from "./command.ts";
import { beganAt, isRunning, seesPidOf } from "./identity.ts";
import { endMarked } from "./marks.ts";

const LINES_KEPT = 100;
const CLOCK_SLACK_MS = 2000;

/**
 * A command's process group outlives a killed owner. So each owner notes its groups in a file, and whoever finds it
 * dead ends them. Nothing is flushed, because what loses the notes (a power cut) also ends the commands.
 */
export class GroupNotes implements GroupObserver {
  readonly ownerPid: number;
  readonly #folder: string;
  readonly #file: string;
  readonly #running = new Set<number>();
  #fd: number | undefined;
  #lines = 0;
  #marks = 0;

  constructor(folder: string, { pid, started, worker, pidSpace }: Owner) {
    this.ownerPid = pid;
    this.#folder = folder;
    this.#file = join(folder, [pid, started, worker, pidSpace].join("_"));
  }

  /** A full disk must not stop a command; it only loses the clean-up after a kill. */
  get fd(): number | undefined {
    try {
      if (this.#fd === undefined) mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
      this.#fd ??= openSync(this.#file, "a", 0o600);
    } catch {}
    return this.#fd;
  }

  newMark(): string {
    // After a kill, marks are found through this file, so it must exist before any is used.
    void this.fd;
    return `${markOf(this.#file)}${++this.#marks}.`;
  }

  spawned(pid: number, notedByShell: boolean): void {
    this.#running.add(pid);
    if (!notedByShell) this.#write(`+${pid}\n`);
  }

  ended(pid: number): void {
    this.#running.delete(pid);
    this.#write(`-${pid}\n`);
  }

  /** Ends the commands that dead processes left running. Outside Linux a reused pid looks alive, so the store names the `lost` owners. */
  endStrays(lost: Owner[]): void {
    for (const name of namesIn(this.#folder)) {
      const [pid, started = "", worker = "", pidSpace] = name.split("_");
      const file = join(this.#folder, name);
      const isLost =
        started === "" && pid !== String(process.pid) && lost.some((owner) => worker.startsWith(owner.worker));
      if (!seesPidOf({ pidSpace })) removeIfFromEarlierBoot(file);
      else if (isLost || !isRunning({ pid: Number(pid), started })) endGroupsIn(file);
    }
  }

  /** For when the process that kept the notes for this owner has died. */
  endOwn(): void {
    endGroupsIn(this.#file);
  }

  close(): void {
    for (const pid of this.#running) endGroup(pid);
    if (this.#marks > 0) endMarked(markOf(this.#file));
    if (this.#fd === undefined) return;
    closeSync(this.#fd);
    this.#fd = undefined;
    rmSync(this.#file, { force: true });
  }

  #write(line: string): void {
    const { fd } = this;
    if (fd === undefined) return;
    try {
      writeSync(fd, line);
      if (++this.#lines < LINES_KEPT || this.#running.size > 0) return;
      ftruncateSync(fd);
      this.#lines = 0;
    } catch {}
  }
}

function endGroupsIn(file: string): void {
  try {
    const lastNote = statSync(file).mtimeMs;
    const groups = new Set<number>();
    // A full disk can cut a note short, so the next need not begin a line.
    for (const [, sign, pid] of isThisBoot(lastNote) ? readFileSync(file, "utf8").matchAll(/([+-])(\d+)\n/g) : []) {
      if (sign === "+") groups.add(Number(pid));
      else groups.delete(Number(pid));
    }
    // A process that began after the last note has only reused the pid, and is left alone.
    for (const pid of groups) if (pid > 1 && (beganAt(pid) ?? 0) <= lastNote + CLOCK_SLACK_MS) endGroup(pid);
    endMarked(markOf(file));
    rmSync(file);
  } catch {
    // Another process got here first.
  }
}

function markOf(file: string): string {
  return `${basename(file)}.`;
}

/** The notes of another container are for a process in that container to act on. */
function removeIfFromEarlierBoot(file: string): void {
  if (!isThisBoot(statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? Infinity)) rmSync(file, { force: true });
}

function isThisBoot(time: number): boolean {
  return time > Date.now() - uptime() * 1000;
}
