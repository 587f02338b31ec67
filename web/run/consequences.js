// What a rewind or a waiver would do, as the server foresees it.
import { get } from "../data/api.js";
import { messageOf } from "../lib/format.js";
import { html, nothing } from "../lib/lit.js";
import { redraw } from "../lib/redraw.js";
import { t } from "../text/text.js";

const MOST_LISTED = 60;

/**
 * @template Value
 * @param {OpenRun} run
 * @param {"rewind" | "restore" | "waive"} route
 * @param {Parameters<typeof get>[1]} query
 * @returns {Fetched<Value>}
 */
export function foresee(run, route, query) {
  const fetched = {};
  get(`/${run.id}/${route}`, query)
    .then((value) => Object.assign(fetched, { value }))
    .catch((error) => Object.assign(fetched, { error: messageOf(error) }))
    .finally(redraw);
  return fetched;
}

/**
 * @param {OpenRun} run
 * @param {Fetched<Preview>} preview
 */
export function stepConsequences(run, { value, error }) {
  if (!value) return error ? html`<p class="error">${error}</p>` : nothing;
  const { restarted, reset, skipped, dropped } = value;
  return html`${listed(t.willRestart, "chips", restarted)}${listed(t.willReset, "chips", reset)}${listed(t.willSkip, "chips", skipped)}
    ${dropped.map((loop) => html`<p>${t.willDrop(loop, run.steps.get(loop)?.items ?? 0)}</p>`)}`;
}

/**
 * @param {string} heading
 * @param {string} kind
 * @param {View[]} items
 */
export function listed(heading, kind, items) {
  if (items.length === 0) return nothing;
  return html`<h3>${heading}</h3>
    <ul class=${kind} aria-label=${heading}>
      ${items.slice(0, MOST_LISTED).map((item) => html`<li>${item}</li>`)}
      ${items.length > MOST_LISTED ? html`<li>${t.andMore(items.length - MOST_LISTED)}</li>` : nothing}
    </ul>`;
}
