import type { JsonObject } from "../base/json.ts";
import { quote } from "../base/text.ts";
import { BLOCK_TYPES } from "../blocks/registry.ts";
import type { Answer, Breaches, Cancel, ReportStep, RetryNow, Rewind, Ruling, SetBudget } from "../engine/commands.ts";
import { isServersTurn } from "../engine/due.ts";
import { refuseChild } from "../engine/guidance.ts";
import { reportNeedsBreaches } from "../engine/outcomes.ts";
import { hasCommits } from "../engine/plan.ts";
import { isRefusal, type Refusal, refuse } from "../engine/refusal.ts";
import { activeWork, findStep, isServerWork, type Owner, type Run } from "../engine/run.ts";
import { AdminToken } from "../store/admin-token.ts";
import { openStore } from "../store/open.ts";
import type { RunStore } from "../store/run-store.ts";
import { lazy } from "../support/lazy.ts";
import type { Log } from "../support/log.ts";
import { resolvePath, type Settings } from "../support/settings.ts";
import { checkedOf } from "../view/checked.ts";
import type { Standing } from "../view/standing.ts";
import { bindToProject, defaultFolderOf } from "../workflow/binding.ts";
import { Library } from "../workflow/library.ts";
import { checkSize } from "../workflow/limits.ts";
import { loadWorkflow, loadWorkflowFile } from "../workflow/load.ts";
import { isTrusted, trustDigest } from "../workflow/trust.ts";
import type { Workflow } from "../workflow/workflow.ts";
import type { RunCode } from "./code/run-code.ts";
import { findMismatch } from "./gates/output-schema.ts";
import { Housekeeping } from "./housekeeping.ts";
import type { Jobs } from "./jobs/jobs.ts";
import type { Landings } from "./landing/landings.ts";
import { launchSteps, untrusted, warnOfMissingTools } from "./launch.ts";
import { credentialsOf } from "./masking.ts";
import { Patrol } from "./patrol.ts";
import { type Receipt, receiptOf } from "./receipt.ts";
import { Reconciler } from "./reconciler.ts";
import { counterpartOf, liesUnder, repositoryAt, resolveMove, resolveRunFolder } from "./run-folder.ts";
import { ThisProcess } from "./this-process.ts";
import { Carrier } from "./unattended/carrier.ts";
import type { Caller, Patience } from "./waiters.ts";
import { ActiveClaims } from "./work/active-claims.ts";
import type { Surroundings } from "./work/assignment.ts";
import { whileAgentWaits } from "./work/live.ts";

/** Below the five minutes after which Codex gives up on a call. */
const LONGEST_WAIT_MS = 240_000;

const holds = lazy(() => import("./holds.ts"));

export interface RuntimeOptions {
  /**
   * An `observer` passes on a person's commands and runs nothing. A `runner` also does the work that it is asked for, a
   * `server` also patrols the runs of its folder. A `worker` also takes a team's jobs, and this machine's unattended
   * runs whose process has gone.
   */
  role: "observer" | "runner" | "server" | "worker";
  /** For remote clients: the folders under which a `path` or `cwd` must lie. Such a server takes a team's jobs. */
  roots?: string[];
}

/** `cwd` is the folder that the agent names. `agentCwd` is the one that it is in, as the hooks tell. */
interface Places {
  cwd?: string;
  agentCwd?: string;
}

export type Request = Rewind | Cancel | Ruling | Answer | RetryNow | SetBudget;
export type Source = { yaml: string } | { path: string } | { name: string };
export type Report = Pick<ReportStep, "step" | "status" | "output" | "next" | "ticket" | "client"> & Places;

export async function openRuntime(settings: Settings, log: Log, options: RuntimeOptions): Promise<Runtime> {
  const [store, library] = [await openStore(settings, log), new Library(settings, BLOCK_TYPES)];
  const runtime = new Runtime({ settings, log, store, library }, options);
  await runtime.adminToken.keep();
  return runtime;
}

/** The one service that every door calls. Rules are refused in a `Receipt`; see `refusalOf` for what is thrown. */
export class Runtime {
  readonly settings: Settings;
  readonly log: Log;
  readonly library: Library;
  /** For reading. Every write goes through the methods here. */
  readonly store: RunStore;
  readonly adminToken: AdminToken;
  readonly housekeeping: Housekeeping;
  readonly jobs: () => Promise<Jobs>;
  readonly code: () => Promise<RunCode>;
  readonly landings: () => Promise<Landings>;
  readonly carrier: Carrier;
  readonly #self: ThisProcess;
  readonly #claims: ActiveClaims;
  readonly #runs: Reconciler;
  readonly #patrol: Patrol | undefined;
  readonly #roots: string[] | undefined;

