// Block workflows as their tools and `stepgate run` use them. A job is a run; nothing here is stored anywhere else.
import type { JsonObject } from "../../base/json.ts";
import { quote } from "../../base/text.ts";
import type { Plan } from "../../engine/plan.ts";
import { activeWork, firstAsking, type Run, type RunStatus, statusOf } from "../../engine/run.ts";
import { progressOf } from "../../engine/summary.ts";
import type { Listing, RunFilter, RunStore } from "../../store/run-store.ts";
import type { Settings } from "../../support/settings.ts";
import { bindToProject } from "../../workflow/binding.ts";
import { checkSize } from "../../workflow/limits.ts";
import type { Workflow } from "../../workflow/workflow.ts";
import { ENDED, type Housekeeping } from "../housekeeping.ts";
import { launchBlocks } from "../launch.ts";
import { type Receipt, unknownRun } from "../receipt.ts";
import type { Runs } from "../runs.ts";
import { Turns } from "../turns.ts";
import type { Caller } from "../waiters.ts";
import type { Surroundings } from "../work/assignment.ts";

const QUEUE_OFF = "The job queue is off (WORKFLOWS_JOB_QUEUE_ENABLED), so nothing can be queued or paused.";
const TO_SWITCH_ON = "Set it to true, and restart the server.";

export class QueueFull extends Error {}

export class JobRefused extends Error {
  /** More keys for the tool's reply. */
  readonly details: { job_id?: string; message?: string };

  constructor(reason: string, details: JobRefused["details"] = {}) {
    super(reason);
    this.details = details;
  }
}

export interface Watcher extends Caller {
  /** Sees the run each time it has moved. */
  onChange?(run: Run): void;
}

export class Jobs {
  readonly #settings: Settings;
  readonly #store: RunStore;
  readonly #runs: Runs;
  readonly #turns = new Turns();
  readonly #housekeeping: Housekeeping;
  /** Limits and history settings apply to the jobs of this folder, or under a gateway to all. */
  readonly #ours: RunFilter;

  constructor({ settings, store }: Surroundings, runs: Runs, housekeeping: Housekeeping, everyFolder: boolean) {
    this.#settings = settings;
    this.#store = store;
    this.#runs = runs;
    this.#housekeeping = housekeeping;
    this.#ours = { job: true, serverCwd: everyFolder ? undefined : settings.cwd };
  }

  /** Runs a workflow until it ends or pauses. */
  async execute(workflow: Workflow, inputs: JsonObject, debug: boolean, watcher: Watcher): Promise<Receipt> {
    refuseSteps(workflow);
    const bound = await bindToProject(workflow, this.#settings);
    const run = await this.#runs.create(launchBlocks(bound, inputs, { debug: debug || undefined }, this.#settings));
    return this.follow(run.id, watcher);
  }

  async submit(workflow: Workflow, inputs: JsonObject, debug: boolean, timeoutSeconds: number): Promise<Run> {
    refuseSteps(workflow);
    this.#needQueue();
    const { maxJobs } = this.#settings.automation;
    const bound = await bindToProject(workflow, this.#settings);
    // Submissions take turns, or several at once could each find the last place free.
    const run = await this.#turns.take("queue", async () => {
      if ((await this.count({ queued: true, statuses: ["queued", "running"] })) >= maxJobs) {
        throw new QueueFull(
          `The job queue is full: it holds ${maxJobs} (WORKFLOWS_MAX_CONCURRENT_JOBS). Wait for a job to end, or cancel one.`,
        );
      }
      const details = { debug: debug || undefined, job: { timeoutSeconds } };
      return this.#runs.create(launchBlocks(bound, inputs, details, this.#settings));
    });
    await this.#trimHistory();
    return run;
  }

