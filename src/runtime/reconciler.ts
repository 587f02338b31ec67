import type { Json } from "../base/json.ts";
import type { Command } from "../engine/commands.ts";
import { type Due, due, needsScratch, nextDueAt } from "../engine/due.ts";
import { abandonedLanding } from "../engine/landing-claims.ts";
import { notificationsDue } from "../engine/notifications.ts";
import {
  abandonedWork,
  type Errand,
  errandOf,
  hasLostCarrier,
  mayRelease,
  shareOf,
  takesTasks,
} from "../engine/ownership.ts";
import { findWork, hasEnded, type Orphan, type Run, type Work } from "../engine/run.ts";
import { messageOf } from "../support/errors.ts";
import { lazy } from "../support/lazy.ts";
import { removeScratch } from "../support/scratch.ts";
import type { Glimpse } from "../workspace/recording.ts";
import { keepSpending } from "./agents/batch-spending.ts";
import { lostCallOf } from "./agents/meter.ts";
import { Alarms } from "./alarms.ts";
import { Ledger, type NextRecord } from "./ledger.ts";
import { Notifier } from "./notifier.ts";
import { type Receipt, unknownRun } from "./receipt.ts";
import type { Intent, Launch, Runs } from "./runs.ts";
import type { ThisProcess } from "./this-process.ts";
import { Turns } from "./turns.ts";
import { type Patience, Waiters } from "./waiters.ts";
import type { ActiveClaims } from "./work/active-claims.ts";
import type { Surroundings } from "./work/assignment.ts";

const checkpoints = lazy(() => import("../workspace/recording.ts"));
const protection = lazy(() => import("../workspace/protection.ts"));
const outputs = lazy(() => import("./work/outputs.ts"));

/**
 * Keeps runs moving. It has no rules: the engine says what is due and whose it is, and this carries it out and brings
 * each result back as a command. A command and all that falls due with it go into one record, and so cost one flush.
 */
export class Reconciler implements Runs {
  readonly notifier: Notifier;
  readonly #surroundings: Surroundings;
  readonly #self: ThisProcess;
  readonly #claims: ActiveClaims;
  readonly #ledger: Ledger;
  readonly #waiters: Waiters;
  readonly #turns = new Turns();
  readonly #alarms = new Alarms();
  readonly #listeners: ((run: Run) => void)[] = [];

  constructor(surroundings: Surroundings, self: ThisProcess, claims: ActiveClaims) {
    const { store, settings } = surroundings;
    this.#surroundings = surroundings;
    this.#self = self;
    this.#claims = claims;
    this.#ledger = new Ledger(store, settings.secrets, self.owner);
    this.#waiters = new Waiters(store);
    this.notifier = new Notifier(surroundings, this);
  }

