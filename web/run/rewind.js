// The dialog that rewinds a run, and its files if asked.
import { fileName } from "../diff/files.js";
import { typed } from "../lib/controls.js";
import { ask } from "../lib/dialog.js";
import { html, nothing } from "../lib/lit.js";
import { redraw } from "../lib/redraw.js";
import { t } from "../text/text.js";
import { act } from "./actions.js";
import { foresee, stepConsequences } from "./consequences.js";
import { listed, names } from "./parts.js";

/** @typedef {{ id: string, steps: Fetched<Preview>, files: Fetched<RestorePreview> }} Target */

/**
 * @param {OpenRun} run
 * @param {string} first  The step that is chosen to begin with.
 */
export function askToRewind(run, first) {
  const choices = options(run, first);
  let target = preview(run, first);
  let withFiles = false;
  let accept = false;
  /** @param {Event} event */
  const choose = (event) => {
    target = preview(run, typed(event));
    redraw();
  };
  const toggle = () => {
    withFiles = !withFiles;
    redraw();
  };
  const toggleAccept = () => {
    accept = !accept;
  };
  ask({
    title: t.rewindTitle,
    body: () => html`<label class="field">${t.rewindTo}
        <select @change=${choose}>
          ${choices}
        </select>
      </label>
      ${run.hasCheckpoints ? html`<label class="tick"><input type="checkbox" @change=${toggle} />${t.code.alsoFiles}</label>` : nothing}
      ${run.hasCheckpoints && run.plan.steps.some(isGuarding) ? html`<label class="tick"><input type="checkbox" @change=${toggleAccept} />${t.acceptForProof}</label>` : nothing}
      <div class="consequences" aria-live="polite">
        ${withFiles ? nothing : protectionReset(target)}
        <p>${t.rewindIsFinal} ${withFiles ? t.code.filesAreKept : t.filesStay}</p>
        ${stepConsequences(run, target.steps)}
        ${run.hasCheckpoints ? fileConsequences(run, target.files, withFiles) : nothing}
      </div>`,
    field: { label: t.rewindReason },
    action: t.rewind,
    isReady: () => target.steps.value !== undefined && (!withFiles || target.files.value !== undefined),
    confirm: (reason) => {
      const files = withFiles && { files: true, tree: target.files.value?.tree };
      const { restarted = [], reset = [] } = target.steps.value ?? {};
      const shown = [...restarted, ...reset];
      return act(run, "rewind", { to_step_id: target.id, reason, shown, accept, ...files }).catch((error) => {
        // The run or its files may have moved on, and are then listed afresh.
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
 * @returns {Target}
 */
function preview(run, id) {
  const query = { to_step_id: id };
  return { id, steps: foresee(run, "rewind", query), files: run.hasCheckpoints ? foresee(run, "restore", query) : {} };
}

/** @param {PlanStep | undefined} step */
function isGuarding(step) {
  return Boolean(step?.protect || step?.readOnly);
}

/**
 * After a person's rewind the gates go on from the files as they are, even if it was the agent that changed them.
 * @param {Target} target
 */
function protectionReset({ steps, files }) {
  const guarding = steps.value?.guarding ?? [];
  const isUnchanged = files.value?.files.length === 0 && files.value.spared.length === 0;
  if (guarding.length === 0 || isUnchanged) return nothing;
  return html`<p><strong>${t.acceptsProtected(names(guarding))}</strong></p>`;
}

/**
 * @param {OpenRun} run
 * @param {Target["files"]} files
 * @param {boolean} withFiles
 */
function fileConsequences(run, { value, error }, withFiles) {
  if (error) return withFiles ? html`<p class="error">${error}</p>` : nothing;
  if (!value) return html`<p class="quiet">${t.loading}</p>`;
  const { files, spared } = value;
  if (files.length + spared.length === 0) return html`<p class="quiet">${t.code.noneChanged}</p>`;
  if (!withFiles) return listed(run, t.code.stayChanged, "chips", [...files.map(({ path }) => path), ...spared]);
  return html`${listed(run, t.code.willBePutBack, "restored", files.map(fileName))}${listed(run, t.code.spared, "chips", spared)}`;
}
