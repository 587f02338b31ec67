// Reads a history as attempts.
import { addressOf, closeSpan, enter, noteCall, noteClaim } from "./attempt.js";
import { ItemLists, itemIn } from "./item-lists.js";
import { Waits } from "./waits.js";

const VERDICTS = /** @type {const} */ ({ stepApproved: "completed", stepRejected: "rejected", stepWaived: "waived" });

/** @param {Attempt} attempt */
const isWaived = ({ verdict }) => verdict?.type === "stepWaived";

export class Attempts {
  /** @type {Attempt[]} Those of every step, even one that a loop has dropped, oldest first. */
  all = [];
  /** @type {WeakMap<HistoryEntry, Attempt>} */
  ofEntry = new WeakMap();
  /** @type {Map<string, Attempt[]>} By step of the present plan, oldest first. */
  ofStep = new Map();
  /** @type {Map<string, Attempt[]>} Those of each step's loop items, since the loop last began. */
  ofItems = new Map();
  /** @type {Set<Attempt>} Those whose agent cannot work. */
  heldUp = new Set();
  waits = new Waits();
  /** @type {Map<string, { from: string, to: string, times: number }>} */
  jumps = new Map();
  /** @type {Map<string, string>} */
  whySkipped = new Map();
  /** @type {Map<string, Attempt>} */
  #latest = new Map();
  #lists = new ItemLists();
  #isSettingUp = false;
  #isTask;

  /** @param {(attempt: Attempt) => boolean} isTask */
  constructor(isTask) {
    this.#isTask = isTask;
  }

  /** @param {HistoryEntry} entry */
  add(entry) {
    const { type, step = "", steps = [], items = [] } = entry;
    const attempt = this.#latest.get(addressOf(step, entry.item));
    if (attempt) this.ofEntry.set(entry, attempt);
    this.waits.note(entry);
    if (type === "stepStarted") this.#start(entry, attempt);
    else if (type === "runCreated" || type === "folderPrepared") this.#noteSetUp(entry);
    else if (entry.call) noteCall(this.#withTicket(entry), entry);
    else if (type === "stepsRemoved") this.#dropItems(step);
    else if (type === "workCutShort") this.#keepRemains(entry);
    else if (type === "filesChanged") Object.assign(this.#withTicket(entry) ?? {}, { changes: entry });
    else if (type === "jumpTaken") for (const { from, to } of entry.granted ?? []) this.#countJump(from, to, 1);
    else if (type === "stepsSkipped" || type === "stepsReset" || type === "stepsCancelled") {
      for (const id of steps) this.#abandon(id, entry);
    } else if (type === "itemsSkipped") {
      for (const item of items) this.#end(this.#latest.get(addressOf(step, item)), "skipped", entry);
    } else if (attempt) this.#continue(attempt, entry);
  }

  /** Marks all work under way as lost, because its processes have died. Gives those attempts. */
  loseWork() {
    const lost = [...this.all, ...[...this.ofItems.values()].flat()].filter(({ executing }) => executing);
    for (const attempt of lost) {
      attempt.executing = false;
      Object.assign(attempt.spans.at(-1) ?? {}, { kind: "lost" });
    }
    return lost;
  }

  /**
   * What last made the same step or item wait.
   * @param {HistoryEntry} wait
   */
  latestLike({ step = "", item }) {
    return this.#latest.get(addressOf(step, item))?.wait;
  }

  /**
   * @param {HistoryEntry} start
   * @param {Attempt | undefined} previous
   */
  #start(start, previous) {
    const { step = "", item, ticket = 0 } = start;
    if (item === undefined) {
      this.#abandon(step, start);
      this.ofItems.delete(step);
    }
    const visit = (previous?.visit ?? 0) + (start.attempt === 1 ? 1 : 0);
    /** @type {Attempt} */
    const attempt = {
      step,
      ofItem: this.#lists.itemOf(step),
      start,
      visit,
      ticket,
      state: "running",
      spans: [],
      checks: [],
    };
    this.ofEntry.set(start, attempt);
    if (item === undefined) {
      this.all.push(attempt);
      attempt.ofItem?.list.attempts.push(attempt);
    }
    enter(attempt, "work", start);
    this.#latest.set(addressOf(step, item), attempt);
    const lists = item === undefined ? this.ofStep : this.ofItems;
    if (!lists.get(step)?.push(attempt)) lists.set(step, [attempt]);
  }

  /**
   * @param {Attempt} attempt
   * @param {HistoryEntry} entry
   */
  #continue(attempt, entry) {
    const isTask = this.#isTask(attempt);
    switch (entry.type) {
      case "stepsInserted":
        attempt.list = this.#lists.add(attempt, entry);
        break;
      case "workClaimed":
      case "claimReleased":
      case "loopExpanded":
        if (entry.type === "workClaimed") {
          this.#release(attempt, entry);
          attempt.activity = entry.starts_agent ? "agent" : this.#isSettingUp ? "set_up" : undefined;
        }
        noteClaim(attempt, entry, isTask || attempt.activity !== undefined);
        break;
      case "agentCorrected":
        Object.assign(attempt, { corrections: [...(attempt.corrections ?? []), entry], executing: false });
        enter(attempt, "work", entry);
        break;
      case "workHeld":
        Object.assign(attempt, { obstacle: entry, state: entry.retry_at ? "running" : "waiting", executing: false });
        this.heldUp.add(attempt);
        enter(attempt, "wait", entry);
        break;
      case "holdLifted":
        this.#release(attempt, entry);
        break;
      case "wrapUpBegan":
        attempt.end = undefined;
        this.#beginCommit(attempt, entry);
        break;
      case "checksRan":
        // Interrupted checks leave no evidence.
        if (!entry.checks?.length) break;
        attempt.checks.push(entry);
        // A block and its checks run under one claim, so only their durations say when the checks began.
        if (isTask)
          enter(
            attempt,
            "check",
            entry,
            entry.checks?.reduce((sum, check) => sum + check.duration_ms, 0),
          );
        break;
      case "stepSucceeded":
      case "stepFailed":
        // A route that was held in a group can fail its step after that has succeeded.
        Object.assign(attempt, { result: entry, end: undefined });
        if (entry.awaits_approval) this.waits.begin(attempt, entry);
        else if (entry.awaits_commit) this.#beginCommit(attempt, entry);
        else this.#end(attempt, entry.type === "stepFailed" ? "failed" : "completed", entry);
        break;
      case "questionAsked":
        Object.assign(attempt, { question: entry, answer: undefined, ticket: entry.ticket });
        this.waits.begin(attempt, entry);
        break;
      case "questionAnswered":
        Object.assign(attempt, { answer: entry, state: "running" });
        this.waits.end(attempt, entry);
        enter(attempt, "work", entry);
        break;
      case "stepApproved":
      case "stepRejected":
      case "stepWaived":
        // A waived step may yet be approved, but only for the run's last commit.
        if (entry.type !== "stepApproved" || !isWaived(attempt)) attempt.verdict = entry;
        if (entry.awaits_commit) this.#beginCommit(attempt, entry);
        else this.#end(attempt, VERDICTS[entry.type], entry);
        break;
      case "reviewPrepared":
        attempt.review = entry;
        break;
      case "commitHeld":
        Object.assign(attempt, { held: entry, review: undefined, committing: false });
        this.waits.begin(attempt, entry);
        break;
      case "stepCommitted":
        attempt.commit = entry;
        this.#end(attempt, isWaived(attempt) ? "waived" : "completed", entry);
        break;
      case "stepNoted":
        attempt.note = entry;
        break;
      case "childStarted":
        attempt.child = entry.child;
    }
  }

