import type { Command } from "../engine/commands.ts";
import { type Decision, decide } from "../engine/decide.ts";
import type { RunEvent } from "../engine/events.ts";
import { newRun } from "../engine/evolve.ts";
import type { Origin, Run } from "../engine/run.ts";
import { type RunStore, StorageError } from "../store/run-store.ts";
import type { Secrets } from "../support/secrets.ts";
import { maskCommand } from "./masking.ts";
import { type Receipt, unknownRun } from "./receipt.ts";

/** A command that depends on the run is worked out afresh each time another process gets in first. */
export type Intent = Command | ((run: Run) => Command | undefined | Promise<Command | undefined>);

export interface Commit {
  before: Run | undefined;
  after: Run;
  command: Command | undefined;
  events: RunEvent[];
}

export interface Participant {
  /** What else is ready once a command has been decided. It goes into the same record, and so costs no second flush. */
  followUps(run: Run, command: Command | undefined): Promise<Command[]>;
  committed(commit: Commit): void;
}

/** The only way a run changes: load, decide, append, and again from the start if another process got in first. */
export class Ledger {
  readonly #store: RunStore;
  readonly #secrets: Secrets;
  readonly #participant: Participant;
  readonly #queues = new Map<string, Promise<unknown>>();

  constructor(store: RunStore, secrets: Secrets, participant: Participant) {
    this.#secrets = secrets;
    this.#store = store;
    this.#participant = participant;
  }

  create(origin: Origin, command?: Command): Promise<Run> {
    return this.inTurn(origin.id, async () => {
      const at = new Date().toISOString();
      const decided = await this.#decide(newRun(origin, at), command);
      const events: RunEvent[] = [{ type: "runCreated", at, ...origin }, ...decided.events];
      const after = await this.#store.create(events);
      this.#participant.committed({ before: undefined, after, command, events });
      return after;
    });
  }

  commit(id: string, intent: Intent): Promise<Receipt> {
    return this.inTurn(id, async () => {
      for (let recalled = this.#store.recall?.(id); ; recalled = undefined) {
        const before = recalled ?? (await this.#store.load(id));
        if (!before) return unknownRun(id);
        const command = typeof intent === "function" ? await intent(before) : intent;
        const { events, refusal, notices } = await this.#decide(before, command);
        // The append vouches for a recalled run. Any other answer needs the run as it is now.
        if (recalled && (refusal || events.length === 0)) continue;
        if (events.length === 0) return refusal ? { run: before, refusal } : { run: before, notices };
        const after = await this.#store.append(before, events).catch((error) => {
          // A refusal stands whether or not the history can note it.
          if (refusal && events.length === 1 && error instanceof StorageError) return before;
          throw error;
        });
        if (!after) continue;
        this.#participant.committed({ before, after, command, events });
        return refusal ? { run: after, refusal } : { run: after, notices };
      }
    });
  }

  /** Resolves when every commit begun so far has ended. */
  async drain(): Promise<void> {
    while (this.#queues.size > 0) await Promise.all(this.#queues.values());
  }

  async #decide(run: Run, command: Command | undefined): Promise<Decision> {
    const decideNow = (on: Run, next: Command): Decision =>
      decide(on, maskCommand(next, this.#secrets), new Date().toISOString());
    const decision = command ? decideNow(run, command) : { events: [], run, notices: [] };
    if (decision.refusal) return decision;
    const next = decision.run;
    const followUps = await this.#participant.followUps(next, command);
    const more = followUps.flatMap((followUp) => decideNow(next, followUp).events);
    return { ...decision, events: decision.events.concat(more) };
  }

  /** Within one process, commands for a run wait their turn rather than race. */
  inTurn<Value>(id: string, action: () => Promise<Value>): Promise<Value> {
    const result = (this.#queues.get(id) ?? Promise.resolve()).then(action);
    const leave = (): void => {
      if (this.#queues.get(id) === turn) this.#queues.delete(id);
    };
    const turn = result.then(leave, leave);
    this.#queues.set(id, turn);
    return result;
  }
}
