// One start of a step or a loop item, with all that followed from it.

/**
 * @typedef {object} Span
 * @property {"work" | "check" | "wait" | "lost"} kind  It is `lost` if its process died, at a time that nobody noted.
 * @property {number} from
 * @property {number} [to]
 *
 * @typedef {object} Attempt
 * @property {string} step
 * @property {import("./item-lists.js").List} [list]  For a loop's own step.
 * @property {NonNullable<PlanStep["ofItem"]> & { list: import("./item-lists.js").List }} [ofItem]  For a step that a loop inserted.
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
 * @property {HistoryEntry} [review]  The files that a person is asked to approve.
 * @property {HistoryEntry} [held]  Why its commit waits for a person.
 * @property {HistoryEntry} [commit]
 * @property {boolean} [committing]
 * @property {string} [printed]  What its command was last seen to have printed.
 * @property {string} [child]
 * @property {boolean} [executing]  A process is running its checks or its block.
 * @property {"agent" | "set_up"} [activity]  Set if its latest claim was for an agent or a set-up, and not for checks or a block.
 * @property {HistoryEntry[]} [calls]  Each start of an agent for it.
 * @property {HistoryEntry[]} [corrections]  The reports of that agent that were refused at no cost.
 * @property {HistoryEntry} [obstacle]  What keeps that agent from working.
 */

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
export function noteCall(attempt, entry) {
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
export function noteClaim(attempt, entry, isTask) {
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
export function enter(attempt, kind, { at }, msEarlier = 0) {
  const from = Math.max(Date.parse(at) - msEarlier, attempt.spans.at(-1)?.from ?? 0);
  closeSpan(attempt, from);
  attempt.spans.push({ kind, from });
}

/**
 * @param {Attempt} attempt
 * @param {number} to
 */
export function closeSpan({ spans }, to) {
  const last = spans.at(-1);
  if (last) last.to = to;
}
