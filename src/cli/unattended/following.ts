import { activeSteps, findStep, hasEnded, type Run, type Step } from "../../engine/run.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { messageOf } from "../../support/errors.ts";
import { Board } from "./board.ts";
import { askForDecision } from "./decisions.ts";

const LATER = "Left for later. Decide on the dashboard or from another terminal, and the run goes on here.";
const BATCH_HELD = "The rest of the batch stays queued, since it would be held up too.";
const TO_GO_ON =
  "Once one held run goes on, all do. For a new key or PATH, stop this command and run `stepgate resume --all`.";

export class Watch {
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
      const staysFor = this.#waits ? "anything" : "nothing";
      if ([...this.#runs.keys()].every((id) => carrier.isAtRest(id, staysFor))) this.#stopped.abort();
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
