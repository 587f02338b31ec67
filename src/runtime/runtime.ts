import type { JsonObject } from "../base/json.ts";
import { quote } from "../base/text.ts";
import { BLOCK_TYPES } from "../blocks/registry.ts";
import type { Answer, Cancel, Judge, ReportStep, Rewind } from "../engine/commands.ts";
import { type Refusal, refuse } from "../engine/refusal.ts";
import { activeWork, findStep, type Owner, type Run } from "../engine/run.ts";
import { needsServer } from "../engine/summary.ts";
import { openStore } from "../store/open.ts";
import type { RunStore } from "../store/run-store.ts";
import { lazy } from "../support/lazy.ts";
import type { Log } from "../support/log.ts";
import { resolvePath, type Settings } from "../support/settings.ts";
import type { Library } from "../workflow/library.ts";
import { checkSize } from "../workflow/limits.ts";
import { loadWorkflow, loadWorkflowFile } from "../workflow/load.ts";
import { commandsDigest, isTrusted } from "../workflow/trust.ts";
import type { Workflow } from "../workflow/workflow.ts";
import { driftOf } from "./gates/file-hashes.ts";
import { findMismatch } from "./gates/output-schema.ts";
import { Housekeeping } from "./housekeeping.ts";
import type { Jobs } from "./jobs/jobs.ts";
import { launchSteps, untrusted } from "./launch.ts";
import { type Receipt, unknownRun } from "./receipt.ts";
import { liesUnder, resolveRunFolder } from "./run-folder.ts";
import { Services } from "./services.ts";
import type { Caller, Patience } from "./waiters.ts";
import { whileAgentWaits } from "./work/live.ts";

/** Below the five minutes after which Codex gives up on a call. */
const LONGEST_WAIT_MS = 240_000;

export interface RuntimeOptions {
  /**
   * An `observer` passes on a person's commands and runs nothing. A `runner` also does the work that it is asked for, a
   * `server` also patrols the runs of its folder, and a `worker` also takes a team's jobs.
   */
  role: "observer" | "runner" | "server" | "worker";
  /** For remote clients: the folders under which a `path` or `cwd` must lie. Such a server takes a team's jobs. */
  roots?: string[];
}

export type Source = { yaml: string } | { path: string } | { name: string };
export type Report = Pick<ReportStep, "step" | "status" | "output" | "next" | "ticket">;

export async function openRuntime(settings: Settings, log: Log, options: RuntimeOptions): Promise<Runtime> {
  return new Runtime(new Services(settings, log, await openStore(settings, log), options.role !== "observer"), options);
}

/** The one service that every door calls. Rules are refused in a `Receipt`; see `refusalOf` for what is thrown. */
export class Runtime {
  readonly settings: Settings;
  readonly log: Log;
  readonly library: Library;
  /** For reading. Every write goes through the methods here. */
  readonly store: RunStore;
  readonly housekeeping: Housekeeping;
  readonly jobs: () => Promise<Jobs>;
  readonly #services: Services;
  readonly #roots: string[] | undefined;

  constructor(services: Services, { role, roots }: RuntimeOptions) {
    ({ settings: this.settings, log: this.log, library: this.library, store: this.store } = services);
    this.#services = services;
    this.#roots = roots;
    this.housekeeping = new Housekeeping(services);
    this.jobs = lazy(
      async () => new (await import("./jobs/jobs.ts")).Jobs(services, this.housekeeping, role === "worker"),
    );
    if (role === "server" || role === "worker") services.patrol.begin(role === "worker");
  }

  async load(source: Source): Promise<Workflow> {
    if ("name" in source) return this.library.find(source.name);
    if ("yaml" in source) return loadWorkflow(source.yaml, BLOCK_TYPES);
    return loadWorkflowFile(resolvePath(source.path, this.settings), BLOCK_TYPES);
  }

  async start(
    source: Source,
    details: { inputs?: JsonObject; title?: string; cwd?: string },
    caller: Caller = {},
  ): Promise<Receipt> {
    const roots = this.#roots;
    if (roots && "path" in source && !(await liesUnder(roots, resolvePath(source.path, this.settings)))) {
      return {
        refusal: refuse(
          "invalid_arguments",
          `path must be a file under ${roots.join(" or ")}. Pass the text as yaml instead.`,
        ),
      };
    }
    const cwd = await resolveRunFolder(details.cwd, this.settings, roots);
    if (typeof cwd !== "string") return { refusal: cwd };
    const result = await launchSteps(
      await this.load(source),
      details.inputs ?? {},
      { title: details.title, cwd },
      this.#services,
    );
    return this.#afterServerSteps(result, caller);
  }

