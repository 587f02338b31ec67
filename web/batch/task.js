// What has become of a task, and what it needs. A batch's rows and a run's own page both draw these.
import { stateOf } from "../data/run-list.js";
import { withCode } from "../lib/controls.js";
import { icon, mark } from "../lib/icons.js";
import { html, nothing } from "../lib/lit.js";
import { linkToRun } from "../lib/place.js";
import { spelt } from "../lib/unseen.js";
import { t } from "../text/text.js";

const SHORT_ID = 7;
/** A follow-up's own page, or the run's, is where a person does these. */
const ON_ITS_PAGE = ["approve", "answer", "retry", "budget", "rewind"];

/**
 * The state of whichever of its runs is at work or in need.
 * @param {TaskRow} task
 */
export function stateOfTask(task) {
  const { runs, needs, landing } = task;
  const telling = runs.find(({ run_id, ended_at }) => !ended_at || run_id === needs?.run_id) ?? runs[0];
  const state = landing || !telling ? "running" : stateOf(telling);
  return state === "completed" && task.needs_person ? "waiting" : state;
}

/** @param {TaskRow} task */
export function taskStatus(task) {
  const { setback } = task;
  return html`<div class="task-status" role="status">
    <p>${sentence(task)} ${pullRequest(task)}</p>
    ${setback ? html`<p class="setback"><strong>${t.batch.setbacks[setback.goal]}</strong> ${withCode(spelt(setback.reason))}</p>` : nothing}
    ${task.elsewhere ? html`<p>${t.batch.elsewhere(task.elsewhere)}</p>` : nothing}
  </div>`;
}

/** @param {TaskRow} task */
export function followUps({ runs }) {
  /** @param {RunCard} run */
  const item = (run) => html`<li>
    ${mark(stateOf(run))}
    <span><a href=${linkToRun(run.run_id)}>${run.title}</a>${run.declined ? html` <span class="quiet">${t.batch.declined(spelt(run.reason ?? ""))}</span>` : nothing}</span>
  </li>`;
  return runs.length > 1
    ? html`<ul class="follow-ups" aria-label=${t.batch.followUps}>${runs.slice(1).map(item)}</ul>`
    : nothing;
}

/** @param {TaskRow} task */
function sentence(task) {
  const { landing, doing, landed, needs, declined, reason = "", runs, run_id, setback } = task;
  if (landing) return html`<b class="tone-running">${t.batch.doing[landing]}</b> ${spelt(doing ?? t.batch.inLine)}`;
  if (landed)
    return html`<b class="tone-completed">${t.batch.landedOn(landed.onto, landed.commit.slice(0, SHORT_ID))}</b>`;
  if (declined) return t.batch.declined(spelt(reason));
  const isRevised = runs.slice(1).some(({ status }) => status === "completed");
  const isRevising = runs.slice(1).some(({ ended_at }) => !ended_at);
  const ofFollowUp = isRevising || (needs !== null && needs.run_id !== run_id);
  const lead = ofFollowUp ? t.batch.itsFollowUp : isRevised ? t.batch.wasRevised : "";
  const state = stateOfTask(task);
  if (!needs) return `${lead} ${t.states[state]}`;
  if (setback && !ofFollowUp) return lead;
  const words = t.batch.needs[needs.to](spelt(needs.detail ?? ""));
  const link = html`<a class="tone-${state}" href=${linkToRun(needs.run_id)}>${words}</a>`;
  return html`${lead} ${ON_ITS_PAGE.includes(needs.to) ? link : withCode(words)}`;
}

/**
 * The address is what `gh` printed.
 * @param {TaskRow} task
 */
function pullRequest({ pull_request: url = "" }) {
  if (!/^https?:\/\//.test(url)) return url;
  return html`<a class="tone-running" href=${url} target="_blank" rel="noreferrer">${url}${icon("open")}</a>`;
}