  /** A job for a workflow that cannot be loaded, which fails where its submitter will look. */
  submitFailed(name: string, reason: string, timeoutSeconds: number): Promise<Run> {
    this.#needQueue();
    const plan: Plan = { kind: "blocks", name, jumps: "any", steps: [] };
    const { origin } = launchBlocks({ plan, inputs: {} }, {}, { job: { timeoutSeconds } }, this.#settings);
    return this.#runs.create({ origin, first: { type: "fail", reason } });
  }

  /** A step workflow's run is refused, so that these tools are no way round its gates. `stepTool` is the one to use for it. */
  async find(job_id: string, stepTool: string): Promise<Run> {
    this.#needQueue(TO_SWITCH_ON);
    const run = await this.#store.load(job_id);
    const refused = (reason: string, message: string): Error => new JobRefused(reason, { job_id, message });
    if (!run) throw refused("Job not found", "Call list_jobs to see the jobs that there are.");
    if (run.plan.kind === "steps")
      throw refused(`This is a run of a step workflow. Use ${stepTool}.`, `Call ${stepTool} with it as run_id.`);
    if (run.parent) throw refused("This is a child of another run.", `Use the job_id ${run.parent.root}.`);
    return run;
  }

  /** Answers the question that a paused run shows, and runs it until it ends or pauses again. */
  async resume(id: string, answer: string, watcher: Watcher): Promise<Receipt> {
    const run = await this.find(id, "report_step_result");
    if (statusOf(run) !== "waiting")
      throw new JobRefused(`The job is not paused: it is ${statusOf(run)}.`, {
        message: "Only a paused job can be resumed.",
      });
    checkSize(answer, "outputBytes");
    const ticket = firstAsking(run)?.ticket;
    const result = await this.#runs.submit(run.id, { type: "answer", by: { kind: "agent" }, ticket, answer });
    return result.refusal ? result : this.follow(run.id, watcher);
  }

  async follow(id: string, { signal, progress, onChange }: Watcher): Promise<Receipt> {
    const isAtRest = (run: Run): boolean => {
      onChange?.(run);
      const work = activeWork(run).find(({ status }) => status === "running");
      if (work) progress?.(`Running ${work.plan.id} (${progressOf(run).done} of ${run.steps.length} blocks done)`);
      return statusOf(run) !== "running";
    };
    const run = await this.#runs.attend(id, "driver", isAtRest, { signal });
    if (!run) return unknownRun(id);
    return statusOf(run) === "waiting" && !this.#settings.automation.jobQueue
      ? this.#runs.submit(id, { type: "fail", reason: QUEUE_OFF })
      : { run };
  }

  async list(statuses: RunStatus[] | undefined, limit: number): Promise<Listing> {
    this.#needQueue(TO_SWITCH_ON);
    await this.#trimHistory();
    return this.#store.list({ ...this.#ours, statuses }, { limit, orderBy: "created_at" });
  }

  async count(filter: RunFilter): Promise<number> {
    return (await this.#store.list({ ...this.#ours, ...filter }, { limit: 1 })).total;
  }

  /** Applies the history settings. Only jobs that have ended are ever deleted. */
  async #trimHistory(): Promise<void> {
    const { historyMax, historyTtlSeconds } = this.#settings.automation;
    const ended = { ...this.#ours, statuses: ENDED };
    const updatedBefore = new Date(Math.max(0, Date.now() - historyTtlSeconds * 1000)).toISOString();
    await this.#housekeeping.deleteUnchanged(await this.#housekeeping.all({ ...ended, updatedBefore }));
    if ((await this.count(ended)) <= historyMax) return;
    await this.#housekeeping.deleteUnchanged((await this.#housekeeping.all(ended)).slice(historyMax));
  }

  #needQueue(message?: string): void {
    if (!this.#settings.automation.jobQueue) throw new JobRefused(QUEUE_OFF, { message });
  }
}

function refuseSteps({ plan: { kind, name } }: Workflow): void {
  if (kind === "steps")
    throw new JobRefused(
      `${quote(name)} is a step workflow, which an agent works through. Start it with start_workflow.`,
    );
}
