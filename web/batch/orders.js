// The buttons that take tasks further, and the dialogs that confirm them. A dialog cites its tasks as they were when it opened.
import { connection } from "../data/connection.js";
import { give } from "../data/orders.js";
import { lineCounts } from "../diff/files.js";
import { ask } from "../lib/dialog.js";
import { icon } from "../lib/icons.js";
import { html, nothing } from "../lib/lit.js";
import { t } from "../text/text.js";
import { reviseLink } from "./revision.js";

/**
 * @param {TaskRow} task
 * @param {Offer} offer
 */
export function offers(task, offer) {
  return !connection.lost && task.offers.includes(offer);
}

/** @param {TaskRow} task */
export function taskButtons(task) {
  const { needs, pull_request, run_id } = task;
  const [pr, land] = [pull_request ? t.batch.updatePr : t.batch.orders.pr, t.batch.orders.land];
  return html`${offers(task, "resume") ? resumeButton(task.runs, t.batch.orders.resume, "small") : nothing}
    ${offers(task, "revise") ? reviseLink(run_id) : nothing}
    ${offers(task, "mend") ? html`<button type="button" class="button small ready" @click=${() => askToMend(task)}>${icon("start")}${t.batch.orders.mend}</button>` : nothing}
    ${offers(task, "pr") ? html`<button type="button" class="button small" @click=${() => askToLand("pr", [task], pr)}>${icon("open")}${pr}</button>` : nothing}
    ${offers(task, "land") ? html`<button type="button" class="button small ${needs?.to === "land" ? "ready" : ""}" @click=${() => askToLand("land", [task], land)}>${icon("commit")}${land}</button>` : nothing}`;
}

/** @param {TaskRow[]} tasks */
export function batchButtons(tasks) {
  const left = tasks.filter((task) => offers(task, "resume")).flatMap(({ runs }) => runs);
  const ready = tasks.filter((task) => offers(task, "land") && task.goes_with_all);
  // "All" would leave out those that are still being judged.
  const isEarly = tasks.some(({ judging }) => judging);
  const { resumeAll, prAll, landAll } = t.batch;
  const both = html`<button type="button" class="button" ?disabled=${isEarly} @click=${() => askToLand("pr", ready, prAll)}>${icon("open")}${prAll}</button>
    <button type="button" class="button primary" ?disabled=${isEarly} @click=${() => askToLand("land", ready, landAll)}>${icon("commit")}${landAll}</button>`;
  return html`${left.length > 0 ? resumeButton(left, resumeAll) : nothing} ${ready.length > 0 ? both : nothing}`;
}

/**
 * @param {RunCard[]} runs  Those that have ended are left out.
 * @param {string} label
 */
export function resumeButton(runs, label, size = "") {
  const left = runs.filter(({ ended_at }) => !ended_at);
  const askToResume = () =>
    ask({
      title: t.batch.titles.resume(left.length),
      body: () => html`<p>${t.batch.bodies.resume} ${t.batch.deputy}</p>
        <ul class="listed">${left.map(({ title, workflow }) => html`<li>${title || workflow}</li>`)}</ul>`,
      action: label,
      confirm: () => give("resume", { runs: left.map(({ run_id }) => run_id) }),
    });
  return html`<button type="button" class="button ${size}" @click=${askToResume}>${icon("start")}${label}</button>`;
}

/**
 * @param {"land" | "pr"} to
 * @param {TaskRow[]} tasks
 * @param {string} action
 */
function askToLand(to, tasks, action) {
  const onto = tasks[0]?.onto ?? t.batch.defaultBranch;
  /** @param {TaskRow} task */
  const item = ({ title, workflow, lines, seen }) =>
    html`<li><span>${title || workflow} ${lineCounts(lines ?? {})}</span><code>${seen?.commit.slice(0, 7)}</code></li>`;
  ask({
    title: t.batch.titles[to](onto, tasks.length),
    body: () => html`<p>${t.batch.bodies[to](onto)} ${t.batch.deputy}</p><ul class="listed">${tasks.map(item)}</ul>`,
    action,
    confirm: () => give(to, { seen: tasks.map(({ seen }) => seen) }),
  });
}

/** @param {TaskRow} task */
function askToMend({ agent = "", setback, seen }) {
  ask({
    title: t.batch.titles.mend(agent),
    body: () => html`<p>${setback?.reason}</p><p>${t.batch.bodies.mend} ${t.batch.deputy}</p>`,
    action: t.batch.orders.mend,
    confirm: () => give("mend", { seen }),
  });
}
