import { awaitsTurn, unservedFolder } from "../data/live.js";
import { stateOf, stoppedAt } from "../data/run-list.js";
import { copyable, meter } from "../lib/controls.js";
import { ago, elapsed, folderName } from "../lib/format.js";
import { badge, icon } from "../lib/icons.js";
import { html, nothing } from "../lib/lit.js";
import { linkToBatch } from "../lib/place.js";
import { askToDelete } from "../list/deletion.js";
import { t } from "../text/text.js";
import { askToCancel, copyResumePrompt } from "./actions.js";
import { spending } from "./agents.js";
import { askToRewind } from "./rewind.js";

/** @param {OpenRun} run */
export function header(run) {
  const { run_id, title, workflow, cwd, folder, progress, created_at, ended_at, branch, batch } = run.card;
  const reached = [...run.steps.values()].findLast(({ status }) => status !== "pending");
  return html`<header class="run-header">
    <div class="run-title">
      <h1>${title || workflow}</h1>
      ${state(run)}
    </div>
    <div class="run-actions">
      ${run.takesCommands && reached ? html`<button type="button" class="button" @click=${() => askToRewind(run, reached.id)}>${icon("rewind")}${t.rewind}</button>` : nothing}
      ${isOpen(run) ? html`<button type="button" class="button" @click=${() => askToCancel(run)}>${icon("cancelled")}${t.cancelRun}</button>` : nothing}
      ${menu(run)}
    </div>
    <ul class="run-facts">
      ${title ? html`<li>${workflow}</li>` : nothing}
      ${batch ? html`<li>${icon("batch")}<a class="link-button" href=${linkToBatch(batch)}>${t.batch.itsBatch}</a></li>` : nothing}
      <li title=${cwd}>${icon("folder")}${folderName(folder)}</li>
      <li>${meter(progress.done, progress.total)}${t.stepsDone(progress.done, progress.total)}</li>
      <li>${icon("queued")}${elapsed(created_at, stoppedAt(run.card))}${ended_at ? html` · ${ago(ended_at)}` : nothing}</li>
      ${spending(run)}
      ${branch ? html`<li>${icon("commit")}${copyable(branch)}</li>` : nothing}
      <li>${copyable(run_id, t.copyId)}</li>
    </ul>
  </header>`;
}

/** @param {OpenRun} run */
function isOpen({ takesCommands, card }) {
  return takesCommands && card.may_cancel;
}

/** @param {OpenRun} run */
function state(run) {
  const state = stateOf(run.card);
  if (run.card.declined) return badge(state, t.declined);
  if (state === "running" && unservedFolder(run)) return badge("interrupted", t.noServer);
  const hasFailure = run.card.failed_blocks || [...run.steps.values()].some(({ failing_children }) => failing_children);
  if (state === "completed" && hasFailure) return badge(state, t.completedWithFailures, "failed");
  return badge(state === "running" && awaitsTurn(run) ? "queued" : state);
}

/** @param {OpenRun} run */
function menu(run) {
  const exported = `/api/runs/${run.id}/export?format=`;
  const canResume = isOpen(run) && !run.card.revival;
  /** @param {ToggleEvent & { target: HTMLElement }} event */
  const placeUnderButton = ({ target }) => {
    const { bottom = 0, right = 0 } = target.previousElementSibling?.getBoundingClientRect() ?? {};
    target.style.inset = `${bottom + 6}px ${document.documentElement.clientWidth - right}px auto auto`;
  };
  return html`<button type="button" class="button square" popovertarget="run-menu" aria-label=${t.moreActions} title=${t.moreActions}>${icon("more")}</button>
    <div id="run-menu" class="menu" popover @beforetoggle=${placeUnderButton} @click=${() => document.getElementById("run-menu")?.hidePopover()}>
      ${canResume ? html`<button type="button" @click=${() => copyResumePrompt(run)}>${icon("copy")}${t.copyResume}</button>` : nothing}
      <a href="${exported}markdown" download>${icon("download")}${t.exportMarkdown}</a>
      <a href="${exported}json" download>${icon("download")}${t.exportJson}</a>
      <button type="button" class="danger" @click=${() => askToDelete([run.card])}>${icon("trash")}${t.deleteRun}</button>
    </div>`;
}
