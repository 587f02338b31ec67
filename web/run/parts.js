// Small pieces that several of a run's views share.
import { statesOf } from "../data/loops.js";
import { failure } from "../lib/controls.js";
import { elapsed } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { html, nothing } from "../lib/lit.js";
import { go } from "../lib/place.js";
import { redrawNow } from "../lib/redraw.js";
import { t } from "../text/text.js";

/** @typedef {import("../lib/icons.js").State | "reported"} Tone */

const NAMED_STEPS = 6;
const LISTED_AT_FIRST = 60;
/** @type {Tone[]} */
const WEAKEST_FIRST = [
  "waiting",
  "interrupted",
  "running",
  "failed",
  "cancelled",
  "pending",
  "waived",
  "reported",
  "completed",
  "verified",
  "skipped",
];

/**
 * Only what the server proved gets the shield.
 * @param {StepState} step
 * @returns {import("../lib/icons.js").State}
 */
export function stepState({ status, basis, outdated, interrupted }) {
  if (interrupted) return "interrupted";
  return basis === "waived" || (basis === "verified" && !outdated) ? basis : status;
}

/**
 * How far a step has come. For a finished one, it says who vouches for it.
 * @param {StepState} step
 * @param {PlanStep} plan
 */
export function stepLabel(step, plan) {
  const state = stepState(step);
  if (step.held_up) return t.agents.isHeldUp;
  if (state === "running" && step.executing && step.activity) return t.agents.activities[step.activity];
  if (state === "running" && step.executing && !plan.task) return t.checking;
  if (state !== "completed") return t.states[state];
  if (step.broken) return t.noLongerPasses;
  if (step.failing_children) return t.failedInChild;
  if (step.outdated) return t.checkedEarlier;
  return step.basis === "approved" ? t.approved : step.basis === "ran" ? t.states.completed : t.reported;
}

/**
 * A success that rests on the agent's word alone is not drawn in green.
 * @param {OpenRun} run
 * @param {StepState} step
 * @returns {Tone}
 */
export function stepTone(run, step) {
  const state = stepState(step);
  if (state === "completed" && step.items) {
    const { tone } = jointState(run, run.items.get(step.id)?.flatMap(({ steps }) => steps) ?? []);
    return tone === "verified" ? state : tone;
  }
  if (state === "completed" && (step.broken || step.failing_children)) return "failed";
  return state === "completed" && (step.outdated || step.basis === "reported") ? "reported" : state;
}

/**
 * Several steps are only as far on, and as well proved, as the weakest of them.
 * @param {OpenRun} run
 * @param {PlanStep[]} steps
 */
export function jointState(run, steps) {
  const looks = statesOf(run, steps).map((step) => ({ state: stepState(step), tone: stepTone(run, step) }));
  const [weakest] = looks.sort((a, b) => WEAKEST_FIRST.indexOf(a.tone) - WEAKEST_FIRST.indexOf(b.tone));
  return weakest ?? /** @type {const} */ ({ state: "pending", tone: "pending" });
}

/** @param {StepState} step */
export function stepTime({ started_at, ended_at, interrupted }) {
  return started_at && !interrupted ? elapsed(started_at, ended_at) : "";
}

/**
 * The first line of one of the server's reasons, which puts a command between backticks and may be cut short inside it.
 * @param {string} reason
 */
