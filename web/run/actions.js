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
  /** @type {Fetched<Preview>} */
  let preview = {};
  let revision = 0;
  const consequences = () => {
    // Another step of its group may meanwhile ask for a jump, which the waiver would let go.
    if (revision !== run.revision) [preview, revision] = [foresee(run, "waive", { step_id: id }), run.revision];
    const hasNews = preview.error || Object.values(preview.value ?? {}).flat().length > 0;
    return hasNews ? html`<div class="consequences" role="status">${stepConsequences(run, preview)}</div>` : nothing;
  };
  ask({
    title: t.waiveTitle(id),
    body: () => html`<p>${t.waiveBody}</p>${consequences()}`,
    isReady: () => preview.value !== undefined,
    field: { label: t.reason, required: true },
    action: t.waive,
    confirm: (comment) => act(run, "waive", { step_id: id, ticket, comment }),
  });
}
