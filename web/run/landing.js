// On the page of a run that has a branch of its own: what has become of its change, and the whole of that to comment on.
import { offers, taskButtons } from "../batch/orders.js";
import { Revision } from "../batch/revision.js";
import { followUps, taskStatus } from "../batch/task.js";
import { connection } from "../data/connection.js";
import { hurryTasks, taskOf } from "../data/live.js";
import { changedFiles } from "../diff/files.js";
import { failure, notice } from "../lib/controls.js";
import { html, nothing } from "../lib/lit.js";
import { linkToRun } from "../lib/place.js";
import { t } from "../text/text.js";
import { allChanges } from "./code.js";

/** @param {OpenRun} run */
export function landingCard(run) {
  const { follows } = run.card;
  if (follows) {
    const link = html`<a class="button small" href=${linkToRun(follows)}>${t.batch.openTask}</a>`;
    return notice("pending", "note", t.batch.isFollowUp, link);
  }
  const { value: task, error } = taskOf(run) ?? {};
  if (error && !connection.lost) return failure(error, hurryTasks);
  if (!task) return nothing;
  return html`<section class="landing-card" aria-label=${t.batch.landing}>
    <div class="story">${taskStatus(task)}${followUps(task)}</div>
    <div class="buttons">${taskButtons(task)}</div>
  </section>`;
}

/**
 * A follow-up shows only what it changed itself.
 * @param {OpenRun} run
 */
export function wholeChange(run) {
  const known = taskOf(run);
  const task = known?.value;
  if (known && !task && !known.error) return html`<p class="quiet">${t.loading}</p>`;
  if (!task?.changes?.files.length) return allChanges(run);
  const revision = run.reading.get("revision", new Revision(run.id));
  revision.forgetIfDone(task);
  const mayRevise = offers(task, "revise");
  return html`${changedFiles(run, "all", task.changes, mayRevise ? revision.lines : undefined)}
    ${mayRevise ? revision.view(task) : nothing}`;
}
