// Block workflows as their tools and `stepgate run` use them. A job is a run; nothing here is stored anywhere else.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { JsonObject } from "../../base/json.ts";
import { activeWork, firstAsking, hasEnded, type Run, type RunStatus, statusOf } from "../../engine/run.ts";
import { progressOf } from "../../engine/summary.ts";
import type { Listing, RunFilter } from "../../store/run-store.ts";
import type { Workflow } from "../../workflow/workflow.ts";
import { ENDED, type Housekeeping } from "../housekeeping.ts";
import { launchBlocks } from "../launch.ts";
import { type Receipt, unknownRun } from "../receipt.ts";
import type { Services } from "../services.ts";
import type { Caller } from "../waiters.ts";
import { metadataOf } from "../work/block-records.ts";
import { ensureScratch } from "../work/scratch.ts";

export const QUEUE_OFF = "The job queue is off (WORKFLOWS_JOB_QUEUE_ENABLED), so nothing can be queued or paused.";

export class QueueFull extends Error {}

export interface Watcher extends Caller {
  /** Sees the run each time it has moved. */
  onChange?(run: Run): void;
}

export class Jobs {
  readonly #services: Services;
  readonly #housekeeping: Housekeeping;
  /** Limits and history settings apply to the jobs of this folder, or under a gateway to all. */
  readonly #ours: RunFilter;

  constructor(services: Services, housekeeping: Housekeeping, everyFolder: boolean) {
    this.#services = services;
    this.#housekeeping = housekeeping;
    this.#ours = { job: true, serverCwd: everyFolder ? undefined : services.settings.cwd };
  }

  /** Runs a workflow until it ends or pauses. */
  async execute(workflow: Workflow, inputs: JsonObject, debug: boolean, watcher: Watcher): Promise<Receipt> {
    const run = await launchBlocks(workflow, inputs, { debug: debug || undefined }, this.#services);
    return this.follow(run.id, watcher);
  }

  async submit(workflow: Workflow, inputs: JsonObject, debug: boolean, timeoutSeconds: number): Promise<Run> {
    const { settings, patrol } = this.#services;
    const { maxJobs } = settings.automation;
    // Submissions take turns, or several at once could each find the last place free.
    const run = await this.#services.ledger.inTurn("queue", async () => {
      if ((await this.count({ queued: true, statuses: ["queued", "running"] })) >= maxJobs) {
        throw new QueueFull(
          `The job queue is full: it holds ${maxJobs} (WORKFLOWS_MAX_CONCURRENT_JOBS). Wait for a job to end, or cancel one.`,
        );
      }
      return launchBlocks(workflow, inputs, { debug: debug || undefined, job: { timeoutSeconds } }, this.#services);
    });
    patrol.wake();
    await this.trimHistory();
    return run;
  }

  /** A job for a workflow that cannot be loaded, which fails where its submitter will look. */
  submitFailed(name: string, reason: string, timeoutSeconds: number): Promise<Run> {
    const workflow: Workflow = {
      plan: { kind: "blocks", name, jumps: "any", steps: [] },
      inputs: {},
      tags: [],
      warnings: [],
    };
    return launchBlocks(workflow, {}, { job: { timeoutSeconds } }, this.#services, reason);
  }

  /** Answers the question that a paused run shows, and runs it until it ends or pauses again. */
  async resume(run: Run, answer: string, watcher: Watcher): Promise<Receipt> {
    const ticket = firstAsking(run)?.ticket;
    const result = await this.#services.ledger.commit(run.id, {
      type: "answer",
      by: { kind: "agent" },
      ticket,
      answer,
    });
    return result.refusal ? result : this.follow(run.id, watcher);
  }

  async follow(id: string, { signal, progress, onChange }: Watcher): Promise<Receipt> {
    const { worker, ledger, settings } = this.#services;
    const isAtRest = (run: Run): boolean => {
      onChange?.(run);
      const work = activeWork(run).find(({ status }) => status === "running");
      if (work) progress?.(`Running ${work.plan.id} (${progressOf(run).done} of ${run.steps.length} blocks done)`);
      return statusOf(run) !== "running";
    };
    const run = await worker.drive(id, isAtRest, { signal });
    if (!run) return unknownRun(id);
    return statusOf(run) === "waiting" && !settings.automation.jobQueue
      ? ledger.commit(id, { type: "fail", reason: QUEUE_OFF })
      : { run };
  }

  list(statuses: RunStatus[] | undefined, limit: number): Promise<Listing> {
    return this.#services.store.list({ ...this.#ours, statuses }, { limit, orderBy: "created_at" });
  }

  async count(filter: RunFilter): Promise<number> {
    return (await this.#services.store.list({ ...this.#ours, ...filter }, { limit: 1 })).total;
  }

  /** Applies the history settings. Only jobs that have ended are ever deleted. */
  async trimHistory(): Promise<void> {
    const { historyMax, historyTtlSeconds } = this.#services.settings.automation;
    const ended = { ...this.#ours, statuses: ENDED };
    const updatedBefore = new Date(Math.max(0, Date.now() - historyTtlSeconds * 1000)).toISOString();
    await this.#housekeeping.deleteUnchanged(await this.#housekeeping.all({ ...ended, updatedBefore }));
    if ((await this.count(ended)) <= historyMax) return;
    await this.#housekeeping.deleteUnchanged((await this.#housekeeping.all(ended)).slice(historyMax));
  }

  /** Writes every block's inputs, outputs and metadata to a private file, which goes when the run is deleted. */
  writeDebugLog(run: Run, status: string): string {
    // The folder is the workflow's own, so the name is one that no workflow would choose.
    const file = join(ensureScratch(this.#services.settings, run.id), `.debug-${run.id}.json`);
    const blocks = run.steps.flatMap((step) => {
      if (step.status === "pending") return [];
      const outputs = step.loop
        ? { iterations: step.loop.items.map(({ output }) => output ?? {}) }
        : (step.output ?? {});
      return [[step.plan.id, { inputs: step.inputs ?? {}, outputs, metadata: metadataOf(run, step, step.loop) }]];
    });
    const asking = firstAsking(run);
    const log = {
      status,
      outputs: run.ending?.outputs ?? {},
      error: run.ending?.reason ?? null,
      pause_data: asking && !hasEnded(run.phase) ? { block: asking.plan.id, prompt: asking.question?.text } : null,
      blocks: Object.fromEntries(blocks),
      metadata: {
        workflow_name: run.plan.name,
        run_id: run.id,
        started_at: run.startedAt ?? null,
        completed_at: run.ending?.at ?? null,
      },
    };
    writeFileSync(file, `${JSON.stringify(log, null, 2)}\n`, { mode: 0o600 });
    return file;
  }
}
