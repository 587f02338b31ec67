import { connection } from "../data/connection.js";
import { runList, SHELF_NAMES, stateOf } from "../data/run-list.js";
import { copyable, failure, meter, moveWithArrows } from "../lib/controls.js";
import { ago, folderName, number } from "../lib/format.js";
import { mark } from "../lib/icons.js";
import { html, nothing, repeat } from "../lib/lit.js";
import { linkToRun, place } from "../lib/place.js";
import { redrawNow } from "../lib/redraw.js";
import { t } from "../text/text.js";
import { batchLinks } from "./batches.js";
import { clearFilters, isFiltered } from "./filters.js";
import { selectionBox } from "./selection.js";

/** @typedef {ReturnType<typeof shownGroups>[number]} Group */

export function shownGroups() {
  return SHELF_NAMES.filter((name) => (place.state || name) === name)
    .map((name) => ({ name, ...runList.shelf(name) }))
    .filter(({ runs, hasMore }) => runs.length > 0 || hasMore);
}

/** @param {Group[]} groups */
export function runGroups(groups) {
  const noMatch = runList.loaded && groups.length === 0 && isFiltered();
  const listed = groups.flatMap(({ runs }) => runs);
  const ids = listed.map(({ run_id }) => run_id);
  const revised = new Set(listed.flatMap(({ follows, status }) => (status === "completed" && follows) || []));
  const focused = document.activeElement?.getAttribute("data-run");
  const entrance = [focused, place.run].find((id) => id && ids.includes(id)) ?? ids[0];
  return html`<div class="groups" @keydown=${moveAmongRows}>
    ${runList.error && !connection.lost ? failure(runList.error, () => runList.reload()) : nothing}
    ${batchLinks(listed)}
    ${repeat(
      groups,
      ({ name }) => name,
      (group) => section(group, entrance, revised),
    )}
    ${noMatch ? html`<div class="no-match"><p>${t.noMatch}</p><button type="button" class="button small" @click=${clearFilters}>${t.clearFilters}</button></div>` : nothing}
    ${runList.isEmpty && !isFiltered() ? html`<p class="no-match no-runs">${t.noRuns}</p>` : nothing}
    ${runList.unreadable.length > 0 ? unreadable() : nothing}
  </div>`;
}

/**
 * @param {Group} group
 * @param {string | undefined} entrance  The run of the one row that Tab stops at.
 * @param {Set<string>} revised
 */
function section({ name, runs, total, hasMore }, entrance, revised) {
  return html`<section class="group group-${name}" aria-label=${t.states[name]}>
    <h2>${t.states[name]} <span class="count">${number(total)}</span></h2>
    ${name === "interrupted" && !connection.lost && runs.some(({ revival }) => revival === "resume") ? html`<p class="advice">${t.toResumeUnattended} ${copyable("stepgate resume --all")}</p>` : nothing}
    <ul>${repeat(
      runs,
      ({ run_id }) => run_id,
      (run) => row(run, run.run_id === entrance, revised.has(run.run_id)),
    )}</ul>
    ${hasMore ? html`<button type="button" class="link-button more" @click=${() => runList.showMore(name)}>${t.showMore}</button>` : nothing}
  </section>`;
}

/**
 * @param {RunCard} run
 * @param {boolean} isEntrance
 * @param {boolean} isRevised
 */
function row(run, isEntrance, isRevised) {
  const { run_id, title, workflow, folder, progress, updated_at, interrupted, failed_blocks } = run;
  const state = stateOf(run);
  const fate = run.landed_at ? t.batch.landed : isRevised && t.batch.revised;
  return html`<li>
    ${selectionBox(run)}
    <a class="row tone-${state}" data-stop href=${linkToRun(run_id)} aria-current=${run_id === place.run ? "page" : nothing}
      tabindex=${isEntrance ? 0 : -1} data-run=${run_id}>
      ${runMark(run)}
      <span class="name" title=${title || workflow}>${title || workflow}</span>
      <span class="when">${ago(updated_at, interrupted)}</span>
      <span class="where" title=${folder}>${title ? `${workflow} · ` : ""}${folderName(folder)}</span>
      <span class="progress">${failed_blocks ? html`<b class="tone-failed">${t.countFailed(failed_blocks)}</b>` : run.declined ? html`<b>${t.declined}</b>` : state === "completed" ? (fate ? html`<b>${fate}</b>` : nothing) : meter(progress.done, progress.total)}${progress.done}/${progress.total}</span>
    </a>
  </li>`;
}

/** @param {RunCard} run */
export function runMark(run) {
  const state = stateOf(run);
  return mark(state, state === "completed" && run.failed_blocks ? "failed" : state);
}

/** @param {Parameters<typeof moveWithArrows>[0]} event */
function moveAmongRows(event) {
  // The focused row must be the entrance before Tab acts, or Tab would stop at that too.
  if (event.key === "Tab") redrawNow();
  else moveWithArrows(event);
}

function unreadable() {
  return html`<details class="unreadable">
    <summary>${t.unreadable}</summary>
    ${runList.unreadable.map(({ file, reason }) => html`<p><code>${file}</code> ${reason}</p>`)}
  </details>`;
}
