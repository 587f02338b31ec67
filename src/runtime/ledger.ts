import type { Command } from "../engine/commands.ts";
import { decide } from "../engine/decide.ts";
import { mayFlushLater } from "../engine/durability.ts";
import type { RunEvent } from "../engine/events.ts";
import { newRun } from "../engine/evolve.ts";
import type { Refusal } from "../engine/refusal.ts";
import type { Instant, Origin, Owner, Run } from "../engine/run.ts";
import type { RunStore } from "../store/run-store.ts";
import { StorageError } from "../store/storage-error.ts";
import type { Secrets } from "../support/secrets.ts";
import { maskCommand } from "./masking.ts";

/** The next record of a run, while it is being drawn up. */
export class Entry {
  readonly now: Instant = new Date().toISOString();
  /** With the events so far folded in. */
  run: Run;
  events: RunEvent[] = [];
  /** What the caller asked for, and what it is to be told. */
  request?: { command: Command; events: RunEvent[]; refusal?: Refusal; remarks: string[] };
  /** What may be done only once it is stored. */
  readonly followUps: (() => Promise<void>)[] = [];
  readonly #secrets: Secrets;

  constructor(run: Run, secrets: Secrets) {
    this.run = run;
    this.#secrets = secrets;
  }

  decide(command: Command): { events: RunEvent[]; refusal?: Refusal; remarks: string[] } {
    const { run, events, refusal, remarks } = decide(this.run, maskCommand(command, this.#secrets), this.now);
    this.run = run;
    this.events = this.events.concat(events);
    return { events, refusal, remarks };
  }
}

type DrawUp = (entry: Entry) => Promise<void>;

/** The only way a run changes: load, decide, append, and again from the start if another process got in first. */
export class Ledger {
  readonly #store: RunStore;
  readonly #secrets: Secrets;
  readonly #owner: Owner;

  constructor(store: RunStore, secrets: Secrets, owner: Owner) {
    this.#store = store;
    this.#secrets = secrets;
    this.#owner = owner;
  }

  async create(origin: Origin, drawUp: DrawUp): Promise<Entry> {
    const at = new Date().toISOString();
    const entry = new Entry(newRun(origin, at), this.#secrets);
    await drawUp(entry);
    await this.#enlistFor(entry);
    entry.run = await this.#store.create([{ type: "runCreated", at, ...origin }, ...entry.events]);
    return entry;
  }

  /** Gives the entry as it was stored, or undefined if there is no such run. */
  async change(id: string, drawUp: DrawUp): Promise<Entry | undefined> {
    for (let cached = this.#store.cached?.(id); ; cached = undefined) {
      const before = cached ?? (await this.#store.load(id));
      if (!before) return undefined;
      const entry = new Entry(before, this.#secrets);
      await drawUp(entry);
      // The cached run may be out of date, and only an append would find that out. With nothing to append, load it.
      if (cached && (entry.request?.refusal || entry.events.length === 0)) continue;
      const after = entry.events.length > 0 ? await this.#append(before, entry) : before;
      if (after) return Object.assign(entry, { run: after });
    }
  }

  async #append(before: Run, entry: Entry): Promise<Run | undefined> {
    const { run, events, request } = entry;
    try {
      await this.#enlistFor(entry);
      return await this.#store.append(before, events, { flushLater: mayFlushLater(run, request?.command, events) });
    } catch (error) {
      // A refusal stands whether or not the history can note it.
      if (error instanceof StorageError && events.every(({ type }) => type === "commandRefused")) return before;
      throw error;
    }
  }

  /** Others must be able to tell that this process is alive before they can see a claim of its own. */
  async #enlistFor({ events }: Entry): Promise<void> {
    const isClaim = (event: RunEvent): boolean =>
      ["workClaimed", "noticeClaimed", "landingClaimed"].includes(event.type) ||
      ("carrier" in event && Boolean(event.carrier));
    if (events.some(isClaim)) await this.#store.roster.enlist(this.#owner);
  }
}
