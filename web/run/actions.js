// What a person can do to a run, and the dialogs that confirm it.
import { post } from "../data/api.js";
import { copy } from "../lib/controls.js";
import { ask } from "../lib/dialog.js";
import { html } from "../lib/lit.js";
import { t } from "../text/text.js";

/**
 * @param {OpenRun} run
 * @param {Parameters<typeof post>[1]} action
 * @param {object} body
 */
export async function act(run, action, body) {
  const { agent_waiting } = await post(run.id, action, body);
  run.reading.set("unheard", !agent_waiting);
  run.reading.set("held", "");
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
  ask({
    title: t.waiveTitle(id),
    body: () => html`<p>${t.waiveBody}</p>`,
    field: { label: t.reason, required: true },
    action: t.waive,
    confirm: (comment) => act(run, "waive", { step_id: id, ticket, comment }),
  });
}
