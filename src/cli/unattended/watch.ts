// Stays with unattended runs until they have ended, and then says what became of each.

import { isatty } from "node:tty";
import { activeSteps, findStep, hasEnded, type Run, type Step, statusOf } from "../../engine/run.ts";
import type { SharedDashboard } from "../../http/shared-dashboard.ts";
import { proveTipOf } from "../../runtime/proof/prove.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { messageOf } from "../../support/errors.ts";
import { type ProofView, proofView } from "../../view/proof.ts";
import { withBench } from "../bench.ts";
import { setExitCode } from "../exit-code.ts";
import { EXIT } from "../main.ts";
import { printNote } from "../terminal.ts";
import { Board } from "./board.ts";
import { askForDecision } from "./decisions.ts";
import { resultOf, whatNext } from "./ending.ts";
import { hasReader, stayForReader } from "./staying.ts";

const LATER = "Left for later. Decide on the dashboard or from another terminal, and the run goes on here.";
const BATCH_HELD = "The rest of the batch stays queued, since it would be held up too.";
const TO_GO_ON =
  "Once one held run goes on, all do. For a new key or PATH, stop this command and run `stepgate resume --all`.";

/** `begin` has this process carry the runs. Without `waits`, it stops once only a person can move any of them. */
export async function watchRuns(runtime: Runtime, begin: () => Promise<Run[]>, waits: boolean): Promise<void> {
  const watch = new Watch(runtime, waits);
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => watch.interrupt());
  // Node undoes `nohup`, so a hang-up is heeded only if it takes a terminal away from this process.
  process.on("SIGHUP", [0, 1, 2].some(isatty) ? () => watch.interrupt() : () => {});
  process.stderr.on("error", () => {});
  const dashboard = await dashboardOf(runtime);
  try {
    const followed = await watch.follow(withoutTaken(runtime, await begin()), dashboard?.url);
    const stays = waits && !watch.isInterrupted && (await hasReader(dashboard));
    // Stops the runs, so that the lines printed below stay true. A command that stays has none left, and its page may start more.
    if (!stays) await runtime.carrier.stop();
    const remaining = await asTheyStand(runtime, followed);
    if (remaining.length < followed.length) process.exitCode = EXIT.refused;
    const runs = withoutTaken(runtime, remaining);
    if (runs.length === 0) return;
    const proofs = await proofsOf(runtime, runs, watch.isInterrupted);
    printNote(`\n${runs.map((run) => whatNext(run, proofs.get(run))).join("\n")}`);
    if (runs.filter(({ phase }) => !hasEnded(phase)).length > 1)
      printNote("To carry on with them all, which also retries any that is held up: stepgate resume --all");
    for (const run of runs) console.log(JSON.stringify(resultOf(run, proofs.get(run))));
    setExitCode(runs, waits);
    if (stays && !watch.isInterrupted) await stayForReader(dashboard);
    // The link that was printed above stops working when this command ends.
    else if (dashboard && process.stderr.isTTY) printNote("\nTo open the dashboard later: stepgate viewer");
  } finally {
    await dashboard?.close();
  }
}

/** For a command that has more to do once this run, which it carries, has ended. */
export async function stayWith(runtime: Runtime, run: Run, waits: boolean, signal: AbortSignal): Promise<Run> {
  const [watch, dashboard] = [new Watch(runtime, waits), await dashboardOf(runtime)];
  signal.addEventListener("abort", () => watch.interrupt());
  if (signal.aborted) watch.interrupt();
  try {
    return (await watch.follow(await asTheyStand(runtime, [run]), dashboard?.url))[0] ?? run;
  } finally {
    await dashboard?.close();
  }
}

async function dashboardOf(runtime: Runtime): Promise<SharedDashboard | undefined> {
  if (!runtime.settings.http.dashboard) return undefined;
  return (await import("../../http/shared-dashboard.ts")).shareDashboard(runtime);
}

/** If two commands resume a run at once, only the one that carries it reports on it. */
function withoutTaken({ carrier }: Runtime, runs: Run[]): Run[] {
  const taken = new Set(runs.filter((run) => carrier.isTaken(run)));
  for (const run of taken) printNote(`${run.id} is carried by process ${run.carrier?.pid}.`);
  return runs.filter((run) => !taken.has(run));
}

/** A run that has been deleted is kept in the list only if it was seen to end. */
async function asTheyStand({ store }: Runtime, seen: Run[]): Promise<Run[]> {
  const runs: Run[] = [];
  for (const last of seen) {
    const run = await store.load(last.id).catch(() => last);
    if (run || hasEnded(last.phase)) runs.push(run ?? last);
    else printNote(`${last.id} was deleted.`);
  }
  return runs;
}

/** This runs no check unless a branch has moved since its run made the evidence. */
async function proofsOf(
  { settings, store, log }: Runtime,
  runs: Run[],
  isInHurry: boolean,
): Promise<Map<Run, ProofView>> {
  const proofs = new Map<Run, ProofView>();
  for (const run of runs.filter(({ phase, repository }) => phase === "completed" && repository)) {
    try {
      const proof = await withBench(settings, isInHurry ? "kept" : undefined, (bench) => proveTipOf(run, store, bench));
      proofs.set(run, proofView({ ...proof, run: undefined }, []));
    } catch (error) {
      log.warn(`Could not judge the commit of ${run.id}: ${messageOf(error)}`);
    }
  }
  return proofs;
}

