import { stoppedAt } from "../data/run-list.js";
import { moveWithArrows } from "../lib/controls.js";
import { duration } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { guard, html, nothing, repeat } from "../lib/lit.js";
import { t } from "../text/text.js";
import { attemptMark, attemptName } from "./attempt.js";
import { failedItems } from "./block-items.js";
import { chooseAttempt, tail } from "./parts.js";
import { busyClock, roundUp } from "./time-scale.js";

const SHOWN_ROWS = 200;
const SHOWN_ITEMS = 50;
const TICKS = [0, 0.25, 0.5, 0.75, 1];
const KINDS = /** @type {const} */ (["work", "check", "wait", "failed"]);

/**
 * One row and one bar for each attempt, in the order in which they began. The chosen step's loop is unfolded.
 * @param {OpenRun} run
 * @param {string} shown  The step in the panel.
 */
export function timeline(run, shown) {
  // A loop's time is that of its items.
  const all = run.attempts.all.filter(({ list }) => !list?.attempts.length);
  if (all.length === 0) return html`<p class="quiet">${t.nothingStarted}</p>`;
  const { shown: attempts, earlier } = tail(run, "timeline", all, SHOWN_ROWS);
  const unfolded = run.attempts.latest({ step: shown });
  const ofItems = unfolded?.items ?? [];
  const failed = failedItems(run, ofItems).slice(0, SHOWN_ITEMS);
  const items = [...new Set([...failed, ...ofItems.slice(-SHOWN_ITEMS)])];
  const rows = attempts.flatMap((attempt) => (attempt === unfolded ? [attempt, ...items] : attempt));
  const entrance = unfolded && rows.includes(unfolded) ? unfolded : rows[0];

  const created = Date.parse(run.card.created_at);
  const now = Date.parse(stoppedAt(run.card) ?? "") || Date.now();
  const skipsWaits = run.reading.get("skip waits", false);
  const position = skipsWaits ? busyClock(all, now) : (/** @type {number} */ time) => time - created;
  const from = earlier === nothing ? 0 : position(attempts[0]?.spans[0]?.from ?? created);
  const span = roundUp((position(now) - from) / (TICKS.length - 1)) * (TICKS.length - 1);
  const skipWaits = html`<li><label>
    <input type="checkbox" .checked=${skipsWaits} @change=${() => run.reading.set("skip waits", !skipsWaits)} />${t.skipWaits}
  </label></li>`;
  const has = (/** @type {string} */ wanted) =>
    [...all, ...items].some(({ spans }) => spans.some(({ kind }) => kind === wanted));
  const kinds = has("lost") ? [...KINDS, /** @type {const} */ ("lost")] : KINDS;
  return html`<ul class="legend">${kinds.map((kind) => html`<li><span class="span span-${kind}"></span>${t.spans[kind]}</li>`)}${has("wait") ? skipWaits : nothing}</ul>
    ${earlier}
    <div class="timeline" .style=${`--start: ${from}; --span: ${span}`} @keydown=${moveWithArrows}>
      <div class="axis" aria-hidden="true">${TICKS.map((share) => html`<span>${from + share === 0 ? 0 : duration(from + share * span)}</span>`)}</div>
      ${repeat(
        rows,
        ({ start }) => start.ticket,
        (attempt, at) => {
          const isDropped = attempt.ofItem?.list.isDropped;
          const isShown = attempt.step === shown && !isDropped;
          return guard(
            [
              attempt.end ?? now,
              attempt.state,
              run.steps.get(attempt.step)?.outdated,
              skipsWaits,
              isShown,
              isDropped,
              at === 0,
              attempt === entrance,
            ],
            () => [heading(attempt, rows[at - 1]), row(run, attempt, { position, now }, isShown, attempt === entrance)],
          );
        },
      )}
    </div>`;
}

/**
 * Above the first of an item's rows.
 * @param {Attempt} attempt
 * @param {Attempt | undefined} above
 */
function heading({ ofItem }, above) {
  if (!ofItem || (ofItem.list === above?.ofItem?.list && ofItem.number === above.ofItem.number)) return nothing;
  const { loop, number, label, list } = ofItem;
  return html`<h2 class="lane-heading">
    ${icon("loop")}<span class="name" title=${label}>${label}</span>
    <small>${[loop, t.itemOf(number, list.labels.length), list.isDropped && t.dropped].filter(Boolean).join(" · ")}</small>
  </h2>`;
}

/**
 * @param {OpenRun} run
 * @param {Attempt} attempt
 * @param {{ position: (time: number) => number, now: number }} times
 * @param {boolean} isShown
 * @param {boolean} isEntrance  The one row that Tab stops at.
 */
function row(run, attempt, { position, now }, isShown, isEntrance) {
  const { step, ofItem, start, visit, state } = attempt;
  const spans = attempt.spans.map(({ kind, from, to = now }) => ({ kind, from, length: Math.max(0, to - from) }));
  const told = spans.map(({ kind, length }) => `${t.spans[kind]} ${duration(length)}`).join(", ");
  const isItem = start.item !== undefined;
  const isRepeat = visit > 1 || start.attempt !== 1;
  return html`<button type="button" class="lane ${isItem ? "item" : ""} ${ofItem ? "in-loop" : ""}" data-stop aria-current=${isShown} tabindex=${isEntrance ? 0 : -1}
    title="${step} · ${attemptName(attempt)}: ${told}" @click=${() => chooseAttempt(run, attempt)}>
    ${attemptMark(run, attempt)}
    <span class="name">${isItem ? attemptName(attempt) : (ofItem?.plainId ?? step)}${isRepeat && !isItem ? html` <small>${visit > 1 && start.attempt === 1 ? t.visit(visit) : t.attempt(start.attempt ?? 1)}</small>` : nothing}</span>
    <span class="track" role="img" aria-label=${told}>
      ${spans.map(({ kind, from, length }, at) => {
        const fails = state === "failed" && at === spans.length - 1;
        return html`<span class="span span-${kind} ${fails ? "span-failed" : ""}" .style=${`--from: ${position(from)}; --length: ${position(from + length) - position(from)}`}></span>`;
      })}
    </span>
    <span class="time">${duration(spans.reduce((sum, { length }) => sum + length, 0))}</span>
  </button>`;
}
