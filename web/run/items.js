// A loop's items, as headings in the plan and as a list in the loop's panel.
import { isDone, loopProgress, mostTelling, statesOf } from "../data/loops.js";
import { meter } from "../lib/controls.js";
import { clock, elapsed } from "../lib/format.js";
import { icon, mark } from "../lib/icons.js";
import { guard, html, nothing, repeat } from "../lib/lit.js";
import { t } from "../text/text.js";
import { attemptView } from "./attempt.js";
import { listStretch, MOST_ITEMS_LISTED, toggleItem } from "./outline.js";
import { output } from "./output.js";
import { choose, fold, jointState, tail, whole } from "./parts.js";

const SHOWN_DROPPED = 50;

/**
 * The button that folds an item in the plan, or lists a stretch of items.
 * @param {OpenRun} run
 * @param {import("./outline.js").ItemPart | import("./outline.js").StretchPart} part
 * @param {string} style
 * @param {boolean} hidesShown  It stands for the step in the panel.
 */
export function itemHeading(run, part, style, hidesShown) {
  const isOpen = part.kind === "item" && part.isOpen;
  const act = () => (part.kind === "item" ? toggleItem(run, part) : listStretch(run, part));
  return html`<button type="button" class="item-row ${part.kind}" .style=${style} data-stop aria-expanded=${isOpen}
    aria-current=${hidesShown} tabindex=${hidesShown ? 0 : -1} @click=${act}>
    ${part.kind === "item" ? itemSummary(run, part.item) : stretchSummary(run, part.items)}${icon("chevron")}
  </button>`;
}

/**
 * @param {OpenRun} run
 * @param {LoopItem} item
 */
function itemSummary(run, { number, label, steps }) {
  if (number === 0) return html`${icon("loop")}<span class="name">${t.forEachItem}</span>`;
  const { state, tone } = jointState(run, steps);
  const started = statesOf(run, steps).filter(({ started_at }) => started_at);
  const from = started.flatMap(({ started_at }) => started_at ?? []).sort()[0];
  const ends = started.flatMap(({ ended_at }) => ended_at ?? []).sort();
  const time = from && elapsed(from, ends.length === started.length ? ends.at(-1) : undefined);
  return html`${mark(state, tone)}<span class="number">${number}</span><span class="name" title=${label}>${label}</span><span class="time">${time}</span>`;
}

/**
 * @param {OpenRun} run
 * @param {LoopItem[]} items
 */
function stretchSummary(run, items) {
  const done = items.filter((item) => isDone(run, item)).length;
  return html`${icon("more")}<span class="name">${t.itemRange(items[0]?.number ?? 0, items.at(-1)?.number ?? 0)}</span>
    <span class="time">${done > 0 ? t.countDone(done) : nothing}</span>`;
}

/**
 * @param {OpenRun} run
 * @param {string} loop
 */
export function itemList(run, loop) {
  const progress = loopProgress(run, loop);
  if (!progress) return html`<p class="quiet">${t.listUnread}</p>`;
  if (progress.total === 0) return html`<p class="quiet">${t.listEmpty}</p>`;
  /** @param {LoopItem} item */
  const row = (item) => {
    const states = statesOf(run, item.steps);
    const ticking = states.some(({ started_at, ended_at }) => started_at && !ended_at) && Date.now();
    return guard(
      [run.revision, ticking, ...states.map(({ outdated }) => outdated)],
      () =>
        html`<li><button type="button" class="item-row" @click=${() => choose(mostTelling(states)?.id ?? loop)}>${itemSummary(run, item)}</button></li>`,
    );
  };
  const items = run.items.get(loop) ?? [];
  const hasFailed = (/** @type {LoopItem} */ { steps }) =>
    statesOf(run, steps).some(({ status }) => status === "failed");
  const failed = items.length > MOST_ITEMS_LISTED ? items.filter(hasFailed) : [];
  return html`<div class="attempts">
    <h3 class="label">${t.itemsDone(progress)}${meter(progress.done, progress.total)}</h3>
    <ol class="item-list">${repeat([...new Set([...failed, ...items])], ({ id }) => id, row)}</ol>
  </div>`;
}

/**
 * The work on lists that the loop has since dropped.
 * @param {OpenRun} run
 * @param {string} loop
 */
export function droppedItems(run, loop) {
  const passes = run.attempts.of(loop).filter(({ list }) => list?.isDropped && list.attempts.length > 0);
  return passes.map(({ start, list }) => {
    const key = `dropped ${start.ticket}`;
    const summary = html`${t.droppedList(list?.labels.length ?? 0)}<span class="aside">${clock(start.at)}</span>`;
    return fold(run, { key, kind: "plain", open: false }, summary, () => {
      const { shown, earlier } = tail(run, `${key} from`, list?.attempts ?? [], SHOWN_DROPPED);
      return html`<div class="attempts">${earlier}${repeat(
        shown,
        (attempt) => attempt,
        (attempt, at) => {
          const { number = 0, label = "" } = attempt.ofItem ?? {};
          const heading = html`<h3 class="item-title"><span class="number">${number}</span>${label}</h3>`;
          return html`${shown[at - 1]?.ofItem?.number === number ? nothing : heading}${attemptView(run, attempt, false)}`;
        },
      )}</div>`;
    });
  });
}

/**
 * In the panel of an item's step: which item that is.
 * @param {OpenRun} run
 * @param {NonNullable<PlanStep["ofItem"]>} ofItem
 */
export function itemContext(run, { loop, number, label }) {
  const link = html`<button type="button" class="link-button" @click=${() => choose(loop)}>${loop}</button>`;
  if (number === 0) return html`<p class="of-item">${icon("loop")}${link}<span>${t.onceForEachItem}</span></p>`;
  const key = `item ${loop} ${number}`;
  const inserted = run.attempts.latest({ step: loop })?.list?.entry;
  return html`<div>
    <p class="of-item">${icon("loop")}${link}<span>${t.itemOf(number, run.steps.get(loop)?.items ?? 0)}</span></p>
    ${fold(run, { key, kind: "plain", open: false }, html`<strong>${label}</strong>`, () =>
      whole(
        run,
        inserted,
        (event) =>
          "list" in event && output(run, key, t.item(String(number)), event.list[number - 1] ?? null, "document"),
      ),
    )}
  </div>`;
}
