import { dayAndClock } from "../lib/format.js";
import { html, nothing } from "../lib/lit.js";
import { t } from "../text/text.js";
import { output } from "./output.js";
import { whole } from "./parts.js";

/**
 * What the run was given, and what it gave back.
 * @param {OpenRun} run
 */
export function values(run) {
  const { workflow, cwd, created_at, ended_at } = run.card;
  const ending = ended_at ? run.history.findLast(({ type }) => type === "runEnded") : undefined;
  /**
   * @param {string} label
   * @param {Record<string, Json> | undefined} map
   */
  const section = (label, map = {}) => Object.keys(map).length > 0 && output(run, label, label, map, "fields");
  return html`<div class="values">
    ${run.plan.description ? html`<p class="description">${run.plan.description}</p>` : nothing}
    <dl class="facts">
      <dt>${t.filters.workflow}</dt><dd>${workflow}</dd>
      <dt>${t.filters.folder}</dt><dd><code>${cwd}</code></dd>
      <dt>${t.started}</dt><dd>${dayAndClock(created_at)}</dd>
      ${ended_at ? html`<dt>${t.ended}</dt><dd>${dayAndClock(ended_at)}</dd>` : nothing}
    </dl>
    ${whole(run, run.history[0], (event) => event.type === "runCreated" && section(t.inputs, event.inputs))}
    ${whole(run, ending, (event) => event.type === "runEnded" && section(t.outputs, event.outputs))}
  </div>`;
}