  constructor(surroundings: Surroundings, { role, roots }: RuntimeOptions) {
    ({ settings: this.settings, log: this.log, library: this.library, store: this.store } = surroundings);
    const isWorker = role === "worker";
    this.#roots = roots;
    this.#self = new ThisProcess(this.store, this.settings, role !== "observer");
    this.#claims = new ActiveClaims(surroundings, this.#self.owner);
    this.#runs = new Reconciler(surroundings, this.#self, this.#claims);
    this.adminToken = new AdminToken(this.store, this.settings.http.adminToken, this.log);
    this.carrier = new Carrier(this.#self, this.#runs, this.log);
    this.housekeeping = new Housekeeping(surroundings, this.#claims);
    this.jobs = lazy(async () => {
      const { Jobs } = await import("./jobs/jobs.ts");
      return new Jobs(surroundings, this.#runs, this.housekeeping, isWorker);
    });
    this.code = lazy(
      async () => new (await import("./code/run-code.ts")).RunCode(surroundings, this.#self, this.#runs),
    );
    this.landings = lazy(async () => {
      const { Landings } = await import("./landing/landings.ts");
      return new Landings(surroundings, this.#self, this.#runs, this.carrier);
    });
    if (role === "server" || isWorker)
      this.#patrol = new Patrol(
        surroundings,
        this.#self,
        this.#runs,
        this.#claims,
        isWorker ? this.carrier : undefined,
      );
  }

  async load(source: Source): Promise<Workflow> {
    if ("name" in source) return this.library.find(source.name);
    const loading =
      "yaml" in source
        ? loadWorkflow(source.yaml, BLOCK_TYPES)
        : loadWorkflowFile(resolvePath(source.path, this.settings), BLOCK_TYPES);
    return this.library.withIncludes(await loading);
  }

  /** As `load`, with what needs a look at this project. */
  async validate(source: Source): Promise<Workflow> {
    return (await import("./validation.ts")).validateHere(await this.load(source), this.library, this.settings);
  }

  async start(
    source: Source,
    details: { inputs?: JsonObject; title?: string } & Places,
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
    const written = await this.load(source);
    const usual = counterpartOf(defaultFolderOf(written, this.settings), details.agentCwd) ?? written.folder;
    const cwd = await resolveRunFolder(details.cwd ?? usual, this.settings, roots);
    if (typeof cwd !== "string") return { refusal: cwd };
    const { inputs = {}, title } = details;
    const workflow = await bindToProject(written, this.settings, cwd);
    const repository = workflow.plan.checkpoints === false ? undefined : await repositoryAt(cwd, this.settings);
    const launch = launchSteps(workflow, inputs, { title, cwd, repository }, this.settings);
    if (isRefusal(launch)) return { refusal: launch };
    const warnings = [...warnOfMissingTools(workflow, this.settings), ...(await this.#warnOfCompany(cwd))];
    const run = await this.#runs.create(launch);
    if (run.plan.suite) this.#claims.tryBase(run, this.#runs);
    if (run.code?.links[0] && hasCommits(run.plan))
      warnings.push(...(await (await this.code()).warnOfUncommitted(run)));
    return this.#afterServerSteps({ run, warnings }, caller);
  }

  /** Answers once the report's checks have ended, and the server has done the steps that follow it. */
  async report(id: string, { cwd, agentCwd, ...report }: Report, caller: Caller = {}): Promise<Receipt> {
    checkSize(report.output, "outputBytes");
    const known = cwd === undefined ? undefined : (await this.read(id)).run;
    const move = known && cwd ? await resolveMove(known, cwd, this.settings, this.#roots) : {};
    if (isRefusal(move)) return { run: known, refusal: move };
    const receipt = await this.#runs.submit(id, async (run) => {
      const plan = findStep(run, report.step)?.plan;
      const schema = report.status === "success" && plan?.outputSchema;
      const needsBreaches = plan && reportNeedsBreaches(plan, report);
      return {
        type: "reportStep",
        by: { kind: "agent" },
        owner: this.#self.owner,
        ...report,
        output: (await credentialsOf(run, this.settings)).mask(report.output),
        ...move,
        strayedTo: cwd === undefined ? counterpartOf(run.cwd, agentCwd) : undefined,
        mismatch: schema ? await findMismatch(schema, report.output, this.settings.secrets) : undefined,
        breaches: needsBreaches ? await this.#breachesIn({ ...run, ...move.moveTo }) : undefined,
      };
    });
    const step = receipt.refusal ? undefined : findStep(receipt.run, report.step);
    const checks = step?.claim && !isServerWork(step) && this.#claims.find(id, step.claim);
    if (checks) checks.onProgress = caller.progress;
    return this.#afterServerSteps(checks ? await checks.settled : receipt, caller);
  }

  async send(id: string, command: Request, caller: Caller = {}): Promise<Receipt> {
    checkSize(command, "outputBytes");
    const { run, refusal: unknown } = await this.read(id);
    if (unknown) return { refusal: unknown };
    if (command.type === "setBudget") return (await holds()).setBudget(run, command, this.#runs, this.store);
    const agentRewinds = command.type === "rewind" && command.by.kind === "agent";
    const refusal = refuseChild(run) ?? (agentRewinds ? await this.#refuseUntrusted(run) : undefined);
    if (refusal) return { run, refusal };
    if (command.type === "rewind") return this.#rewind(run, command, caller);
    if (command.type === "retry") return (await holds()).retryWithBatch(run, command, this.#runs, this);
    if (!isRuling(command) || !run.repository) return this.#runs.submit(id, command);
    const code = await this.code();
    const warnings = await code.warnOfUnseen(run, command);
    const receipt = await this.#runs.submit(id, async (now) => ({
      ...command,
      checkpoint: await code.checkpointForDecision(now),
    }));
    return receipt.refusal ? receipt : { ...receipt, warnings };
  }

  /** Changes nothing. */
  async read(id: string): Promise<Receipt> {
    return receiptOf(id, await this.store.load(id));
  }

  /** Where the run stands with its proof, by kept evidence alone. */
  async standingOf(run: Run): Promise<Standing> {
    return (await this.landings()).standingOf(run);
  }

  /** The steps that its proof confirms. Git is asked only if some step's checks are outdated. */
  async confirmedIn(run: Run): Promise<string[]> {
    if (!run.steps.some((step) => checkedOf(run, step) === "outdated")) return [];
    const standing = await this.standingOf(run);
    return "confirmed" in standing ? standing.confirmed : [];
  }

  /** For an agent that is about to carry on with a run, and so must not be shown a dead server's claims. */
  async pickUp(id: string): Promise<Receipt> {
    return receiptOf(id, await this.#runs.reconcile(id, "reader"));
  }

  /** Waits for a change to the run, while the dashboard shows the agent as waiting. A refusal is no change. */
  async awaitChange({ id, changeCount }: Run, patience: Patience & { timeoutMs: number }): Promise<Receipt> {
    const waiting = this.#runs.attend(id, "reader", (now) => now.changeCount !== changeCount, patience);
    return receiptOf(id, await whileAgentWaits(this.store, id, this.#self.owner, waiting));
  }

  /** Names the dashboard that notifications link to, where that may not be the one on the usual port. */
  linkTo(dashboard: { url: string | undefined }): void {
    this.#runs.notifier.dashboardUrl = () => dashboard.url;
  }

  readonly isAlive = (owner: Owner): boolean => this.#self.isAlive(owner);

  async close(): Promise<void> {
    this.adminToken.close();
    await Promise.all([this.#patrol?.stop(), this.#runs.close()]);
    await this.store.close();
  }

  async #rewind(before: Run, command: Rewind, caller: Caller): Promise<Receipt> {
    const byAgent = command.by.kind === "agent";
    const receipt = await this.#runs.submit(before.id, async (run) => ({
      ...command,
      breaches: byAgent ? await this.#breachesIn(run) : undefined,
      maybeUsers: byAgent || !run.repository ? undefined : await (await this.code()).changedWhileReading(run),
    }));
    if (!receipt.refusal && before.repository)
      receipt.warnings = await (await this.code()).warnOfFilesLeft(before, receipt.run, command);
    return byAgent ? this.#afterServerSteps(receipt, caller) : receipt;
  }

  async #breachesIn(run: Run): Promise<Breaches> {
    return (await import("./gates/breaches.ts")).breachesIn(run, this.settings);
  }

  /** Whatever changes in a folder counts for every run that is at work there. */
  async #warnOfCompany(cwd: string): Promise<string[]> {
    const { runs } = await this.store.list({ kind: "steps", statuses: ["running", "waiting"], cwd }, { limit: 1 });
    return runs.map(
      ({ run_id, workflow }) =>
        `Another run is unfinished in this folder: ${run_id} of ${quote(workflow)}. Each will take the other's changes for its own. To work on both, start this one again in a worktree of its own (git worktree add), given as cwd.`,
    );
  }

  async #afterServerSteps(receipt: Receipt, { signal, progress }: Caller): Promise<Receipt> {
    const isAgentsTurn = (run: Run): boolean => {
      if (!isServersTurn(run)) return true;
      const working = activeWork(run).find(({ status }) => status === "running");
      if (working) progress?.(`Running ${working.plan.id}`);
      return false;
    };
    if (receipt.refusal || isAgentsTurn(receipt.run)) return receipt;
    const { id } = receipt.run;
    const run = await this.#runs.attend(id, "driver", isAgentsTurn, { signal, timeoutMs: LONGEST_WAIT_MS });
    return run ? { ...receipt, run } : receiptOf(id, run);
  }

  /** The client asked before a block workflow started, but will not ask before a rewind. So a rewind needs trust. */
  async #refuseUntrusted({ plan }: Run): Promise<Refusal | undefined> {
    if (plan.kind === "steps") return undefined;
    const named = (await this.library.catalogue()).workflows.get(plan.name);
    const file =
      named && trustDigest({ ...named.plan, agents: plan.agents }) === trustDigest(plan) ? named.file : undefined;
    return isTrusted({ plan, file }, this.settings) ? undefined : untrusted(plan.name, file, this.settings);
  }
}

function isRuling(command: Request): command is Ruling {
  return command.type === "approve" || command.type === "reject" || command.type === "waive";
}
