// A batch as one view: a row for each task, and the totals.
import { connection } from "../data/connection.js";
import { batchNamed } from "../data/live.js";
import { lineCounts } from "../diff/files.js";
import { failure, notice } from "../lib/controls.js";
import { ago, folderName } from "../lib/format.js";
import { icon, mark } from "../lib/icons.js";
import { html, nothing, repeat } from "../lib/lit.js";
import { linkToChanges, linkToRun } from "../lib/place.js";
import { redraw } from "../lib/redraw.js";
import { amountsOf } from "../run/agents.js";
import { proofBadge } from "../run/proof.js";
import { t } from "../text/text.js";
import { batchButtons, taskButtons } from "./orders.js";
import { followUps, stateOfTask, taskStatus } from "./task.js";

/** @param {{ id: string }} batch */
export function batchPage(batch) {
  const { value, error } = batchNamed(batch);
  return html`<div class="run batch">
    <a class="back" href=${linkToRun("")}>${icon("back")}${t.runs}</a>
    ${error && !connection.lost ? failure(error, redraw) : value ? body(value) : nothing}
  </div>`;
}

/** @param {BatchView} batch */
function body({ tasks, held_back, totals }) {
  const { workflow, folder, created_at } = /** @type {RunCard} */ (tasks.flatMap(({ runs }) => runs)[0]);
  const needy = tasks.filter((task) => task.needs_person).length;
  const judging = tasks.filter((task) => task.judging).length;
  const words = t.batch.totals;
  /** @type {(label: string, value: View, tone?: string) => View} */
  const total = (label, value, tone = "") => html`<div class=${tone}><dt>${label}</dt><dd>${value}</dd></div>`;
  const { added, removed } = totals.lines;
  return html`<header class="run-header">
      <div class="run-title"><h1>${t.batch.title(workflow, tasks.length)}</h1></div>
      <div class="run-actions">${batchButtons(tasks)}</div>
      <ul class="run-facts">
        <li title=${folder}>${icon("folder")}${folderName(folder)}</li>
        <li>${icon("queued")}${ago(created_at)}</li>
        ${judging > 0 ? html`<li>${t.batch.stillJudging(judging)}</li>` : nothing}
      </ul>
    </header>
    <div class="notices" aria-live="polite">${held_back > 0 ? notice("waiting", "waiting", t.batch.heldBack(held_back)) : nothing}</div>
    <dl class="totals">
      ${total(words.needy, needy, needy > 0 ? "tone-waiting" : "")}
      ${total(words.proved, `${totals.proved} / ${tasks.length}`)}
      ${total(words.landed, `${totals.landed} / ${tasks.length}`)}
      ${total(words.shown, totals.tests_shown)}
      ${total(words.lines, added + removed > 0 ? lineCounts(totals.lines) : 0)}
      ${total(words.cost, costOf(totals.spent) || "–")}
    </dl>
    <ol class="tasks">${repeat(tasks, ({ run_id }) => run_id, row)}</ol>`;
}

/** @param {TaskRow} task */
function row(task) {
  const { run_id, title, workflow, proof, judging, tests_shown, lines, spent } = task;
  const name = title || workflow;
  return html`<li class="task" aria-label=${name}>
    ${mark(stateOfTask(task))}
    <h2><a href=${lines ? linkToChanges(run_id) : linkToRun(run_id)}>${name}</a></h2>
    <div class="figures">
      <span>${proof ? proofBadge({ state: proof }) : judging ? t.loading : nothing}</span>
      <span>${proof ? t.batch.testsShown(tests_shown) : nothing}</span>
      <span>${lines ? lineCounts(lines) : nothing}</span>
      <span title=${amountsOf(spent)}>${costOf(spent)}</span>
    </div>
    <div class="story">${taskStatus(task)}${followUps(task)}</div>
    <div class="buttons">${taskButtons(task)}</div>
  </li>`;
}

/**
 * In the most telling unit that a client has reported.
 * @param {Amounts} spent
 */
function costOf({ usd, tokens, minutes }) {
  return amountsOf(usd !== undefined ? { usd } : tokens !== undefined ? { tokens } : { minutes });
}
