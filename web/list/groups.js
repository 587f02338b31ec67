import { connection } from "../data/connection.js";
import { runList, stateOf } from "../data/run-list.js";
import { failure, meter, moveWithArrows } from "../lib/controls.js";
import { ago, folderName, number } from "../lib/format.js";
import { mark } from "../lib/icons.js";
import { html, nothing, repeat } from "../lib/lit.js";
import { linkToRun, place } from "../lib/place.js";
import { t } from "../text/text.js";
import { clearFilters, GROUPS, isFiltered } from "./filters.js";
import { selectionBox } from "./selection.js";

/** @typedef {ReturnType<typeof groupOf>} Group */

export function shownGroups() {
  return GROUPS.filter((name) => (place.state || name) === name)
    .map(groupOf)
    .filter(({ runs, hasMore }) => runs.length > 0 || hasMore);
}

/** @param {Group[]} groups */
export function runGroups(groups) {
  const noMatch = runList.loaded && groups.length === 0 && isFiltered();
  return html`<div class="groups" @keydown=${moveWithArrows}>
    ${runList.error && !connection.lost ? failure(runList.error, () => runList.reload()) : nothing}
    ${repeat(groups, ({ name }) => name, section)}
    ${noMatch ? html`<div class="no-match"><p>${t.noMatch}</p><button type="button" class="button small" @click=${clearFilters}>${t.clearFilters}</button></div>` : nothing}
    ${runList.isEmpty && !isFiltered() ? html`<p class="no-match no-runs">${t.noRuns}</p>` : nothing}
    ${runList.unreadable.length > 0 ? unreadable() : nothing}
  </div>`;
}

/** @param {typeof GROUPS[number]} name */
function groupOf(name) {
  if (name !== "running" && name !== "interrupted") return { name, shelf: name, ...runList.shelf(name) };
  const shelf = /** @type {const} */ ("active");
  const active = runList.shelf(shelf);
  const runs = active.runs.filter((run) => Boolean(run.interrupted) === (name === "interrupted"));
  // What has not been read is older than all that has, so it continues the group of the last run that was.
  const continues = Boolean(active.runs.at(-1)?.interrupted) === (name === "interrupted");
  const total = runs.length + (continues ? active.total - active.runs.length : 0);
  // By their start, so that rows do not swap places under the pointer with every report.
  if (name === "running") runs.sort((a, b) => b.created_at.localeCompare(a.created_at));
  return { name, shelf, runs, total, hasMore: active.hasMore && (continues || place.state === "interrupted") };
}

/** @param {Group} group */
function section({ name, shelf, runs, total, hasMore }) {
  return html`<section class="group group-${name}" aria-label=${t.states[name]}>
    <h2>${t.states[name]} <span class="count">${number(total)}</span></h2>
    <ul>${repeat(runs, ({ run_id }) => run_id, row)}</ul>
    ${hasMore ? html`<button type="button" class="link-button more" @click=${() => runList.showMore(shelf)}>${t.showMore}</button>` : nothing}
  </section>`;
}

/** @param {RunCard} run */
function row(run) {
  const { run_id, title, workflow, cwd, progress, updated_at, interrupted } = run;
  const state = stateOf(run);
  return html`<li>
    ${selectionBox(run)}
    <a class="row tone-${state}" data-stop href=${linkToRun(run_id)} aria-current=${run_id === place.run ? "page" : nothing}>
      ${mark(state)}
      <span class="name" title=${title || workflow}>${title || workflow}</span>
      <span class="when">${ago(updated_at, interrupted)}</span>
      <span class="where" title=${cwd}>${title ? `${workflow} · ` : ""}${folderName(cwd)}</span>
      <span class="progress">${state === "completed" ? nothing : meter(progress.done, progress.total)}${progress.done}/${progress.total}</span>
    </a>
  </li>`;
}

function unreadable() {
  return html`<details class="unreadable">
    <summary>${t.unreadable}</summary>
    ${runList.unreadable.map(({ file, reason }) => html`<p><code>${file}</code> ${reason}</p>`)}
  </details>`;
}
