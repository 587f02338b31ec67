import type { Command } from "../engine/commands.ts";
import {
  activeSteps,
  activeWork,
  awaitsOutputs,
  type Claim,
  findWork,
  hasEnded,
  type Owner,
  type Run,
} from "../engine/run.ts";
import { needsServer } from "../engine/summary.ts";
import { isRunning, newOwner } from "../process/identity.ts";
import { messageOf } from "../support/errors.ts";
import type { Patience } from "./changes.ts";
import { Executions } from "./executions.ts";
import type { Commit, Participant } from "./ledger.ts";
import { removeScratch } from "./scratch.ts";
import type { Services } from "./services.ts";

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
    return this.#mayWork && !run.parent && run.server.cwd === this.#services.settings.cwd;
  }

  isAlive(owner: Owner): boolean {
    // The runs folder is never shared between machines, so another host name is this machine under its old one.
    return isRunning(owner);
  }

  async followUps(run: Run, command: Command | undefined): Promise<Command[]> {
    const byPerson = command && "by" in command && command.by.kind === "person";
    const asked = command !== undefined && !byPerson;
    // A person may be on another machine, whose files are not the agent's.
    const followUps = asked || run.server.host === this.owner.host ? await this.#seals(run) : [];
    if (!needsServer(run) || !(asked ? this.#mayWork : this.serves(run))) return followUps;
    if (!awaitsOutputs(run)) return [...followUps, { type: "claimTasks", owner: this.owner }];
    return [{ type: "complete", outputs: await (await this.executions.tasks).computeOutputs(run, this.#services) }];
  }

  committed({ before, after, command, events }: Commit): void {
    this.executions.dropOvertaken(after.id, after);
    for (const event of events) {
      const work = event.type === "workClaimed" ? findWork(after, event) : undefined;
      if (!work?.claim) continue;
      this.#watch();
      this.executions.start(
        after,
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

  /** Loads a run, first releasing what dead owners hold. With `adopt`, its tasks are taken on even if it is not ours. */
  async read(id: string, adopt = false): Promise<Run | undefined> {
    const { store, ledger } = this.#services;
    let run = await store.load(id);
    if (!run || run.readOnly || run.phase !== "running") return run;
    const takesTasks = (adopt && this.#mayWork) || this.serves(run);
    for (const { address, claim, plan } of activeWork(run)) {
      if (!claim || !this.#isAbandoned(id, claim)) continue;
      this.executions.endStrays();
      if (plan.task && !takesTasks) continue;
      const release: Command = { type: "settle", address, claim: claim.number, outcome: { kind: "interrupted" } };
      // Asked again in turn, since our own claim is visible a moment before its execution starts.
      ({ run } = await ledger.commit(id, () => (this.#isAbandoned(id, claim) ? release : undefined)));
    }
    if (run && takesTasks && hasIdleTask(run))
      ({ run } = await ledger.commit(id, { type: "claimTasks", owner: this.owner }));
    return run;
  }

  /** Does the run's tasks, or waits for whoever does, until it reaches a state. */
  drive(id: string, isDone: (run: Run) => boolean, patience: Patience): Promise<Run | undefined> {
    return this.#services.changes.until(id, () => this.read(id, true), isDone, patience);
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

  async #seals(run: Run): Promise<Command[]> {
    const unsealed = activeSteps(run).filter(({ plan, hashes }) => plan.protect && !hashes);
    if (unsealed.length === 0) return [];
    const { hashFiles } = await import("./file-hashes.ts");
    return Promise.all(
      unsealed.map(async ({ plan }) => ({
        type: "sealFiles",
        step: plan.id,
        hashes: await hashFiles(run.cwd, plan.protect ?? []),
      })),
    );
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

function hasIdleTask(run: Run): boolean {
  return (
    awaitsOutputs(run) || activeWork(run).some(({ plan, status, claim }) => plan.task && status === "running" && !claim)
  );
}
