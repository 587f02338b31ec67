import { join } from "node:path";
import type { Json } from "../../base/json.ts";
import type { Settle } from "../../engine/commands.ts";
import { withTrail } from "../../engine/evolve-code.ts";
import { outcomeNeedsBreaches } from "../../engine/outcomes.ts";
import { type Address, type Claim, isServerWork, type Owner, type Run, type Work } from "../../engine/run.ts";
import { claimedWork } from "../../engine/server-commands.ts";
import type { RunCommand } from "../../process/command.ts";
import { Spawner } from "../../process/spawner.ts";
import { StorageError } from "../../store/storage-error.ts";
import { isDiskFull, messageOf } from "../../support/errors.ts";
import { lazy } from "../../support/lazy.ts";
import { checkDepth } from "../../workflow/limits.ts";
import type { Receipt } from "../receipt.ts";
import type { Runs } from "../runs.ts";
import type { Assignment, Performed, Surroundings } from "./assignment.ts";
import { insist } from "./insist.ts";
import { LiveOutput } from "./live.ts";

const OVERTAKEN = new Error("The work is no longer wanted.");

const tasks = lazy(() => import("./tasks.ts"));
const checks = lazy(() => import("../gates/checks.ts"));
const sealed = lazy(() => import("../gates/breaches.ts"));
const agents = lazy(() => import("../agents/step.ts"));
const setUp = lazy(() => import("../unattended/set-up.ts"));
const ownEvidence = lazy(() => import("../proof/own-evidence.ts"));
const commits = lazy(() => import("../code/commit.ts"));

export interface ActiveClaim {
  address: Address;
  controller: AbortController;
  /** Told what a check is doing, for a client that is still listening. */
  onProgress?: (message: string) => void;
  settled: Promise<Receipt>;
}

/** The checks and tasks that this process is running, each for as long as its claim stands. */
export class ActiveClaims {
  readonly #surroundings: Surroundings;
  readonly #spawner: Spawner;
  readonly #byRun = new Map<string, Map<number, ActiveClaim>>();
  /** The runs whose base is being tried beside their agent's work. */
  readonly #trials = new Map<string, { controller: AbortController; settled: Promise<unknown> }>();
  #unwatch: (() => void) | undefined;
  #isClosed = false;

  constructor(surroundings: Surroundings, owner: Owner) {
    this.#surroundings = surroundings;
    this.#spawner = new Spawner(join(surroundings.settings.runsDir, ".groups"), owner);
  }

  find(id: string, { number }: Claim): ActiveClaim | undefined {
    return this.#byRun.get(id)?.get(number);
  }