  create({ origin, first }: Launch): Promise<Run> {
    return this.#turns.take(origin.id, async () => {
      const record = await this.#ledger.create(origin, (record) => this.#drawUp(record, first, "driver"));
      this.#actOn(record, "driver");
      return record.run;
    });
  }

  async submit(id: string, intent: Intent): Promise<Receipt> {
    const record = await this.#change(id, intent, "bystander");
    if (!record) return unknownRun(id);
    const { run, request } = record;
    return request?.refusal ? { run, refusal: request.refusal } : { run, remarks: request?.remarks };
  }

  async reconcile(id: string, errand: Errand): Promise<Run | undefined> {
    return (await this.#change(id, undefined, errand))?.run;
  }

  attend(id: string, errand: Errand, isDone: (run: Run) => boolean, patience: Patience): Promise<Run | undefined> {
    return this.#waiters.until(id, () => this.reconcile(id, errand), isDone, patience);
  }

  /** Hears of each record that this process stores. */
  onChange(listener: (run: Run) => void): void {
    this.#listeners.push(listener);
  }

  /** Ends this process's commands and releases its claims, so that the next server goes straight on. */
  async close(): Promise<void> {
    this.#self.close();
    this.#alarms.close();
    await this.#claims.close();
    await this.#turns.drain();
    // A record that was being drawn up may have claimed more.
    await this.#claims.close();
    await this.#turns.drain();
    await this.notifier.close();
  }

  #change(id: string, intent: Intent | undefined, errand: Errand): Promise<NextRecord | undefined> {
    return this.#turns.take(id, async () => {
      const record = await this.#ledger.change(id, (record) => this.#drawUp(record, intent, errand));
      // Within the turn, or the next turn would find the new claims idle and take them for abandoned.
      if (record) this.#actOn(record, errand);
      return record;
    });
  }

  /** Frees what was abandoned, decides the command, and adds what is then due. */
  async #drawUp(record: NextRecord, intent: Intent | undefined, errand: Errand): Promise<void> {
    await this.#takeOver(record, errand);
    const command = typeof intent === "function" ? await intent(record.run) : intent;
    if (command) record.request = { command, ...record.decide(command) };
    const { run, now } = record;
    for (const item of shareOf(due(run, now), run, this.#self, errandIn(record, errand), now)) {
      if (item.kind === "cancelOrphans") record.afterwards.push(() => this.#cancelOrphans(run.id, item.orphans));
      else record.decide(await this.#carryOut(item, record));
      // Ending the run makes more fall due, such as cancelling its children.
      if (item.kind === "timeOut") record.afterwards.push(async () => void (await this.reconcile(run.id, errand)));
    }
    for (const notification of notificationsDue(record.run, this.#self, now)) record.decide(notification);
  }

  async #takeOver(record: NextRecord, errand: Errand): Promise<void> {
    if (hasLostCarrier(record.run, this.#self)) record.decide({ type: "carry" });
    const lostLanding = abandonedLanding(record.run, (owner) => this.#self.isAlive(owner));
    if (lostLanding) record.decide(lostLanding);
    const { run } = record;
    const abandoned = abandonedWork(run, this.#self, (claim) => this.#claims.find(run.id, claim) !== undefined);
    if (abandoned.length > 0) this.#claims.endStrays(abandoned.flatMap(({ claim }) => claim?.owner ?? []));
    for (const work of abandoned) {
      await this.#chargeLostCall(record, work);
      if (work.claim && mayRelease(run, work, this.#self, errand))
        record.decide({ type: "takeOver", address: work.address, claim: work.claim.number });
    }
  }

  /** What a killed agent had used stays spent. */
  async #chargeLostCall(record: NextRecord, { address, ticket, claim }: Work): Promise<void> {
    const { id, parent } = record.run;
    const call = await lostCallOf(this.#surroundings.store, id, claim);
    if (!call) return;
    record.decide({ type: "recordCall", address, ticket, call });
    if (parent)
      record.afterwards.push(
        async () => void (await this.submit(parent.root, { type: "chargeChild", child: id, call })),
      );
  }

  async #carryOut(item: Exclude<Due, { kind: "cancelOrphans" }>, { run, request }: NextRecord): Promise<Command> {
    const { settings } = this.#surroundings;
    switch (item.kind) {
      case "takeCheckpoint":
        return (await checkpoints()).takeDueCheckpoint(run, settings, glimpseIn(request?.command));
      case "sealFiles":
        return {
          type: "sealFiles",
          step: item.step,
          seals: await (await protection()).sealStep(run, item.step, settings),
        };
      case "claimTasks":
        return { type: "claimTasks", tasks: item.tasks.map(({ address }) => address), owner: this.#self.owner };
      case "computeOutputs":
        return {
          type: "complete",
          outputs: await (await outputs()).computeOutputs(this.#self.placed(run), this.#surroundings),
        };
      case "timeOut":
        return { type: "timeOut" };
    }
  }

  /** What follows from a record once it is stored. */
  #actOn(record: NextRecord, errand: Errand): void {
    const { run, events, request } = record;
    this.#claims.dropOvertaken(run.id, run);
    for (const event of events) {
      if (event.type === "noticeClaimed") this.notifier.start(run, event.key);
      const work = event.type === "workClaimed" ? findWork(run, event) : undefined;
      if (!work?.claim) continue;
      // The same record may claim other work that fell due, which has nothing to do with the report.
      const reported = request?.events.includes(event) ? outputIn(request.command) : null;
      this.#claims.start(this.#self.placed(run), work, work.claim, reported, this);
    }
    for (const action of record.afterwards) this.#inBackground(run.id, action);
    this.#setAlarm(record, errandIn(record, errand));
    if (events.length === 0) return;
    if (!needsScratch(run)) this.#inBackground(run.id, async () => removeScratch(this.#surroundings.settings, run.id));
    if (run.unattended?.batch && events.some((event) => "call" in event))
      this.#inBackground(run.id, async () => keepSpending(run, this.#surroundings.settings));
    this.#waiters.announce(run);
    for (const listener of this.#listeners) listener(run);
  }

  async #cancelOrphans(id: string, orphans: Orphan[]): Promise<void> {
    for (const { child, by } of orphans) {
      const cancel: Command = { type: "cancel", by, reason: "Its parent no longer waits for it." };
      await this.submit(child, async ({ phase }) => (hasEnded(phase) ? undefined : cancel));
    }
    await this.submit(id, { type: "forgetOrphans", children: orphans.map(({ child }) => child) });
  }

  #setAlarm({ run, now }: NextRecord, errand: Errand): void {
    const at = nextDueAt(run, now);
    if (at && !takesTasks(run, this.#self, errand)) return;
    this.#alarms.set(run.id, at, () => this.#inBackground(run.id, () => this.reconcile(run.id, errand)));
  }

  /** It takes a turn under a key of its own, only so that `close` waits for it. */
  #inBackground(id: string, action: () => Promise<unknown>): void {
    this.#turns.take(`background ${id}`, action).catch((error) => this.#surroundings.log.warn(messageOf(error)));
  }
}

/** An accepted command decides the errand, whatever brought this process to the run. */
function errandIn({ request }: NextRecord, errand: Errand): Errand {
  return request && !request.refusal ? errandOf(request.command) : errand;
}

/** The output that a report's checks are given. The claim's event does not hold it. */
function outputIn(command: Command): Json {
  if (command.type === "reportStep") return command.output;
  return command.type === "settle" && command.outcome.kind === "reported" ? command.outcome.output : null;
}

/** What the command has already seen of the files, which spares another look. */
function glimpseIn(command: Command | undefined): Glimpse {
  return command && ("trail" in command || "checkpoint" in command) ? command : {};
}
