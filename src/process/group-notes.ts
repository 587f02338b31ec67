import { closeSync, ftruncateSync, mkdirSync, openSync, readFileSync, rmSync, statSync, writeSync } from "node:fs";
import { uptime } from "node:os";
import { join } from "node:path";
import type { Owner } from "../engine/run.ts";
import { endGroup, type GroupObserver } from "./command.ts";
import { startOf } from "./identity.ts";

/**
 * A command's process group outlives a killed owner. So each owner notes its groups in a file, and whoever finds it
 * dead ends them. Nothing is flushed, because what loses the notes (a power cut) also ends the commands.
 */
export class GroupNotes implements GroupObserver {
  readonly #folder: string;
  readonly #owner: Owner;
  readonly #running = new Set<number>();
  #fd: number | undefined;

  constructor(folder: string, owner: Owner) {
    this.#folder = folder;
    this.#owner = owner;
  }

  spawned(pid: number): void {
    this.#running.add(pid);
    this.#write((fd) => writeSync(fd, `${pid} ${startOf(pid) ?? "gone"}\n`));
  }

  ended(pid: number): void {
    this.#running.delete(pid);
    this.#write((fd) => (this.#running.size === 0 ? ftruncateSync(fd) : writeSync(fd, `${pid}\n`)));
  }

  endGroupsOf(dead: Owner): void {
    const file = this.#fileOf(dead);
    const groups = new Map<number, string | undefined>();
    try {
      for (const [pid, started] of readFileSync(file, "utf8")
        .split("\n")
        .map((line) => line.split(" "))) {
        groups.set(Number(pid), started);
      }
    } catch {
      return; // It ran no command, or another process got here first.
    }
    for (const [pid, started] of groups) {
      // A group's number is not reused while any member lives, so one whose leader has gone is still the same group.
      if (pid > 1 && started !== undefined && isThisBoot(file) && (startOf(pid) ?? started) === started) endGroup(pid);
    }
    rmSync(file, { force: true });
  }

  close(): void {
    for (const pid of this.#running) endGroup(pid);
    if (this.#fd === undefined) return;
    closeSync(this.#fd);
    this.#fd = undefined;
    rmSync(this.#fileOf(this.#owner), { force: true });
  }

  #write(write: (fd: number) => void): void {
    try {
      if (this.#fd === undefined) mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
      this.#fd ??= openSync(this.#fileOf(this.#owner), "a", 0o600);
      write(this.#fd);
    } catch {
      // A full disk must not stop the command; it only loses the clean-up after a kill.
    }
  }

  #fileOf({ worker }: Owner): string {
    return join(this.#folder, encodeURIComponent(worker));
  }
}

function isThisBoot(file: string): boolean {
  return (statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0) > Date.now() - uptime() * 1000;
}
