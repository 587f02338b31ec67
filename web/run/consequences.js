// What a rewind or a waiver would do, as the server foresees it.
import { get } from "../data/api.js";
import { messageOf } from "../lib/format.js";
import { html, nothing } from "../lib/lit.js";
import { redraw } from "../lib/redraw.js";
import { t } from "../text/text.js";
import { listed } from "./parts.js";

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
  return html`${listed(run, t.willRestart, "chips", restarted)}${listed(run, t.willReset, "chips", reset)}${listed(run, t.willSkip, "chips", skipped)}
    ${dropped.map((loop) => html`<p>${t.willDrop(loop, run.steps.get(loop)?.items ?? 0)}</p>`)}`;
}
