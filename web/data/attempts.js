// Reads a history as attempts: each start of a step or a loop item, with all that followed from it.

/**
 * @typedef {object} Span
 * @property {"work" | "check" | "wait" | "lost"} kind  Work is lost when its process goes, at a time that nobody noted.
 * @property {number} from
 * @property {number} [to]
 *
 * @typedef {object} List  What a loop read when it started, and the work on it.
 * @property {HistoryEntry} entry
 * @property {number} ticket  That of the loop's start.
 * @property {string[]} labels
 * @property {Attempt[]} attempts
 * @property {boolean} [isDropped]
 *
 * @typedef {object} Attempt
 * @property {string} step
 * @property {List} [list]  For a loop's own step.
 * @property {NonNullable<PlanStep["ofItem"]> & { list: List }} [ofItem]  For a step that a loop inserted.
 * @property {HistoryEntry} start
 * @property {number} visit
 * @property {number} ticket
 * @property {"running" | "waiting" | "completed" | "failed" | "rejected" | "waived" | "cancelled" | "skipped"} state
 * @property {Span[]} spans
 * @property {HistoryEntry[]} checks
 * @property {HistoryEntry} [end]
 * @property {HistoryEntry} [wait]  What last made it wait for a person.
 * @property {HistoryEntry} [result]
 * @property {HistoryEntry} [remains]  What it had produced when it was cut short.
 * @property {HistoryEntry} [note]
 * @property {HistoryEntry} [question]
 * @property {HistoryEntry} [answer]
 * @property {HistoryEntry} [verdict]
 * @property {HistoryEntry} [changes]  The files that it changed.
 * @property {HistoryEntry} [review]  Those that a person is asked to approve.
 * @property {HistoryEntry} [held]  Why its commit waits for a person.
 * @property {HistoryEntry} [commit]
 * @property {boolean} [committing]
 * @property {string} [printed]  What its command was last seen to have printed.
 * @property {string} [child]
 * @property {boolean} [executing]  A process is running its checks or its block.
 * @property {"agent" | "set_up"} [activity]  What its latest claim was for, if for neither.
 * @property {HistoryEntry[]} [calls]  Each start of an agent for it.
 * @property {HistoryEntry[]} [corrections]  The reports of that agent that were refused at no cost.
 * @property {HistoryEntry} [obstacle]  What keeps that agent from working.
 */

export class Attempts {
  /** @type {Attempt[]} Those of every step, even one that a loop has dropped, oldest first. */
  all = [];
  /** @type {WeakMap<HistoryEntry, Attempt>} */
  ofEntry = new WeakMap();
  /** @type {Map<string, Attempt[]>} By step of the present plan, oldest first. */
  ofStep = new Map();
  /** @type {Map<string, Attempt[]>} Those of each step's loop items, since the loop last began. */
  ofItems = new Map();
  /** @type {Set<Attempt>} */
  waiting = new Set();
  /** @type {Set<Attempt>} Those whose agent cannot work. */
  heldUp = new Set();
  #isSettingUp = false;
  /** @type {Map<string, HistoryEntry>} What ended each wait, by the `idOf` what began it. */
  #waitEnds = new Map();
  /** @type {Map<number, HistoryEntry>} What somebody asked for, by revision. */
  #commands = new Map();
  /** @type {Map<string, { from: string, to: string, times: number }>} */
  jumps = new Map();
  /** @type {Map<string, string>} */
  whySkipped = new Map();
  /** @type {Map<string, Attempt>} */
  #latest = new Map();
  /** @type {Map<string, List>} By loop. */
  #lists = new Map();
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
    if (entry.by && !this.#commands.has(entry.revision)) this.#commands.set(entry.revision, entry);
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

  /**
   * What ended a wait. Where a cancel or a rewind did, that is its own entry, which says whose it was.
   * @param {HistoryEntry | undefined} wait
   */
  endOf(wait) {
    const end = wait && this.#waitEnds.get(idOf(wait));
    return end && !end.by ? (this.#commands.get(end.revision) ?? end) : end;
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
    const attempt = { step, ofItem: this.#itemOf(step), start, visit, ticket, state: "running", spans: [], checks: [] };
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
        attempt.list = { entry, ticket: attempt.ticket, labels: entry.labels ?? [], attempts: [] };
        this.#lists.set(attempt.step, attempt.list);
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
        if (entry.awaits_approval) this.#wait(attempt, entry);
        else if (entry.awaits_commit) this.#beginCommit(attempt, entry);
        else this.#end(attempt, entry.type === "stepFailed" ? "failed" : "completed", entry);
        break;
      case "questionAsked":
        Object.assign(attempt, { question: entry, answer: undefined, ticket: entry.ticket });
        this.#wait(attempt, entry);
        break;
      case "questionAnswered":
        Object.assign(attempt, { answer: entry, state: "running" });
        this.#stopWaiting(attempt, entry);
        enter(attempt, "work", entry);
        break;
      case "stepApproved":
      case "stepRejected":
      case "stepWaived":
        attempt.verdict = entry;
        if (entry.awaits_commit) this.#beginCommit(attempt, entry);
        else this.#end(attempt, VERDICTS[entry.type], entry);
        break;
      case "reviewPrepared":
        attempt.review = entry;
        break;
      case "commitHeld":
        Object.assign(attempt, { held: entry, review: undefined, committing: false });
        this.#wait(attempt, entry);
        break;
      case "stepCommitted":
        attempt.commit = entry;
        this.#end(attempt, "completed", entry);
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
   * Read from the id, since the plan that had this step may be long gone.
   * @param {string} step
   * @returns {Attempt["ofItem"]}
   */
  #itemOf(step) {
    for (const [loop, list] of this.#lists) {
      const [, number, plainId = ""] = (step.startsWith(loop) && ITEM_STEP.exec(step.slice(loop.length))) || [];
      const label = list.labels[Number(number) - 1];
      if (label !== undefined) return { loop, number: Number(number), label, plainId, list };
    }
    return undefined;
  }

  /**
   * The next list's steps will have the same ids, and must not inherit the attempts and jumps of these.
   * @param {string} loop
   */
  #dropItems(loop) {
    const list = this.#lists.get(loop);
    if (!list) return;
    list.isDropped = true;
    for (const { step } of list.attempts) {
      this.ofStep.delete(step);
      this.ofItems.delete(step);
      this.#latest.delete(addressOf(step));
    }
    const isDropped = (/** @type {string} */ step) => this.#itemOf(step)?.list === list;
    const jumps = [...this.jumps.values()].filter(({ from, to }) => !isDropped(from) || !isDropped(to));
    this.jumps.clear();
    for (const { from, to, times } of jumps)
      this.#countJump(isDropped(from) ? loop : from, isDropped(to) ? loop : to, times);
    this.#lists.delete(loop);
  }

  /**
   * @param {Attempt} attempt
   * @param {HistoryEntry} entry
   */
  #beginCommit(attempt, entry) {
    Object.assign(attempt, { state: "running", committing: true, held: undefined });
    this.#stopWaiting(attempt, entry);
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
   * @param {Attempt} attempt
   * @param {HistoryEntry} entry
   */
  #wait(attempt, entry) {
    Object.assign(attempt, { state: "waiting", wait: entry, executing: false });
    this.waiting.add(attempt);
    enter(attempt, "wait", entry);
  }

  /**
   * @param {Attempt} attempt
   * @param {HistoryEntry} entry
   */
  #stopWaiting(attempt, entry) {
    if (this.waiting.delete(attempt) && attempt.wait) this.#waitEnds.set(idOf(attempt.wait), entry);
  }

