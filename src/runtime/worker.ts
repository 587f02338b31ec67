import { existsSync } from "node:fs";
import type { Command } from "../engine/commands.ts";
import { activeWork, awaitsOutputs, type Claim, findWork, hasEnded, type Owner, type Run } from "../engine/run.ts";
import { needsServer } from "../engine/summary.ts";
import { isRunning, newOwner } from "../process/identity.ts";
import { messageOf } from "../support/errors.ts";
import type { Commit, Participant } from "./ledger.ts";
import type { Receipt } from "./receipt.ts";
import { sealsFor, unsealedSteps } from "./seals.ts";
import type { Services } from "./services.ts";
import type { Patience } from "./waiters.ts";
import { Executions } from "./work/active-claims.ts";
import { removeScratch } from "./work/scratch.ts";

/**
 * Decides what this process takes on. It claims the work that its own callers set going, and takes over what dead
 * processes of the same folder left. A process that is not a server, such as the viewer, never claims anything.
 */
export class Worker implements Participant {
  readonly owner: Owner = newOwner();
  readonly executions: Executions;
  readonly #services: Services;
  #mayWork: boolean;
  #unwatch: (() => void) | undefined;

  constructor(services: Services, mayWork: boolean) {
    this.#services = services;
    this.#mayWork = mayWork;
    this.executions = new Executions(services, this.owner);
  }

  /** Whether this process should do the run's tasks without having been asked to. */
  serves(run: Run): boolean {
    const isOurs = this.isHere(run.server) && run.server.cwd === this.#services.settings.cwd;
    return this.#mayWork && isOurs && !run.parent && (!run.job || this.#services.patrol.keepsJobs);
  }

  /** A runs folder is never shared between machines, so there another host name is this machine under its old one. */
  isHere({ host }: { host: string }): boolean {
    return !this.#services.store.team || host === this.owner.host;
  }

