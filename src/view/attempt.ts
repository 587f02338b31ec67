// One start of a step or of a block's item, with all that followed from it.
import type { OfItem } from "../engine/plan.ts";
import type { HistoryEntry } from "./history.ts";

export interface Span {
  /** It is `lost` if its process died, at a time that nobody noted. */
  kind: "work" | "check" | "wait" | "lost";
  from: number;
  to?: number;
}

/** What a loop read when it started, and the work on it. */
export interface ItemList {
  loop: string;
  entry: HistoryEntry;
  /** Of the loop's start. */
  ticket: number;
  labels: string[];
  attempts: Attempt[];
  isDropped?: boolean;
}

type Ending = "completed" | "failed" | "rejected" | "waived" | "cancelled" | "skipped";

export class Attempt {
  readonly step: string;
  readonly start: HistoryEntry;
  readonly visit: number;
  /** The server does it, with a block. */
  readonly isTask: boolean;
  /** Of a step that a loop inserted. */
  readonly ofItem?: OfItem & { list: ItemList };
  ticket: number;
  state: "running" | "waiting" | Ending = "running";
  end?: HistoryEntry;
  readonly spans: Span[] = [];
  /** Its step has since been set back to pending. */
  isReset = false;
  /** It sent the run to a step that was already done. */
  hasSentBack = false;
  /** Its agent declined the run's task. */
  hasDeclined = false;

  readonly notes: HistoryEntry[] = [];
  result?: HistoryEntry;
  /** What it had produced when it was cut short. */
  remains?: HistoryEntry;
  readonly checks: HistoryEntry[] = [];
  readonly questions: HistoryEntry[] = [];
  answer?: HistoryEntry;
  /** What last made it wait for a person's decision or answer. */
  wait?: HistoryEntry;
  /** What people decided about its work. There are several only if its commit was held after the first. */
  readonly verdicts: HistoryEntry[] = [];
  /** Approvals that only let its held commit go on. They say nothing about its work. */
  readonly consents: HistoryEntry[] = [];

  changes?: HistoryEntry;
  /** The files that a person is asked to approve. */
  review?: HistoryEntry;
  /** Why its commit waits for a person. */
  held?: HistoryEntry;
  commit?: HistoryEntry;
  /** It had ended, and was opened again for the run's last commit. */
  wrapUp?: HistoryEntry;

  /** A process is running its agent, its checks or its block. */
  executing = false;
  /** What its latest claim was for, unless that was checks or a block. */
  activity?: "agent" | "set_up";
  readonly interruptions: HistoryEntry[] = [];
  readonly calls: HistoryEntry[] = [];
  /** Its agent's reports that were handed back at no cost. */
  readonly corrections: HistoryEntry[] = [];
  /** What keeps its agent from working. */
  obstacle?: HistoryEntry;
  child?: string;

  /** Of a loop's own step. */
  list?: ItemList;
  /** These three are of a block with `for_each`. */
  expansion?: HistoryEntry;
  readonly items: Attempt[] = [];
  readonly itemSkips: HistoryEntry[] = [];

  #isCommitting = false;

  constructor(start: HistoryEntry, { visit, isTask, ofItem }: Pick<Attempt, "visit" | "isTask" | "ofItem">) {
    this.step = start.step ?? "";
    this.ticket = start.ticket ?? 0;
    this.start = start;
    this.visit = visit;
    this.isTask = isTask;
    this.ofItem = ofItem;
    this.#enter("work", start);
  }

  get verdict(): HistoryEntry | undefined {
    return this.verdicts.at(-1);
  }

  get note(): HistoryEntry | undefined {
    return this.notes.at(-1);
  }

  get question(): HistoryEntry | undefined {
    return this.questions.at(-1);
  }

