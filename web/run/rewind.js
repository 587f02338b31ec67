// The dialog that rewinds a run, and its files if asked.
import { get } from "../data/api.js";
import { fileName } from "../diff/files.js";
import { typed } from "../lib/controls.js";
import { ask } from "../lib/dialog.js";
import { messageOf } from "../lib/format.js";
import { html, nothing } from "../lib/lit.js";
import { redraw } from "../lib/redraw.js";
import { t } from "../text/text.js";
import { act } from "./actions.js";

const MOST_LISTED = 60;

/** @typedef {{ id: string, steps: Fetched<RewindPreview>, files: Fetched<RestorePreview> }} Target */

/**
 * @param {OpenRun} run
 * @param {string} first  The step that is chosen to begin with.
 */
export function askToRewind(run, first) {
  const choices = options(run, first);
  let target = preview(run, first);
  let withFiles = false;
  /** @param {Event} event */
  const choose = (event) => {
    target = preview(run, typed(event));
    redraw();
  };
  const toggle = () => {
    withFiles = !withFiles;
    redraw();
  };
  ask({
    title: t.rewindTitle,
    body: () => html`<label class="field">${t.rewindTo}
        <select @change=${choose}>
          ${choices}
        </select>
      </label>
      ${run.hasCheckpoints ? html`<label class="tick"><input type="checkbox" @change=${toggle} />${t.code.alsoFiles}</label>` : nothing}
      <div class="consequences" aria-live="polite">
        ${listed(t.willRestart, "chips", target.steps.value?.restarted)}${listed(t.willReset, "chips", target.steps.value?.reset)}
        ${target.steps.value?.dropped.map((loop) => html`<p>${t.willDrop(loop, run.steps.get(loop)?.items ?? 0)}</p>`)}
        ${run.hasCheckpoints ? fileConsequences(target.files, withFiles) : nothing}
        ${target.steps.error ? html`<p class="error">${target.steps.error}</p>` : html`<p class="quiet">${withFiles ? t.code.canBeUndone : t.historyKeeps}</p>`}
      </div>`,
    field: { label: t.rewindReason },
    action: t.rewind,
    isReady: () => target.steps.value !== undefined && (!withFiles || target.files.value !== undefined),
    confirm: (reason) => {
      const files = withFiles && { files: true, tree: target.files.value?.tree };
      return act(run, "rewind", { to_step_id: target.id, reason, ...files }).catch((error) => {
        // The files may have changed, and are then listed afresh.
        target = preview(run, target.id);
        throw error;
      });
    },
  });
}

/**
 * The steps that the run has reached, with those of a loop under their items.
 * @param {OpenRun} run
 * @param {string} first
 */
function options(run, first) {
  const isReached = (/** @type {PlanStep} */ { id }) => run.steps.get(id)?.status !== "pending";
  /** @param {PlanStep} step */
  const option = ({ id, forEach }) =>
    html`<option value=${id} .selected=${id === first}>${forEach ? t.wholeLoop(id) : id}</option>`;
  /** @param {LoopItem} item */
  const group = ({ number, label, steps }) =>
    steps.some(isReached)
      ? html`<optgroup label="${number}. ${label}">${steps.filter(isReached).map(option)}</optgroup>`
      : nothing;
  return run.plan.steps
    .filter((step) => !step.ofItem && isReached(step))
    .map((step) => [option(step), run.items.get(step.id)?.map(group)]);
}

/**
 * @param {OpenRun} run
 * @param {string} id
 */
function preview(run, id) {
  /** @param {string} route */
  const load = (route) => {
    const fetched = {};
    get(`/${run.id}/${route}`, { to_step_id: id })
      .then((value) => Object.assign(fetched, { value }))
      .catch((error) => Object.assign(fetched, { error: messageOf(error) }))
      .finally(redraw);
    return fetched;
  };
  return /** @type {Target} */ ({ id, steps: load("rewind"), files: run.hasCheckpoints ? load("restore") : {} });
}

/**
 * @param {Target["files"]} files
 * @param {boolean} withFiles
 */
function fileConsequences({ value, error }, withFiles) {
  if (error) return withFiles ? html`<p class="error">${error}</p>` : nothing;
  if (!value) return html`<p class="quiet">${t.loading}</p>`;
  const { files, spared } = value;
  if (files.length + spared.length === 0) return html`<p class="quiet">${t.code.noneChanged}</p>`;
  if (!withFiles) return listed(t.code.stayChanged, "chips", [...files.map(({ path }) => path), ...spared]);
  return html`${listed(t.code.willBePutBack, "restored", files.map(fileName))}${listed(t.code.spared, "chips", spared)}`;
}

/**
 * @param {string} heading
 * @param {string} kind
 * @param {View[]} items
 */
function listed(heading, kind, items = []) {
  if (items.length === 0) return nothing;
  return html`<h3>${heading}</h3>
    <ul class=${kind} aria-label=${heading}>
      ${items.slice(0, MOST_LISTED).map((item) => html`<li>${item}</li>`)}
      ${items.length > MOST_LISTED ? html`<li>${t.andMore(items.length - MOST_LISTED)}</li>` : nothing}
    </ul>`;
}
