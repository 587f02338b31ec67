// What a person can do to a run, and the dialogs that confirm it.
import { get, post } from "../data/api.js";
import { copy, typed } from "../lib/controls.js";
import { ask } from "../lib/dialog.js";
import { messageOf } from "../lib/format.js";
import { html, nothing } from "../lib/lit.js";
import { redraw } from "../lib/redraw.js";
import { t } from "../text/text.js";

const LISTED_STEPS = 60;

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

/**
 * @param {OpenRun} run
 * @param {string} first  The step that is chosen to begin with.
 */
export function askToRewind(run, first) {
  const reached = [...run.steps.values()].filter(({ status }) => status !== "pending");
  /** @type {{ id: string, preview?: RewindPreview, error?: string }} */
  let target = { id: first };
  /** @param {string} id */
  const choose = async (id) => {
    const chosen = /** @type {typeof target} */ ({ id });
    target = chosen;
    try {
      chosen.preview = await get(`/${run.id}/rewind`, { to_step_id: id });
    } catch (error) {
      chosen.error = messageOf(error);
    }
    redraw();
  };
  choose(first);
  ask({
    title: t.rewindTitle,
    body: () => html`<label class="field">${t.rewindTo}
        <select @change=${(/** @type {Event} */ event) => choose(typed(event))}>
          ${reached.map(({ id }) => html`<option value=${id} .selected=${id === first}>${id}</option>`)}
        </select>
      </label>
      <div class="consequences" aria-live="polite">
        ${stepNames(t.willRestart, target.preview?.restarted)}${stepNames(t.willReset, target.preview?.reset)}
        ${target.error ? html`<p class="error">${target.error}</p>` : html`<p class="quiet">${t.historyKeeps}</p>`}
      </div>`,
    field: { label: t.rewindReason },
    action: t.rewind,
    isReady: () => target.preview !== undefined,
    confirm: (reason) => act(run, "rewind", { to_step_id: target.id, reason }),
  });
}

/**
 * @param {string} heading
 * @param {string[]} ids
 */
function stepNames(heading, ids = []) {
  if (ids.length === 0) return nothing;
  return html`<h3>${heading}</h3>
    <ul class="chips" aria-label=${heading}>
      ${ids.slice(0, LISTED_STEPS).map((id) => html`<li>${id}</li>`)}
      ${ids.length > LISTED_STEPS ? html`<li>${t.andMore(ids.length - LISTED_STEPS)}</li>` : nothing}
    </ul>`;
}
