// What a person can do to a run, and the dialogs that confirm it.
import { post } from "../data/api.js";
import { copy } from "../lib/controls.js";
import { ask } from "../lib/dialog.js";
import { html, nothing } from "../lib/lit.js";
import { t } from "../text/text.js";
import { foresee, stepConsequences } from "./consequences.js";

/**
 * @param {OpenRun} run
 * @param {Parameters<typeof post>[1]} action
 * @param {object} body
 */
export async function act(run, action, body) {
  const { agent_waiting, revision } = await post(run.id, action, body);
  ownRevisions(run).add(revision);
  run.reading.set("unheard", !agent_waiting);
  run.reading.set("held", "");
}

/**
 * Whether it came of something that was done in this tab.
 * @param {OpenRun} run
 * @param {HistoryEntry | undefined} entry
 */
export function isOwnDoing(run, entry) {
  return entry !== undefined && ownRevisions(run).has(entry.revision);
}

/** @param {OpenRun} run */
function ownRevisions({ reading }) {
  return reading.get("own revisions", /** @type {Set<number>} */ (new Set()));
}

/** @param {OpenRun} run */
export function copyResumePrompt({ id, card }) {
  return copy(t.resumePrompt(id, card.cwd, card.kind === "blocks" ? "resume_workflow" : "report_step_result"));
}

/** @param {OpenRun} run */
export function askToCancel(run) {
  ask({
    title: t.cancelTitle,
    body: () => html`<p>${t.cancelBody}</p>`,
    field: { label: t.optionalReason },
    action: t.cancelRun,
    destructive: true,
    confirm: (reason) => act(run, "cancel", { reason }),
  });
}

/**
 * @param {OpenRun} run
 * @param {StepState} step
 */
export function askToWaive(run, { id, ticket }) {
  const look = () => ({
    revision: run.revision,
    ticket: run.steps.get(id)?.ticket ?? ticket,
    found: /** @type {Fetched<Preview>} */ (foresee(run, "waive", { step_id: id })),
  });
  let latest = look();
  let shown = latest;
  const consequences = () => {
    if (latest.found.value || latest.found.error) {
      shown = latest;
      // The step may meanwhile be tried again, or another of its group ask for a jump that the waiver would set off.
      if (latest.revision !== run.revision) latest = look();
    }
    const preview = shown.found;
    const hasNews = preview.error || Object.values(preview.value ?? {}).flat().length > 0;
    return hasNews ? html`<div class="consequences" role="status">${stepConsequences(run, preview)}</div>` : nothing;
  };
  const again = () =>
    shown.ticket !== ticket && shown.found.value
      ? html`<p role="status"><strong>${t.waivesLater(id)}</strong></p>`
      : nothing;
  const costs = [run.planned.get(id)?.commit && t.code.waivesCommit, run.hasCheckpoints && t.code.waivesProof];
  ask({
    title: t.waiveTitle(id),
    body: () => html`<p>${[t.waiveBody, ...costs].filter(Boolean).join(" ")}</p>${again()}${consequences()}`,
    isReady: () => shown.found.value !== undefined,
    field: { label: t.reason, required: true },
    action: t.waive,
    confirm: (comment) => act(run, "waive", { step_id: id, ticket: shown.ticket, comment }),
  });
}