export function headline(reason) {
  return reason
    .replace(/\n[\s\S]*/, "")
    .split(/`([^`]+)`?/)
    .map((part, at) => (at % 2 ? html`<code>${part}</code>` : part));
}

/** @param {string[]} ids */
export function names(ids = [], most = NAMED_STEPS) {
  const more = ids.length > most ? [t.andMore(ids.length - most)] : [];
  return [...ids.slice(0, most).map(t.quote), ...more].join(t.comma);
}

/**
 * A list under a heading. The end of a long one is drawn when it is asked for.
 * @param {OpenRun} run
 * @param {string} heading
 * @param {string} kind
 * @param {View[]} items
 */
export function listed({ reading }, heading, kind, items) {
  if (items.length === 0) return nothing;
  const key = `listed ${heading}`;
  const shown = reading.get(key, false) ? items : items.slice(0, LISTED_AT_FIRST);
  const more = html`<button type="button" class="link-button more" @click=${() => reading.set(key, true)}>${t.showRest(items.length - shown.length)}</button>`;
  return html`<h3>${heading}</h3>
    <ul class=${kind} aria-label=${heading}>${shown.map((item) => html`<li>${item}</li>`)}</ul>
    ${shown.length < items.length ? more : nothing}`;
}

/** @param {HistoryEntry} entry */
export function itemName({ step = "", item, key }) {
  return item === undefined ? step : `${step} [${key ?? item}]`;
}

/** The shown step's place in the plan or the timeline. */
export function shownInView() {
  return /** @type {HTMLElement | null} */ (document.querySelector(".view [aria-current=true]"));
}

/** @param {string} step */
export function choose(step) {
  go({ step });
  redrawNow();
  // On a narrow screen the panel covers the page, so the keyboard goes with it.
  const panel = /** @type {HTMLElement} */ (document.querySelector(".panel"));
  if (getComputedStyle(panel).position === "fixed") panel.focus();
}

/**
 * The key of an attempt's fold. It changes when the attempt's list is dropped, so that the fold closes.
 * @param {Attempt} attempt
 */
export function attemptKey({ start, ofItem }) {
  return `attempt ${start.ticket}${ofItem?.list.isDropped ? " dropped" : ""}`;
}

/**
 * An attempt whose item was dropped has no step any more, and is shown in its loop's panel.
 * @param {OpenRun} run
 * @param {Attempt} attempt
 */
export function chooseAttempt(run, attempt) {
  const { step, ofItem } = attempt;
  if (!ofItem?.list.isDropped) return choose(step);
  const key = `dropped ${ofItem.list.ticket}`;
  run.reading.set(key, true);
  run.reading.set(`${key} from`, 0);
  run.reading.set(attemptKey(attempt), true);
  choose(ofItem.loop);
  document.querySelector(`.panel [data-key="${attemptKey(attempt)}"]`)?.scrollIntoView({ block: "nearest" });
}

/**
 * Draws an entry's whole event once it has arrived.
 * @param {OpenRun} run
 * @param {HistoryEntry | undefined} entry
 * @param {(event: RunEvent) => View} draw
 */
export function whole(run, entry, draw) {
  if (!entry) return nothing;
  const { event, error } = run.event(entry);
  if (error) return failure(error, () => run.forgetFailures());
  return event ? draw(event) || nothing : html`<p class="quiet">${t.loading}</p>`;
}

/**
 * A section that stays as the reader, or else its first drawing, left it. While closed it draws and loads nothing.
 * @param {OpenRun} run
 * @param {{ key: string, kind: string, open: boolean }} options
 * @param {View} summary
 * @param {() => View} content
 */
export function fold(run, { key, kind, open }, summary, content) {
  const isOpen = run.reading.get(key, open);
  /** @param {Event & { target: HTMLDetailsElement }} event */
  const remember = ({ target }) => run.reading.set(key, target.open);
  return html`<details class="fold ${kind}" data-key=${key} .open=${isOpen} @toggle=${remember}>
    <summary>${icon("chevron")}${summary}</summary>
    ${isOpen ? html`<div class="folded">${content()}</div>` : nothing}
  </details>`;
}

/**
 * The end of a long list. Its start is fixed when first drawn, so what is added later pushes nothing out.
 * @template Row
 * @param {OpenRun} run
 * @param {string} key
 * @param {Row[]} rows
 * @param {number} size
 */
export function tail(run, key, rows, size) {
  const latest = Math.max(0, rows.length - size);
  const start = Math.min(latest, run.reading.get(key, latest));
  const button = html`<button type="button" class="link-button earlier" @click=${() => run.reading.set(key, Math.max(0, start - size))}>${t.showEarlier(start)}</button>`;
  return { shown: rows.slice(start), earlier: start > 0 ? button : nothing };
}
