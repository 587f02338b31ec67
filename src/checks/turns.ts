// A repository's clean checks take turns. Each contender writes only files named for itself: a ticket, which is its place in
// the queue, and a claim to one slot. It holds the slot if it sees no other claim to it after making its own.
import { mkdirSync, readdirSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { beganAt, isRunning, newOwner, seesPidOf } from "../process/identity.ts";
import { endMarked } from "../process/marks.ts";

const POLL_MS = 40;
const BEAT_MS = 5000;
/** Where a pid says nothing, as from another container, this much silence means death. */
const SILENCE_MS = 60_000;
const TICKET = "ticket";
const ENTRY = /^(\d+)_\d+_(\d+)_([\w-]*)_(\w+)_\w+\.(ticket|\d+)$/;

let contenders = 0;

export class Turn {
  /** For the environment of every command of this turn, so that they can be ended whatever becomes of this process. */
  readonly mark: string;
  readonly #folder: string;
  readonly #files = new Set<string>();
  readonly #beat = setInterval(() => this.#showLife(), BEAT_MS).unref();

  constructor(records: string) {
    const { pid, started, pidSpace, worker } = newOwner();
    this.mark = `${[Date.now(), String(contenders++).padStart(9, "0"), pid, started, pidSpace, worker].join("_")}.`;
    this.#folder = join(records, "turns");
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
  }

  /** Waits for one of the first `slots`, and gives its number. */
  async wait(slots: number, signal: AbortSignal, onWait?: () => void): Promise<number> {
    const ticket = this.#add(TICKET);
    for (let tries = 0; ; tries++) {
      signal.throwIfAborted();
      const others = await this.#others();
      const ahead = others.filter((name) => name.endsWith(TICKET) && name < ticket);
      const taken = others.filter((name) => !name.endsWith(TICKET)).map((name) => Number(name.split(".")[1]));
      const free =
        Array.from({ length: taken.length + 1 }, (_, slot) => slot).find((slot) => !taken.includes(slot)) ?? 0;
      if (ahead.length < slots && taken.length < slots && (await this.claim(free))) return free;
      if (tries === 0) onWait?.();
      // Unevenly, so that two who claimed together do not do so again.
      await sleep(POLL_MS * (0.5 + Math.random()));
    }
  }

  /** Takes a slot if nobody has it, without queueing. */
  async claim(slot: number): Promise<boolean> {
    const claim = this.#add(String(slot));
    const isTaken = (await this.#others()).some((name) => name.endsWith(`.${slot}`));
    if (isTaken) this.#remove(claim);
    return !isTaken;
  }

  end(): void {
    clearInterval(this.#beat);
    for (const name of this.#files) this.#remove(name);
  }

  /** The files of the other living contenders. A dead one's go only once its commands have. */
  async #others(): Promise<string[]> {
    const names = readdirSync(this.#folder).filter((name) => ENTRY.test(name) && !name.startsWith(this.mark));
    const dead = names.filter((name) => !this.#isAlive(name));
    for (const name of dead) endMarked(name.slice(0, name.indexOf(".") + 1));
    if (dead.length > 0) await sleep(POLL_MS);
    for (const name of dead) this.#remove(name);
    return names.filter((name) => !dead.includes(name));
  }

  #isAlive(name: string): boolean {
    const [, came, pid, started = "", pidSpace] = ENTRY.exec(name) ?? [];
    const heard = statSync(join(this.#folder, name), { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    const isSilent = Date.now() - heard > SILENCE_MS;
    if (!seesPidOf({ pidSpace })) return !isSilent;
    if (!isRunning({ pid: Number(pid), started })) return false;
    // Off Linux a stranger may have the pid by now.
    return started !== "" || !isSilent || (beganAt(Number(pid)) ?? Infinity) <= Number(came);
  }

  #add(ending: string): string {
    const name = this.mark + ending;
    writeFileSync(join(this.#folder, name), "", { mode: 0o600 });
    this.#files.add(name);
    return name;
  }

  #remove(name: string): void {
    rmSync(join(this.#folder, name), { force: true });
    this.#files.delete(name);
  }

  #showLife(): void {
    try {
      for (const name of this.#files) utimesSync(join(this.#folder, name), new Date(), new Date());
    } catch {
      // Somebody has deleted the records.
    }
  }
}