  async report(id: string, report: Report, caller: Caller = {}): Promise<Receipt> {
    const { worker } = this.#services;
    checkSize(report.output, "outputBytes");
    const result = await worker.commit(id, async (run) => {
      const schema = report.status === "success" && findStep(run, report.step)?.plan.outputSchema;
      const mismatch = schema ? await findMismatch(schema, report.output) : undefined;
      const drift = report.next === undefined ? undefined : await driftOf(run);
      return { type: "reportStep", by: { kind: "agent" }, owner: worker.owner, ...report, mismatch, drift };
    });
    const step = result.refusal ? undefined : findStep(result.run, report.step);
    const check = step?.claim && !step.plan.task && worker.executions.find(id, step.claim.number);
    if (check) check.onProgress = caller.progress;
    return this.#afterServerSteps(check ? await check.settled : result, caller);
  }

  async send(id: string, command: Rewind | Cancel | Judge | Answer, caller: Caller = {}): Promise<Receipt> {
    const { ledger, worker } = this.#services;
    checkSize(command, "outputBytes");
    const run = await worker.read(id);
    if (!run) return unknownRun(id);
    const agentRewinds = command.type === "rewind" && command.by.kind === "agent";
    const refusal = refuseChild(run) ?? (agentRewinds ? await this.#refuseUntrusted(run) : undefined);
    if (refusal) return { run, refusal };
    const result = await ledger.commit(id, async (now) =>
      agentRewinds ? { ...command, drift: await driftOf(now) } : command,
    );
    return agentRewinds ? this.#afterServerSteps(result, caller) : result;
  }

  async read(id: string, reader?: "agent"): Promise<Receipt> {
    const run = await this.#services.worker.read(id, reader);
    return run ? { run } : unknownRun(id);
  }

  /** For an agent, which the dashboard then shows as waiting. A refusal is no change. */
  async awaitChange({ id, changes }: Run, patience: Patience & { timeoutMs: number }): Promise<Receipt> {
    const { worker } = this.#services;
    const waiting = this.#services.changes.until(
      id,
      () => worker.read(id, "agent"),
      (now) => now.changes !== changes,
      patience,
    );
    const run = await whileAgentWaits(this.store, id, patience.timeoutMs, waiting);
    return run ? { run } : unknownRun(id);
  }

  isAlive(owner: Owner): boolean {
    return this.#services.worker.isAlive(owner);
  }

  /** Ends this process's commands and releases its claims, so that the next server goes straight on. */
  async close(): Promise<void> {
    await Promise.all([this.#services.patrol.stop(), this.#services.worker.close()]);
    await this.#services.ledger.drain();
    await this.store.close();
  }

  /** While only the server has work, the agent has no use for a reply, so it gets the one that follows. */
  async #afterServerSteps(result: Receipt, { signal, progress }: Caller): Promise<Receipt> {
    const isAgentsTurn = (run: Run): boolean => {
      const working = activeWork(run).filter(({ status }) => status === "running");
      const done = !needsServer(run) || working.some(({ plan }) => !plan.task);
      if (!done && working[0]) progress?.(`Running ${working[0].plan.id}`);
      return done;
    };
    if (result.refusal || isAgentsTurn(result.run)) return result;
    const run = await this.#services.worker.drive(result.run.id, isAgentsTurn, { signal, timeoutMs: LONGEST_WAIT_MS });
    return run ? { ...result, run } : unknownRun(result.run.id);
  }

  /** A block workflow was started with the client's consent, which a rewind does not ask for again. */
  async #refuseUntrusted({ plan }: Run): Promise<Refusal | undefined> {
    if (plan.kind === "steps") return undefined;
    const named = (await this.library.catalogue()).workflows.get(plan.name);
    const file = named && commandsDigest(named.plan) === commandsDigest(plan) ? named.file : undefined;
    return isTrusted({ plan, file }, this.settings) ? undefined : untrusted(plan.name, file, this.settings);
  }
}

function refuseChild({ parent, plan }: Run): Refusal | undefined {
  return (
    parent &&
    refuse("invalid_arguments", `This run of ${quote(plan.name)} is a child of another. Act on ${parent.root} instead.`)
  );
}