  /** @param {HistoryEntry} entry */
  #noteSetUp({ sets_up }) {
    this.#isSettingUp = sets_up === true;
    for (const attempt of this.all.filter(({ activity }) => activity === "set_up"))
      Object.assign(attempt, { activity: undefined, executing: false, printed: undefined });
  }

  /**
   * @param {Attempt} attempt
   * @param {HistoryEntry} entry
   */
  #release(attempt, entry) {
    if (!this.heldUp.delete(attempt)) return;
    Object.assign(attempt, { obstacle: undefined, state: "running" });
    enter(attempt, "work", entry);
  }

  /**
   * For what arrives after its attempt has ended, and perhaps after the next has begun.
   * @param {HistoryEntry} entry
   */
  #withTicket({ step = "", item, ticket }) {
    const attempts = item === undefined ? this.all : this.ofItems.get(step);
    return attempts?.findLast((each) => each.ticket === ticket && each.step === step);
  }

  /**
   * The next list's steps will have the same ids, and must not inherit the attempts and jumps of these.
   * @param {string} loop
   */
  #dropItems(loop) {
    const list = this.#lists.drop(loop);
    if (!list) return;
    for (const { step } of list.attempts) {
      this.ofStep.delete(step);
      this.ofItems.delete(step);
      this.#latest.delete(addressOf(step));
    }
    const isDropped = (/** @type {string} */ step) => itemIn(list, step) !== undefined;
    const jumps = [...this.jumps.values()].filter(({ from, to }) => !isDropped(from) || !isDropped(to));
    this.jumps.clear();
    for (const { from, to, times } of jumps)
      this.#countJump(isDropped(from) ? loop : from, isDropped(to) ? loop : to, times);
  }

  /**
   * @param {Attempt} attempt
   * @param {HistoryEntry} entry
   */
  #beginCommit(attempt, entry) {
    Object.assign(attempt, { state: "running", committing: true, held: undefined });
    this.waits.end(attempt, entry);
    enter(attempt, "check", entry);
  }

  /** @param {HistoryEntry} entry */
  #keepRemains(entry) {
    const attempt = this.#withTicket(entry);
    if (!attempt || attempt.result) return;
    attempt.remains = entry;
    if (entry.checks) attempt.checks.push(entry);
  }

  /**
   * @param {string} from
   * @param {string} to
   * @param {number} times
   */
  #countJump(from, to, times) {
    const key = JSON.stringify([from, to]);
    this.jumps.set(key, { from, to, times: (this.jumps.get(key)?.times ?? 0) + times });
  }

  /**
   * @param {string} step
   * @param {HistoryEntry} entry
   */
  #abandon(step, entry) {
    const state = entry.type === "stepsSkipped" ? "skipped" : "cancelled";
    if (state === "skipped") this.whySkipped.set(step, entry.text ?? "");
    for (const attempt of [this.#latest.get(addressOf(step)), ...(this.ofItems.get(step) ?? [])]) {
      this.#end(attempt, state, entry);
    }
  }

  /**
   * @param {Attempt | undefined} attempt
   * @param {Attempt["state"]} state
   * @param {HistoryEntry} end
   */
  #end(attempt, state, end) {
    if (!attempt || attempt.end) return;
    Object.assign(attempt, { state, end, executing: false });
    this.waits.end(attempt, end);
    this.heldUp.delete(attempt);
    closeSpan(attempt, Date.parse(end.at));
  }
}
