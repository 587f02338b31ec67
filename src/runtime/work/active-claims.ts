import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Json } from "../../base/json.ts";
import type { Settle } from "../../engine/commands.ts";
import type { Address, Claim, Owner, Run, Work } from "../../engine/run.ts";
import { claimedWork } from "../../engine/server-commands.ts";
import { Spawner } from "../../process/spawner.ts";
import { StorageError } from "../../store/run-store.ts";
import { messageOf } from "../../support/errors.ts";
import type { Receipt } from "../receipt.ts";
import type { Services } from "../services.ts";
import { TaskResults } from "../task-results.ts";
import type { Assignment, Performed } from "./assignment.ts";
import { LiveOutput } from "./live.ts";

const RETRY_MS = 500;
const OVERTAKEN = new Error("The work is no longer wanted.");

export interface Execution {
  address: Address;
  controller: AbortController;
  /** Told what a check is doing, for a client that is still listening. */
  onProgress?: (message: string) => void;
  settled: Promise<Receipt>;
}

/** The checks and tasks that this process is running, each for as long as its claim stands. */
export class Executions {
  readonly #services: Services;
  readonly #spawner: Spawner;
  readonly #results: TaskResults;
  readonly #byRun = new Map<string, Map<number, Execution>>();
  #tasks: Promise<typeof import("./tasks.ts")> | undefined;

  constructor(services: Services, owner: Owner) {
    this.#services = services;
    this.#results = new TaskResults((id, command) => services.ledger.commit(id, command));
    this.#spawner = new Spawner(join(services.settings.runsDir, ".groups"), owner);
  }

  get tasks(): Promise<typeof import("./tasks.ts")> {
    this.#tasks ??= import("./tasks.ts");
    return this.#tasks;
  }

  find(id: string, claim: number): Execution | undefined {
    return this.#byRun.get(id)?.get(claim);
  }

  has(id: string): boolean {
    return this.#byRun.has(id);
  }

  /** Resolves once nothing of the run is going on here. Each execution starts the next before it settles. */
  async finished(id: string): Promise<void> {
    for (let ofRun = this.#byRun.get(id); ofRun; ofRun = this.#byRun.get(id)) {
      await Promise.allSettled([...ofRun.values()].map(({ settled }) => settled));
    }
  }

  /** Starts a task, or the checks of a reported output. */
  start(run: Run, work: Work, claim: Claim, reported: Json): void {
    const { store, settings } = this.#services;
    const controller = new AbortController();
    const assignment: Assignment = {
      run,
      work,
      claim,
      signal: controller.signal,
      runCommand: (command, options) => this.#spawner.run(command, options),
      live: new LiveOutput(store, settings.secrets, run.id, claim),
      progress: (message) => execution.onProgress?.(message),
    };
    const ofRun = this.#byRun.get(run.id) ?? new Map<number, Execution>();
    const settled = this.#execute(assignment, reported).finally(() => {
      ofRun.delete(claim.number);
      if (ofRun.size === 0) this.#byRun.delete(run.id);
    });
    settled.catch((error) =>
      this.#services.log.warn(`Could not record the end of ${work.plan.id} in ${run.id}: ${messageOf(error)}`),
    );
    const execution: Execution = { address: work.address, controller, settled };
    this.#byRun.set(run.id, ofRun.set(claim.number, execution));
  }

  /** Ends whatever the run, as given, no longer wants. A claim never comes back, so a stale run does no harm. */
  dropOvertaken(id: string, run: Run | undefined): void {
    for (const [claim, { address, controller }] of this.#byRun.get(id) ?? []) {
      if (!run || (run.claims >= claim && !claimedWork(run, address, claim))) controller.abort(OVERTAKEN);
    }
  }

  endStrays(): void {
    this.#spawner.endStrays();
  }

  /** Ends every command at once, and releases the claims. */
  async close(): Promise<void> {
    const all = [...this.#byRun.values()].flatMap((ofRun) => [...ofRun.values()]);
    for (const { controller } of all) controller.abort(OVERTAKEN);
    this.#spawner.close();
    await Promise.allSettled(all.map(({ settled }) => settled));
  }

  async #execute(assignment: Assignment, reported: Json): Promise<Receipt> {
    const { run, work, claim, signal, live } = assignment;
    const performed = await this.#perform(assignment, reported).catch((error): Performed => {
      if (signal.aborted || error instanceof StorageError) return { outcome: { kind: "interrupted" } };
      return { outcome: { kind: "failed", output: reported, reason: messageOf(error), crashed: true } };
    });
    live.close();
    for (;;) {
      try {
        const result: Settle = { type: "settle", address: work.address, claim: claim.number, ...performed };
        return await (work.plan.task
          ? this.#results.commit(run.id, result)
          : this.#services.ledger.commit(run.id, result));
      } catch (error) {
        // A block that has finished must not run again, so its result is held until the store is back.
        if (!work.plan.task || signal.aborted || !(error instanceof StorageError)) throw error;
        await sleep(RETRY_MS);
      }
    }
  }

  async #perform(assignment: Assignment, reported: Json): Promise<Performed> {
    const { task } = assignment.work.plan;
    if (task) return (await this.tasks).performTask(assignment, task, this.#services);
    return (await import("../gates/checks.ts")).checkReport(assignment, this.#services.settings, reported);
  }
}
