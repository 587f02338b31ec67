// Shows unattended runs on standard error: a line for each thing that happens, and at a terminal where each run is now.
import { clearScreenDown, moveCursor } from "node:readline";
import { clip, head } from "../../base/text.ts";
import { describeCost } from "../../engine/amounts.ts";
import { describeHold } from "../../engine/guidance.ts";
import { activeSteps, hasEnded, type Run, type Step, statusOf } from "../../engine/run.ts";
import { progressOf } from "../../engine/summary.ts";
import { printable } from "../../support/printable.ts";
import { howToAnswer } from "../advice.ts";
import { duration, indent, MARKS, timeTaken } from "../terminal.ts";

const REDRAW_MS = 1000;
const LONGEST_DETAIL = 1500;

export class Board {
  readonly #runs: Map<string, Run>;
  /** What was last said of each step. */
  readonly #said = new Map<string, string>();
  readonly #timer: NodeJS.Timeout | undefined;
  #drawnRows = 0;
  /** Lines that wait until a person has answered a question. */
  #heldBack: string[] | undefined;

  constructor(runs: Map<string, Run>) {
    this.#runs = runs;
    if (process.stderr.isTTY) this.#timer = setInterval(() => this.#write([]), REDRAW_MS);
  }

  /** With `isQuiet`, steps that have ended are not printed. It is for the first look at a run. */
  update(run: Run, isQuiet = false): void {
    const label = this.#runs.size > 1 ? `[${run.unattended?.batch?.number ?? run.id}] ` : "";
    const news = run.steps.flatMap((step) => {
      const [key, state] = [`${run.id} ${step.plan.id}`, stateOf(run, step)];
      const line = `${step.ticket} ${state}`;
      if (state === undefined || this.#said.get(key) === line) return [];
      this.#said.set(key, line);
      return isQuiet && step.status !== "running" && step.status !== "waiting" ? [] : label + lineOf(run, step, state);
    });
    if (news.length > 0) this.#write(news);
  }

  note(text: string): void {
    this.#write([text]);
  }

  /** Prints nothing until `use` has finished. */
  async lend<Value>(use: () => Promise<Value>): Promise<Value> {
    this.#erase();
    this.#heldBack = [];
    try {
      return await use();
    } finally {
      const lines = this.#heldBack;
      this.#heldBack = undefined;
      this.#write(lines);
    }
  }

  close(): void {
    clearInterval(this.#timer);
    this.#erase();
  }

  #write(lines: string[]): void {
    if (this.#heldBack) {
      this.#heldBack.push(...lines);
      return;
    }
    this.#erase();
    const rows = this.#timer ? this.#rows() : [];
    if (lines.length + rows.length > 0) console.error([...lines.map(printable), ...rows].join("\n"));
    this.#drawnRows = rows.length;
  }

  #erase(): void {
    if (this.#drawnRows === 0) return;
    moveCursor(process.stderr, 0, -this.#drawnRows);
    clearScreenDown(process.stderr);
    this.#drawnRows = 0;
  }

  #rows(): string[] {
    const all = [...this.#runs.values()];
    const begun = all.filter(({ phase }) => phase === "running");
    const shown = begun.slice(0, Math.max(1, (process.stderr.rows || 24) - 4));
    const counts = [
      [begun.length - shown.length, "more under way"],
      [all.filter(({ phase }) => phase === "queued").length, "queued"],
      [all.filter(({ phase }) => hasEnded(phase)).length, "ended"],
    ].flatMap(([count, what]) => (count && all.length > 1 ? `${count} ${what}` : []));
    // Switches wrapping off, since a wrapped row could not be erased.
    const unwrapped = (row: string): string =>
      `\u001b[?7l${head(printable(row.replace(/[\n\t]/g, " ")), 300)}\u001b[?7h`;
    return ["", ...shown.map(rowOf), ...(counts.length > 0 ? [counts.join(", ")] : [])].map(unwrapped);
  }
}

function rowOf(run: Run): string {
  const { done, total } = progressOf(run);
  const steps = activeSteps(run).map(({ plan }) => plan.id);
  return [
    `${MARKS[statusOf(run) === "waiting" ? "waiting" : "running"]} ${done}/${total}`,
    steps.join(", "),
    duration(Date.now() - Date.parse(run.startedAt ?? run.createdAt)),
    describeCost(run.spent),
    run.title,
  ]
    .filter(Boolean)
    .join("  ");
}

function stateOf(run: Run, step: Step): string | undefined {
  const { status, claim, obstacle, question, duty, agent, inserted, corrections } = step;
  if (status === "pending" || inserted) return undefined;
  if (obstacle) return `held up\n${describeHold(run, step)}`;
  if (question) return `asks\n${question.text}\n${howToAnswer(run, step)}`;
  if (status === "waiting")
    return `waits for your approval\n${step.reason ? `${step.reason}\n` : ""}To decide: stepgate show ${run.id}`;
  if (status !== "running") return `${status}${step.reason && status === "failed" ? `\n${step.reason}` : ""}`;
  if (!claim) return undefined;
  if (duty) return duty === "setUp" ? "setting up its folder" : "committing";
  if (!claim.agentSince || !agent) return step.plan.task?.type ?? "checking";
  const why = corrections ? step.correction : step.cause === "retry" ? step.feedback : undefined;
  return `${agent} is working${why ? `\n${why}` : ""}`;
}

function lineOf(run: Run, { plan, status, attempt, startedAt, endedAt }: Step, state: string): string {
  const [words, ...detail] = state.split("\n");
  const facts = [
    plan.id,
    words,
    attempt > 1 && `attempt ${attempt} of ${plan.maxAttempts}`,
    status !== "running" && timeTaken({ startedAt, endedAt }),
    status !== "running" && run.spent && describeCost(run.spent)?.concat(" so far"),
  ];
  const more = detail.length > 0 ? `\n${indent(clip(detail.join("\n"), LONGEST_DETAIL), 4)}` : "";
  return `${MARKS[status]} ${facts.filter(Boolean).join("  ")}${more}`;
}
