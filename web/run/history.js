import { clock, day } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { guard, html, nothing, repeat } from "../lib/lit.js";
import { choose, chooseAttempt, tail } from "./parts.js";
import { tell } from "./telling.js";

const SHOWN_ENTRIES = 200;
/** The server's own bookkeeping. */
const UNTOLD = new Set([
  ...["workClaimed", "workCutShort", "childrenOrphaned", "orphansCancelled"],
  ...["checkpointTaken", "reviewPrepared", "agentStarted", "childAgentRan", "noticeClaimed", "wrapUpBegan"],
]);

/** @param {OpenRun} run */
export function historyView(run) {
  return guard([run.revision, run.reading.version], () => {
    /** @type {Map<number | undefined, number | undefined>} */
    const toldCounts = new Map();
    const entries = run.history.filter((entry) => isNews(run, entry, toldCounts));
    const { shown, earlier } = tail(run, "history", entries, SHOWN_ENTRIES);
    return html`${earlier}<ol class="history">${repeat(
      shown,
      (entry) => entry,
      (entry, at) => guard([at === 0], () => line(run, entry, shown[at - 1])),
    )}</ol>`;
  });
}

/**
 * @param {OpenRun} run
 * @param {HistoryEntry} entry
 * @param {Map<number | undefined, number | undefined>} toldCounts  By ticket. An attempt that waited has its changed files recorded twice.
 */
function isNews(run, entry, toldCounts) {
  const { type, step = "", revision, count, ticket } = entry;
  const attempt = run.attempts.ofEntry.get(entry);
  if (type === "claimReleased") return attempt?.interruptions.includes(entry);
  // A loop's own step succeeds as soon as it has its items, long before they are done.
  if (run.planned.get(step)?.forEach && (type === "stepStarted" || type === "stepSucceeded")) return false;
  if (type === "runStarted" || type === "carrierChanged") return revision > 1;
  if (type === "noticeEnded") return entry.text !== undefined;
  if (type === "holdLifted") return entry.by !== undefined;
  if (type === "filesProtected") return count !== undefined;
  if (type !== "filesChanged") return !UNTOLD.has(type);
  const told = toldCounts.get(ticket) ?? 0;
  toldCounts.set(ticket, count);
  return count !== told;
}

/**
 * @param {OpenRun} run
 * @param {HistoryEntry} entry
 * @param {HistoryEntry | undefined} previous
 */
function line(run, entry, previous) {
  const { symbol, tone = "pending", says, adds } = tell(run, entry);
  const { at, step = "" } = entry;
  const attempt = run.attempts.ofEntry.get(entry);
  const show = () => (attempt ? chooseAttempt(run, attempt) : choose(step));
  return html`${previous && day(previous.at) === day(at) ? nothing : html`<li class="day">${day(at)}</li>`}
    <li class="entry tone-${tone}">
      <time datetime=${at}>${clock(at)}</time>
      ${icon(symbol)}
      <div>
        ${attempt || run.steps.has(step) ? html`<button type="button" @click=${show}>${says}</button>` : html`<p>${says}</p>`}
        ${adds ? html`<p class="adds">${adds}</p>` : nothing}
      </div>
    </li>`;
}