class Watch {
  isInterrupted = false;
  readonly #runtime: Runtime;
  readonly #waits: boolean;
  /** As last seen, in the order in which they were given. */
  readonly #runs = new Map<string, Run>();
  readonly #stopped = new AbortController();
  /** What the person has been asked, by `keyOf`. */
  readonly #asked = new Set<string>();
  #asking: { run: string; step: string; key: string; withdraw: AbortController; done: Promise<void> } | undefined;

  constructor(runtime: Runtime, waits: boolean) {
    this.#runtime = runtime;
    this.#waits = waits;
  }

  interrupt(): void {
    this.isInterrupted = true;
    this.#stop();
  }

  #stop(): void {
    this.#stopped.abort();
  }

  async follow(runs: Run[], dashboard: string | undefined): Promise<Run[]> {
    if (runs.length === 0) return [];
    const { carrier } = this.#runtime;
    const { signal } = this.#stopped;
    const board = new Board(this.#runs);
    for (const run of runs) this.#runs.set(run.id, run);
    for (const run of runs) board.note(headingOf(run, runs.length > 1));
    if (dashboard) board.note(`Watch at ${dashboard}${pageOf(runs)}`);
    let wasHeld = false;
    const see = (run: Run, isQuiet = false): void => {
      this.#runs.set(run.id, run);
      board.update(run, isQuiet);
      const isHeld = runs.some(({ id }) => carrier.holdsBack(id));
      if (isHeld && !wasHeld) board.note(this.#waits ? `${BATCH_HELD}\n${TO_GO_ON}` : BATCH_HELD);
      wasHeld = isHeld;
      const isAtRest = (each: Run): boolean =>
        !carrier.carries(each.id) || (!this.#waits && (statusOf(each) === "waiting" || carrier.holdsBack(each.id)));
      if ([...this.#runs.values()].every(isAtRest)) this.#stop();
      this.#ask(board);
    };
    carrier.onSeen = see;
    for (const run of runs) see(run, true);
    if (!signal.aborted) await new Promise((resolve) => signal.addEventListener("abort", resolve));
    carrier.onSeen = () => {};
    await this.#asking?.done;
    board.close();
    return [...this.#runs.values()];
  }

  /** Asks one question at a time, and each only once. */
  #ask(board: Board): void {
    const { signal } = this.#stopped;
    if (this.#asking) {
      const { run, step, key, withdraw } = this.#asking;
      const now = findStep(this.#runs.get(run) as Run, step);
      if (now?.status !== "waiting" || keyOf(run, now) !== key) withdraw.abort();
      return;
    }
    if (signal.aborted || !this.#waits || !canAsk()) return;
    for (const run of this.#runs.values()) {
      const step = activeSteps(run).find((each) => each.status === "waiting" && !this.#asked.has(keyOf(run.id, each)));
      if (!step || hasEnded(run.phase)) continue;
      const [key, withdraw] = [keyOf(run.id, step), new AbortController()];
      this.#asked.add(key);
      const done = this.#decide(board, run, step, AbortSignal.any([signal, withdraw.signal])).finally(() => {
        this.#asking = undefined;
        this.#ask(board);
      });
      this.#asking = { run: run.id, step: step.plan.id, key, withdraw, done };
      return;
    }
  }

  async #decide(board: Board, run: Run, step: Step, signal: AbortSignal): Promise<void> {
    try {
      const request = await board.lend(() => askForDecision(this.#runtime, run, step, signal));
      if (!request) return board.note(LATER);
      // The budget may be a child workflow's own.
      const { refusal } = await this.#runtime.send(step.obstacle?.shortfall?.run ?? run.id, request);
      if (!refusal) return;
      board.note(refusal.message);
      if (refusal.code === "files_changed") this.#asked.delete(keyOf(run.id, step));
    } catch (error) {
      if (!this.#stopped.signal.aborted) board.note(signal.aborted ? "That was decided elsewhere." : messageOf(error));
    }
  }
}

/** If standard error goes to a log, nobody sees the question, and it would swallow what they type. */
function canAsk(): boolean {
  return process.stdin.isTTY && process.stderr.isTTY && !process.stdin.readableEnded;
}

function keyOf(run: string, { ticket, waitingSince }: Step): string {
  return `${run} ${ticket} ${waitingSince}`;
}

function pageOf([first, ...rest]: Run[]): string {
  if (rest.length === 0) return `/#/runs/${first?.id}`;
  const batch = first?.unattended?.batch?.id;
  return batch && rest.every(({ unattended }) => unattended?.batch?.id === batch) ? `/#/batches/${batch}` : "";
}

function headingOf({ id, title, plan, unattended }: Run, isOneOfMany: boolean): string {
  const number = isOneOfMany && unattended?.batch ? `[${unattended.batch.number}] ` : "";
  return `${number}${id}  ${title ?? plan.name}`;
}