  /**
   * @param {Attempt | undefined} attempt
   * @param {Attempt["state"]} state
   * @param {HistoryEntry} end
   */
  #end(attempt, state, end) {
    if (!attempt || attempt.end) return;
    Object.assign(attempt, { state, end, executing: false });
    this.#stopWaiting(attempt, end);
    this.heldUp.delete(attempt);
    closeSpan(attempt, Date.parse(end.at));
  }
}

const ITEM_STEP = /^\[(\d+)\]\.(.*)$/s;
const VERDICTS = /** @type {const} */ ({ stepApproved: "completed", stepRejected: "rejected", stepWaived: "waived" });

/** @param {HistoryEntry} entry */
export function idOf({ revision, index }) {
  return `${revision}/${index}`;
}

/**
 * @param {string} step
 * @param {number} [item]
 */
export function addressOf(step, item) {
  return `${item ?? ""}/${step}`;
}

/**
 * A block's claim is given up only when its process goes. A check's is also given up when a recheck fails.
 * @param {HistoryEntry} entry
 * @param {boolean} isTask
 */
export function isInterruption({ type, taken_over }, isTask) {
  return type === "claimReleased" && (isTask || taken_over === true);
}

/**
 * What is known of a call at its end takes the place of what was known at its start.
 * @param {Attempt | undefined} attempt
 * @param {HistoryEntry} entry
 */
function noteCall(attempt, entry) {
  if (!attempt) return;
  const { calls = [] } = attempt;
  const isEnd = entry.type === "agentRan" && calls.at(-1)?.type === "agentStarted";
  attempt.calls = [...(isEnd ? calls.slice(0, -1) : calls), entry];
}

/**
 * @param {Attempt} attempt
 * @param {HistoryEntry} entry
 * @param {boolean} isTask
 */
function noteClaim(attempt, entry, isTask) {
  const last = attempt.spans.at(-1);
  attempt.executing = entry.type === "workClaimed";
  if (last && isInterruption(entry, isTask)) last.kind = "lost";
  if (!isTask && !attempt.committing) enter(attempt, attempt.executing ? "check" : "work", entry);
  else if (attempt.executing && last?.kind === "lost") enter(attempt, attempt.committing ? "check" : "work", entry);
}

/**
 * @param {Attempt} attempt
 * @param {Span["kind"]} kind
 * @param {HistoryEntry} entry
 */
function enter(attempt, kind, { at }, msEarlier = 0) {
  const from = Math.max(Date.parse(at) - msEarlier, attempt.spans.at(-1)?.from ?? 0);
  closeSpan(attempt, from);
  attempt.spans.push({ kind, from });
}

/**
 * @param {Attempt} attempt
 * @param {number} to
 */
function closeSpan({ spans }, to) {
  const last = spans.at(-1);
  if (last) last.to = to;
}
