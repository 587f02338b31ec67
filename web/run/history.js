import { storyOf } from "/view/attempts.js";
import { clock, day } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { guard, html, nothing, repeat } from "../lib/lit.js";
import { choose, chooseAttempt, tail } from "./parts.js";
import { tell } from "./telling.js";

const SHOWN_ENTRIES = 200;

/** @param {OpenRun} run */
export function historyView(run) {
  return guard([run.revision, run.reading.version], () => {
    const entries = storyOf(run.history, run.plan, run.attempts.ofEntry);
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
