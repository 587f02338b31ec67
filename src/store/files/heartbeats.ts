import { futimesSync, rmSync } from "node:fs";
import { uptime } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import type { Owner } from "../../engine/run.ts";
import { beganAt, isOfThisBoot, isRunning, seesPidOf } from "../../process/identity.ts";
import { messageOf } from "../../support/errors.ts";
import type { Roster } from "../roster.ts";
import { StorageError } from "../storage-error.ts";
import { makePrivateFolder, type RunsFolder, statIfPresent, withFile } from "./folder.ts";

const BEAT_EVERY_MS = 1000;
const SILENT_AFTER_MS = 10_000;
/** When a machine wakes, every process on it has been silent, so each gets this long to beat again. */
const SECOND_LOOK_MS = 3000;

/**
 * A pid says nothing in another container, and off Linux it may have passed to a stranger. So each owner also keeps
 * touching a file, which settles the cases that its pid cannot.
 */
export class Heartbeats implements Roster {
  readonly #folder: RunsFolder;
  readonly #doubts = new Map<string, { lastBeat: number; since: number }>();
  #own: { file: string; timer: NodeJS.Timeout } | undefined;

  constructor(folder: RunsFolder) {
    this.#folder = folder;
  }

  async enlist({ worker }: Owner): Promise<void> {
    if (this.#own) return;
    const file = this.#folder.heartbeat(worker);
    const failure = this.#beat(file);
    if (failure) throw new StorageError(`Could not write in ${this.#folder.path}: ${failure}.`);
    this.#own = { file, timer: setInterval(() => this.#beat(file), BEAT_EVERY_MS).unref() };
  }

  isAlive(owner: Owner): boolean {
    const seesPid = seesPidOf(owner);
    if (seesPid && !isRunning(owner)) return false;
    // Linux gives a start time that no stranger shares.
    if (seesPid && owner.started !== "") return true;
    const lastBeat = statIfPresent(this.#folder.heartbeat(owner.worker))?.mtimeMs ?? 0;
    if (Date.now() - lastBeat < SILENT_AFTER_MS) return true;
    // It has exited and removed its file.
    if (lastBeat === 0) return false;
    // The machine has been restarted since. Uptime alone cannot tell, as a virtual machine's stands still while its host sleeps.
    if (lastBeat < Date.now() - uptime() * 1000 && !isOfThisBoot(owner)) return false;
    const isOnlySuspended = seesPid && (beganAt(owner.pid) ?? Infinity) <= lastBeat;
    return isOnlySuspended || !this.#staysSilent(owner, lastBeat);
  }

  async settleDoubts(owners: Owner[]): Promise<void> {
    const isInDoubt = (owner: Owner): boolean => this.isAlive(owner) && this.#doubts.has(owner.worker);
    if (owners.filter(isInDoubt).length > 0) await sleep(SECOND_LOOK_MS + BEAT_EVERY_MS);
  }

  close(): void {
    clearInterval(this.#own?.timer);
    if (this.#own) rmSync(this.#own.file, { force: true });
  }

  #staysSilent({ worker }: Owner, lastBeat: number): boolean {
    const doubt = this.#doubts.get(worker);
    if (doubt?.lastBeat === lastBeat) return Date.now() - doubt.since >= SECOND_LOOK_MS;
    this.#doubts.set(worker, { lastBeat, since: Date.now() });
    return false;
  }

  /** Gives the reason if it fails. */
  #beat(file: string): string | undefined {
    try {
      if (!this.#own) makePrivateFolder(this.#folder.heartbeat(""));
      const now = new Date();
      withFile(file, "a", (fd) => futimesSync(fd, now, now));
      return undefined;
    } catch (error) {
      return messageOf(error);
    }
  }
}