  /** Starts a task, or the checks of a reported output, and submits how it ends. */
  start(run: Run, work: Work, claim: Claim, reported: Json, runs: Runs): void {
    const { store, settings, log, library } = this.#surroundings;
    this.#unwatch ??= store.watch((id) => this.#lookAgain(id));
    const controller = new AbortController();
    if (this.#isClosed) controller.abort(OVERTAKEN);
    const assignment: Assignment = {
      store,
      settings,
      log,
      library,
      run,
      work,
      claim,
      runs,
      signal: controller.signal,
      runCommand: (command, options) => this.#spawner.run(command, options),
      live: new LiveOutput(store, settings.secrets.withCredentials(), run.id, claim),
      progress: (message) => active.onProgress?.(message),
    };
    const ofRun = this.#byRun.get(run.id) ?? new Map<number, ActiveClaim>();
    const settled = perform(assignment, reported)
      .then((performed) => settle(assignment, performed))
      .finally(() => {
        ofRun.delete(claim.number);
        if (ofRun.size === 0) this.#byRun.delete(run.id);
      });
    settled.catch((error) => log.warn(`Could not record the end of ${work.plan.id} in ${run.id}: ${messageOf(error)}`));
    const active: ActiveClaim = { address: work.address, controller, settled };
    this.#byRun.set(run.id, ofRun.set(claim.number, active));
  }

  /** Tries the base's tests while the agent works. It needs no claim, since the `tests` gate would do the same. */
  tryBase(run: Run, runs: Runs): void {
    const { store, settings, log } = this.#surroundings;
    if (this.#isClosed) return;
    this.#unwatch ??= store.watch((id) => this.#lookAgain(id));
    const controller = new AbortController();
    const runCommand: RunCommand = (command, options) => this.#spawner.run(command, options);
    const runner = { settings, runCommand, signal: controller.signal, progress() {}, live: { add() {} } };
    const settled = ownEvidence()
      .then(({ obstacleToTests }) => obstacleToTests(run, runner))
      .then((obstacle) => obstacle && runs.submit(run.id, { type: "holdSteps", obstacle }))
      .catch(
        (error) => controller.signal.aborted || log.warn(`Could not try the tests of ${run.id}: ${messageOf(error)}`),
      )
      .finally(() => this.#trials.delete(run.id));
    this.#trials.set(run.id, { controller, settled });
  }

  /** Ends whatever the run no longer wants. A claim that has gone never comes back, so an old copy of the run is safe. */
  dropOvertaken(id: string, run: Run | undefined): void {
    if (run?.phase !== "running") this.#trials.get(id)?.controller.abort(OVERTAKEN);
    for (const [claim, { address, controller }] of this.#byRun.get(id) ?? []) {
      if (!run || (run.claims >= claim && !claimedWork(run, address, claim))) controller.abort(OVERTAKEN);
    }
  }

  /** Ends the commands that dead processes left running. `lost` are owners whose claims were found abandoned. */
  endStrays(lost: Owner[] = []): void {
    this.#spawner.endStrays(lost);
  }

  /** Ends every command at once, and releases the claims. */
  async close(): Promise<void> {
    this.#isClosed = true;
    this.#unwatch?.();
    const all = [...this.#byRun.values(), this.#trials].flatMap((each) => [...each.values()]);
    for (const { controller } of all) controller.abort(OVERTAKEN);
    this.#spawner.close();
    await Promise.allSettled(all.map(({ settled }) => settled));
  }

  /** Another process may have cancelled, rewound or deleted a run whose command is running here. */
  #lookAgain(id: string): void {
    const { store, log } = this.#surroundings;
    if (!this.#byRun.has(id) && !this.#trials.has(id)) return;
    store.load(id).then(
      (run) => this.dropOvertaken(id, run),
      (error) => log.warn(messageOf(error)),
    );
  }
}

/** Turns every ending into an outcome that can be stored. Otherwise the work would count as lost, and be run again. */
async function perform(assignment: Assignment, reported: Json): Promise<Performed> {
  const { work, signal, live } = assignment;
  try {
    const { outcome, ...found } = await doClaimed(assignment, reported);
    checkDepth(outcome, "resultDepth");
    // A failure after a stop is put down to the stop.
    const wasStopped = signal.aborted && (outcome.kind === "failed" || outcome.kind === "unmet");
    return { outcome: wasStopped ? { kind: "interrupted", output: outcome.output } : outcome, ...found };
  } catch (error) {
    if (signal.aborted) return { outcome: { kind: "interrupted" } };
    // A full disk fails a block, whose work is to write. It must not cost an agent an attempt.
    if (error instanceof StorageError || (!work.plan.task && isDiskFull(error))) return { outcome: { kind: "lost" } };
    return { outcome: { kind: "failed", output: work.output ?? reported, reason: messageOf(error), crashed: true } };
  } finally {
    live.close();
  }
}

async function doClaimed(assignment: Assignment, reported: Json): Promise<Performed> {
  const { run, work } = assignment;
  if (work.duty === "setUp") return { outcome: await (await setUp()).prepareRun(assignment) };
  const perform = (): Promise<Performed> => doWork(assignment, reported);
  return run.unattended?.worktree ? (await setUp()).inOwnFolder(assignment, perform) : perform();
}

async function doWork(assignment: Assignment, reported: Json): Promise<Performed> {
  const { plan, duty, agent } = assignment.work;
  if (agent && assignment.claim.agentSince)
    return { outcome: await (await agents()).performAgentStep(assignment, agent) };
  if (duty === "commit") return (await commits()).commitStep(assignment);
  return plan.task
    ? (await tasks()).performTask(assignment, plan.task)
    : (await checks()).checkReport(assignment, reported);
}

async function settle(
  { run, work, claim, signal, runs, settings }: Assignment,
  performed: Performed,
): Promise<Receipt> {
  const { address, ticket, plan } = work;
  const commandFor = async (now: Run): Promise<Settle> => {
    const breaches = outcomeNeedsBreaches(plan, performed.outcome)
      ? await (await sealed()).breachesAtWorst(withTrail(now, performed.trail), settings)
      : undefined;
    return { type: "settle", address, ticket, claim: claim.number, ...performed, breaches };
  };
  const submit = (): Promise<Receipt> => runs.submit(run.id, commandFor);
  return isServerWork(work) ? insist(signal, submit) : submit();
}
