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
export class NextRecord {
  readonly now: Instant = new Date().toISOString();
  /** With the events so far folded in. */
  run: Run;
  events: RunEvent[] = [];
  /** What the caller asked for, and what it is to be told. */
  request?: { command: Command; events: RunEvent[]; refusal?: Refusal; remarks: string[] };
  /** Actions that must wait until the record is stored. */
  readonly afterwards: (() => Promise<void>)[] = [];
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

type DrawUp = (record: NextRecord) => Promise<void>;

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

  async create(origin: Origin, drawUp: DrawUp): Promise<NextRecord> {
    const at = new Date().toISOString();
    const record = new NextRecord(newRun(origin, at), this.#secrets);
    await drawUp(record);
    await this.#enlistFor(record);
    record.run = await this.#store.create([{ type: "runCreated", at, ...origin }, ...record.events]);
    return record;
  }

  /** Gives the record as it was stored, or undefined if there is no such run. */
  async change(id: string, drawUp: DrawUp): Promise<NextRecord | undefined> {
    for (let cached = this.#store.cached?.(id); ; cached = undefined) {
      const before = cached ?? (await this.#store.load(id));
      if (!before) return undefined;
      const record = new NextRecord(before, this.#secrets);
      await drawUp(record);
      // The cached run may be out of date, and only an append would find that out. With nothing to append, load it.
      if (cached && (record.request?.refusal || record.events.length === 0)) continue;
      const after = record.events.length > 0 ? await this.#append(before, record) : before;
      if (after) return Object.assign(record, { run: after });
    }
  }

  async #append(before: Run, record: NextRecord): Promise<Run | undefined> {
    const { run, events, request } = record;
    try {
      await this.#enlistFor(record);
      return await this.#store.append(before, events, { flushLater: mayFlushLater(run, request?.command, events) });
    } catch (error) {
      // A refusal stands whether or not the history can note it.
      if (error instanceof StorageError && events.every(({ type }) => type === "commandRefused")) return before;
      throw error;
    }
  }

  /** Others must be able to tell that this process is alive before they can see a claim of its own. */
  async #enlistFor({ events }: NextRecord): Promise<void> {
    const isClaim = (event: RunEvent): boolean =>
      ["workClaimed", "noticeClaimed", "landingClaimed"].includes(event.type) ||
      ("carrier" in event && Boolean(event.carrier));
    if (events.some(isClaim)) await this.#store.roster.enlist(this.#owner);
  }
}
