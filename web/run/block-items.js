// The items of a block's loop in its panel: the failed ones first, then those at work, then the rest.
import { meter } from "../lib/controls.js";
import { html, nothing, repeat } from "../lib/lit.js";
import { t } from "../text/text.js";
import { attemptView } from "./attempt.js";
import { tail } from "./parts.js";

const SHOWN_ITEMS = 50;
/** Each is asked for its output several times a second. */
const WATCHED_ITEMS = 3;

/**
 * @param {OpenRun} run
 * @param {StepState} step
 */
export function blockItems(run, { id, loop }) {
  if (!loop) return nothing;
  const all = run.attempts.latest({ step: id })?.items ?? [];
  const failed = failedItems(run, all).slice(0, SHOWN_ITEMS);
  const watched = all.filter(({ executing }) => executing).slice(0, WATCHED_ITEMS);
  const first = new Set([...failed, ...watched]);
  const rest = all.filter((item) => !first.has(item));
  const { shown, earlier } = tail(run, `items ${id}`, rest, SHOWN_ITEMS);
  /** @type {(items: Attempt[], place: string, opens: (at: number) => boolean) => View} */
  const rows = (items, place, opens) =>
    repeat(
      items,
      ({ start }) => start.ticket,
      (item, at) => attemptView(run, item, opens(at), place),
    );
  return html`<div class="attempts">
    <h3 class="label">${t.itemsDone(loop)}${meter(loop.done, loop.total)}</h3>
    ${rows(failed, "failed", (at) => at === 0)}${rows(watched, "watched", () => true)}${earlier}${rows(shown, "", () => false)}
  </div>`;
}

/**
 * The last attempt of each item that no retry has mended, or whose child run completed with a failure in it.
 * @param {OpenRun} run
 * @param {Attempt[]} attempts
 */
export function failedItems(run, attempts) {
  const failing = new Set(run.steps.get(attempts[0]?.step ?? "")?.failing_children);
  const latest = new Map(attempts.map((attempt) => [attempt.start.item, attempt]));
  return [...latest.values()].filter(({ state, child = "" }) => state === "failed" || failing.has(child));
}