  isAlive(owner: Owner): boolean {
    return owner.worker === this.owner.worker || (this.#services.store.team?.isAlive(owner) ?? isRunning(owner));
  }

  /** A job from another machine works in this process's folder, unless its own is here too. */
  placed(run: Run): Run {
    const staysPut = run.plan.kind === "steps" || this.isHere(run.server) || existsSync(run.cwd);
    return staysPut ? run : { ...run, cwd: this.#services.settings.cwd };
  }

  async followUps(run: Run, command: Command | undefined): Promise<Command[]> {
    const asked = isRequest(command);
    // A person may be on another machine, whose files are not the agent's.
    const followUps = asked || this.isHere(run.server) ? await sealsFor(run) : [];
    const works = needsServer(run) && (asked ? this.#mayWork : this.serves(run));
    if (works || activeWork(run).some(({ claim }) => claim?.owner === this.owner))
      await this.#services.store.team?.enlist(this.owner);
    if (!works) return followUps;
    if (!awaitsOutputs(run)) return [...followUps, { type: "claimTasks", owner: this.owner }];
    const { computeOutputs } = await this.executions.tasks;
    return [{ type: "complete", outputs: await computeOutputs(this.placed(run), this.#services) }];
  }

  committed({ before, after, command, events }: Commit): void {
    this.executions.dropOvertaken(after.id, after);
    for (const event of events) {
      const work = event.type === "workClaimed" ? findWork(after, event) : undefined;
      if (!work?.claim) continue;
      this.#watch();
      this.executions.start(
        this.placed(after),
        work,
        work.claim,
        command?.type === "reportStep" && !work.plan.task ? command.output : null,
      );
    }
    if (before) this.#cancelOrphans(before, after, command);
    if (hasEnded(after.phase) && !after.debug)
      this.inBackground(async () => removeScratch(this.#services.settings, after.id));
    if (after.job && !needsServer(after)) this.#services.patrol.wake();
    this.#services.changes.announce(after);
  }

  /**
   * Loads a run, first releasing what dead owners hold, and hashing the protected files that a person on another
   * machine could not. A `driver` takes its tasks on even if it is not ours.
   */
  async read(id: string, reader?: "agent" | "driver"): Promise<Run | undefined> {
    const { store, ledger, settings } = this.#services;
    let run = await store.load(id);
    if (!run || run.readOnly || run.phase !== "running") return run;
    const takesTasks = (reader === "driver" && this.#mayWork) || this.serves(run);
    for (const { address, claim, plan } of activeWork(run)) {
      if (!claim || !this.#isAbandoned(id, claim)) continue;
      this.executions.endStrays();
      const isOwn = claim.owner.worker === this.owner.worker;
      if (plan.task && !takesTasks && !isOwn) continue;
      const release: Command = { type: "settle", address, claim: claim.number, outcome: { kind: "interrupted" } };
      // Asked again in turn, since our own claim is visible a moment before its execution starts.
      ({ run } = await ledger.commit(id, () => (this.#isAbandoned(id, claim) ? release : undefined)));
    }
    if (run && takesTasks && hasIdleTask(run))
      ({ run } = await ledger.commit(id, { type: "claimTasks", owner: this.owner }));
    // An agent may also carry on in the same folder of a new machine, as in CI.
    const hasFiles = run && (this.isHere(run.server) || (reader === "agent" && run.server.cwd === settings.cwd));
    while (hasFiles && run && unsealedSteps(run).length > 0)
      ({ run } = await ledger.commit(id, async (now) => (await sealsFor(now))[0]));
    return run;
  }

  /** A `read` and then a commit, without the `read` where it would find nothing to do. */
  async commit(id: string, intent: (run: Run) => Promise<Command>): Promise<Receipt> {
    const { ledger } = this.#services;
    let needsCare = false;
    const result = await ledger.commit(id, (run) => {
      needsCare = hasIdleTask(run) || activeWork(run).some(({ claim }) => claim && this.#isAbandoned(id, claim));
      return needsCare ? undefined : intent(run);
    });
    if (!needsCare) return result;
    await this.read(id);
    return ledger.commit(id, intent);
  }

  /** Does the run's tasks, or waits for whoever does, until it reaches a state. */
  drive(id: string, isDone: (run: Run) => boolean, patience: Patience): Promise<Run | undefined> {
    return this.#services.changes.until(id, () => this.read(id, "driver"), isDone, patience);
  }

  inBackground(action: () => Promise<unknown>): void {
    action().catch((error) => this.#services.log.warn(messageOf(error)));
  }

  async close(): Promise<void> {
    this.#mayWork = false;
    this.#unwatch?.();
    await this.executions.close();
  }

  #isAbandoned(id: string, { owner, number }: Claim): boolean {
    return owner.worker === this.owner.worker ? !this.executions.find(id, number) : !this.isAlive(owner);
  }

  /** Another process may cancel, rewind or delete a run whose command is running here. */
  #watch(): void {
    const { store } = this.#services;
    this.#unwatch ??= store.watch((id) => {
      if (this.executions.has(id))
        this.inBackground(async () => this.executions.dropOvertaken(id, await store.load(id)));
    });
  }

  #cancelOrphans(before: Run, after: Run, command: Command | undefined): void {
    for (const { address, child } of activeWork(before)) {
      const now = child === undefined ? undefined : findWork(after, address);
      if (child === undefined || (now?.child === child && (now.status === "running" || now.status === "waiting")))
        continue;
      const by = command && "by" in command ? command.by : { kind: "agent" as const };
      const cancel: Command = { type: "cancel", by, reason: "Its parent no longer waits for it." };
      this.inBackground(() => this.#services.ledger.commit(child, (run) => (hasEnded(run.phase) ? undefined : cancel)));
    }
  }
}

/** Whoever passes on a person's command, or finds that an owner has died, has not thereby been asked to work. */
function isRequest(command: Command | undefined): boolean {
  if (command?.type === "settle") return command.outcome.kind !== "interrupted";
  return command !== undefined && !("by" in command && command.by.kind === "person");
}

function hasIdleTask(run: Run): boolean {
  return (
    awaitsOutputs(run) || activeWork(run).some(({ plan, status, claim }) => plan.task && status === "running" && !claim)
  );
}