  follow(entry: HistoryEntry, isSettingUp: boolean): void {
    switch (entry.type) {
      case "workClaimed":
        if (this.obstacle) this.#resume(entry);
        this.activity = entry.starts_agent ? "agent" : isSettingUp ? "set_up" : undefined;
        this.#noteClaim(entry);
        break;
      case "claimReleased":
        this.#noteClaim(entry);
        break;
      case "loopExpanded":
        this.expansion = entry;
        this.executing = false;
        break;
      case "itemsSkipped":
        this.itemSkips.push(entry);
        break;
      case "agentStarted":
      case "agentRan":
        // The record of a call's end replaces that of its start.
        // A killed call's end names no session, so its start is kept too.
        if (entry.type === "agentRan" && entry.call?.session && this.calls.at(-1)?.type === "agentStarted")
          this.calls.pop();
        this.calls.push(entry);
        break;
      case "agentCorrected":
        this.corrections.push(entry);
        this.#resume(entry);
        break;
      case "workHeld":
        this.obstacle = entry;
        this.#become(entry.retry_at ? "running" : "waiting", "wait", entry);
        break;
      case "holdLifted":
        this.#resume(entry);
        break;
      case "questionAsked":
        this.questions.push(entry);
        this.answer = undefined;
        this.ticket = entry.ticket ?? this.ticket;
        this.#awaitPerson(entry);
        break;
      case "questionAnswered":
        this.answer = entry;
        this.#resume(entry);
        break;
      case "checksRan":
        this.#noteChecks(entry);
        break;
      case "workCutShort":
        this.remains = entry;
        if (entry.checks) this.checks.push(entry);
        break;
      case "stepSucceeded":
      case "stepFailed":
        this.result = entry;
        if (entry.awaits_approval) this.#awaitPerson(entry);
        else if (entry.type === "stepFailed") this.finish("failed", entry);
        else this.#accept(entry);
        break;
      case "stepApproved":
        (this.held ? this.consents : this.verdicts).push(entry);
        this.#accept(entry);
        break;
      case "stepRejected":
      case "stepWaived":
        this.verdicts.push(entry);
        this.finish(entry.type === "stepWaived" ? "waived" : "rejected", entry);
        break;
      case "wrapUpBegan":
        this.wrapUp = entry;
        this.#beginCommit(entry);
        break;
      case "commitHeld":
        this.held = entry;
        this.review = undefined;
        this.#awaitPerson(entry);
        break;
      case "stepCommitted":
        this.commit = entry;
        this.#accept(entry);
        break;
      case "filesChanged":
        this.changes = entry;
        break;
      case "reviewPrepared":
        this.review = entry;
        break;
      case "stepNoted":
        this.notes.push(entry);
        break;
      case "runEnded":
        this.hasDeclined = entry.declined === true;
        break;
      case "childStarted":
        this.child = entry.child;
    }
  }

  /** The state may change after the end: a failure can be waived, and a held route can fail a step that succeeded. */
  finish(state: Ending, entry: HistoryEntry): void {
    this.state = state;
    this.end ??= entry;
    this.executing = false;
    this.obstacle = undefined;
    this.#closeSpan(Date.parse(entry.at));
  }

  /** Its process has died. */
  lose(): void {
    const last = this.spans.at(-1);
    if (last) last.kind = "lost";
    this.executing = false;
  }

  #noteClaim(entry: HistoryEntry): void {
    const isOwnWork = this.isTask || this.activity !== undefined;
    this.executing = entry.type === "workClaimed";
    // The release of a check's claim may only mean a failed recheck. Any other release means that the process has gone.
    if (!this.executing && (isOwnWork || entry.taken_over)) {
      this.interruptions.push(entry);
      this.lose();
    }
    if (!isOwnWork && !this.#isCommitting) this.#enter(this.executing ? "check" : "work", entry);
    else if (this.executing && this.spans.at(-1)?.kind === "lost")
      this.#enter(this.#isCommitting ? "check" : "work", entry);
  }

  #noteChecks(entry: HistoryEntry): void {
    // Interrupted checks leave no evidence.
    if (!entry.checks?.length) return;
    this.checks.push(entry);
    // A block and its checks run under one claim, so only their durations say when the checks began.
    const ms = entry.checks.reduce((sum, check) => sum + check.duration_ms, 0);
    if (this.isTask) this.#enter("check", entry, ms);
  }

  #accept(entry: HistoryEntry): void {
    if (entry.awaits_commit) this.#beginCommit(entry);
    else this.finish(this.verdict?.type === "stepWaived" ? "waived" : "completed", entry);
  }

  #beginCommit(entry: HistoryEntry): void {
    this.#isCommitting = true;
    this.end = this.held = undefined;
    this.#become("running", "check", entry);
  }

  #awaitPerson(entry: HistoryEntry): void {
    this.wait = entry;
    this.#become("waiting", "wait", entry);
  }

  #resume(entry: HistoryEntry): void {
    this.obstacle = undefined;
    this.#become("running", "work", entry);
  }

  #become(state: "running" | "waiting", kind: Span["kind"], entry: HistoryEntry): void {
    this.state = state;
    this.executing = false;
    this.#enter(kind, entry);
  }

  #enter(kind: Span["kind"], { at }: HistoryEntry, msEarlier = 0): void {
    const from = Math.max(Date.parse(at) - msEarlier, this.spans.at(-1)?.from ?? 0);
    this.#closeSpan(from);
    this.spans.push({ kind, from });
  }

  #closeSpan(to: number): void {
    const last = this.spans.at(-1);
    if (last) last.to ??= to;
  }
}
