import { iconButton } from "../lib/controls.js";
import { badge, icon } from "../lib/icons.js";
import { html, nothing, repeat } from "../lib/lit.js";
import { go, place } from "../lib/place.js";
import { t } from "../text/text.js";
import { askToWaive } from "./actions.js";
import { attemptView } from "./attempt.js";
import { blockItems } from "./block-items.js";
import { showDecision } from "./decision.js";
import { definition } from "./definition.js";
import { droppedItems, itemContext, itemList } from "./items.js";
import { shownInView, stepLabel, stepState, stepTone, tail } from "./parts.js";
import { askToRewind } from "./rewind.js";

const SHOWN_ATTEMPTS = 20;

/**
 * @param {OpenRun} run
 * @param {string} id
 */
export function panel(run, id) {
  const step = run.steps.get(id);
  const plan = run.planned.get(id);
  if (!step || !plan) return nothing;
  const hold = { passive: true, handleEvent: () => run.reading.set("held", id) };
  const isChosen = place.step === id;
  const state = stepState(step);
  const waits = [...run.attempts.waits.open].some((attempt) => attempt.step === id);
  const decide = () => {
    release(run);
    showDecision(id);
  };
  return html`${isChosen ? html`<div class="scrim" @click=${() => release(run)}></div>` : nothing}
  <section class="panel ${isChosen ? "chosen" : ""}" tabindex="-1" aria-label=${t.stepNamed(id)} @pointerdown=${hold} @keydown=${hold} @wheel=${hold}>
    <header>
      <h2>${id}</h2>
      ${badge(state, stepLabel(step, plan), stepTone(run, step))}
      ${isChosen ? iconButton("close", t.close, () => release(run)) : nothing}
    </header>
    <div class="panel-body">
      ${waits ? html`<button type="button" class="button small" @click=${decide}>${icon("waiting")}${t.showDecision}</button>` : nothing}
      ${plan.ofItem ? itemContext(run, plan.ofItem) : nothing}
      ${proof(step, plan)}
      ${step.status === "skipped" ? html`<p class="quiet">${run.attempts.whySkipped.get(id)}</p>` : nothing}
      ${definition(run, plan, step)}
      ${plan.forEach ? itemList(run, id) : nothing}
      ${run.hasHistory ? html`${attempts(run, step)}${blockItems(run, step)}${droppedItems(run, id)}` : html`<p class="quiet">${t.loading}</p>`}
      ${run.takesCommands && step.status !== "pending" ? actions(run, step) : nothing}
    </div>
  </section>`;
}

/**
 * Lets the panel follow the run again.
 * @param {OpenRun} run
 */
export function release(run) {
  shownInView()?.focus({ preventScroll: true });
  run.reading.set("held", "");
  go({ step: "" });
}

/**
 * @param {StepState} step
 * @param {PlanStep} plan
 */
function proof({ basis, broken, outdated, failing_children }, { verify, tests }) {
  if (broken) return html`<p class="proof proof-broken">${t.proofs.broken}</p>`;
  if (failing_children) return html`<p class="proof proof-broken">${t.proofs.failedInChild}</p>`;
  if (!basis || basis === "ran") return nothing;
  if (outdated) return html`<p class="proof">${t.proofs.outdated}</p>`;
  const isRed = tests === "red" || verify?.commands.some((check) => typeof check !== "string" && check.expect);
  const hadToFail = basis === "verified" && isRed;
  return html`<p class="proof proof-${basis}">${t.proofs[hadToFail ? "failedAsExpected" : basis]}</p>`;
}

/**
 * @param {OpenRun} run
 * @param {StepState} step
 */
function attempts(run, { id, loop }) {
  // Reading its list is all that a loop's own step does, which is worth telling only if it failed.
  const all = run.attempts.of(id).filter(({ list }) => !list);
  if (all.length === 0 || (loop && all.length === 1 && all[0]?.state !== "failed")) return nothing;
  const { shown, earlier } = tail(run, `attempts ${id}`, all, SHOWN_ATTEMPTS);
  // The latest is open, unless it is already on a card. So is the failure before it, while that is being mended.
  /** @param {Attempt} attempt */
  const opens = (attempt) =>
    attempt === all.at(-1)
      ? attempt.state !== "waiting"
      : attempt === all.at(-2) && attempt.state === "failed" && !all.at(-1)?.result;
  return html`<div class="attempts">${earlier}${repeat(
    shown,
    ({ start }) => start.ticket,
    (attempt) => attemptView(run, attempt, opens(attempt)),
  )}</div>`;
}

/**
 * @param {OpenRun} run
 * @param {StepState} step
 */
function actions(run, step) {
  return html`<div class="step-actions">
    <button type="button" class="button small" @click=${() => askToRewind(run, step.id)}>${icon("rewind")}${t.rewindHere}</button>
    ${step.may_waive ? html`<button type="button" class="button small" @click=${() => askToWaive(run, step)}>${icon("waived")}${t.waive}</button>` : nothing}
  </div>`;
}
