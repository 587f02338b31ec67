// One attempt in the step panel: why it began, what it produced, what proved it, and who decided on it.
import { stateOf } from "../data/run-list.js";
import { typed, withCode } from "../lib/controls.js";
import { clock, elapsed } from "../lib/format.js";
import { icon, mark } from "../lib/icons.js";
import { html, nothing } from "../lib/lit.js";
import { linkToRun } from "../lib/place.js";
import { t } from "../text/text.js";
import { agentCalls } from "./agents.js";
import { attemptChanges } from "./code.js";
import { difference } from "./difference.js";
import { evidence, running } from "./evidence.js";
import { output, prose } from "./output.js";
import { attemptKey, fold, headline, whole } from "./parts.js";

/**
 * @param {OpenRun} run
 * @param {Attempt} attempt
 */
export function attemptMark(run, attempt) {
  const state = attemptState(run, attempt);
  const isHearsay = state === "completed" && !attempt.verdict && !attempt.isTask;
  const hidesFailure = attempt.child && run.steps.get(attempt.step)?.failing_children?.includes(attempt.child);
  return mark(state, hidesFailure ? "failed" : isHearsay ? "reported" : state);
}

/**
 * @param {OpenRun} run
 * @param {Attempt} attempt
 */
function attemptState(run, { step, ofItem, state, result, spans }) {
  if (state === "running" && spans.at(-1)?.kind === "lost") return /** @type {const} */ ("interrupted");
  const { broken, outdated } = (!ofItem?.list.isDropped && run.steps.get(step)) || {};
  return state === "completed" && result?.verified && !broken && !outdated ? /** @type {const} */ ("verified") : state;
}

/** @param {Attempt} attempt */
export function attemptName({ start: { attempt = 1, item, key }, visit }) {
  if (item !== undefined) return t.item(key ?? String(item)) + (attempt > 1 ? ` · ${t.attempt(attempt)}` : "");
  return (visit > 1 ? `${t.visit(visit)} · ` : "") + t.attempt(attempt);
}

/**
 * @param {OpenRun} run
 * @param {Attempt} attempt
 * @param {boolean} open
 * @param {string} [place]  The list that it is in, if it moves between lists. Each keeps its own fold.
 */
export function attemptView(run, attempt, open, place = "") {
  const { start, end, ofItem } = attempt;
  const state = attemptState(run, attempt);
  // Nobody noted when a process died.
  const time = !end && stateOf(run.card) === "interrupted" ? "" : ` · ${elapsed(start.at, end?.at)}`;
  const summary = html`${attemptMark(run, attempt)}<span class="name">${ofItem?.list.isDropped ? `${ofItem.plainId} · ` : ""}${attemptName(attempt)}</span>
    <span class="aside">${state === "completed" ? "" : `${attempt.obstacle ? t.agents.isHeldUp : t.states[state]} · `}${clock(start.at)}${time}</span>`;
  return fold(run, { key: attemptKey(attempt) + place, kind: "attempt", open }, summary, () => contents(run, attempt));
}

/**
 * @param {OpenRun} run
 * @param {Attempt} attempt
 */
function contents(run, attempt) {
  const { start, note, question, answer, result, remains, verdict, checks, child, executing, end } = attempt;
  // After a retry the feedback is the failure that is shown just above.
  const cause = start.text && start.cause !== "retry" ? start.cause : undefined;
  return html`${cause ? whole(run, start, (event) => "feedback" in event && remark(t.causes[cause], event.feedback)) : nothing}
    ${whole(run, question, (event) => "question" in event && remark(t.question, event.question.text))}
    ${whole(run, answer, (event) => "answer" in event && remark(t.answeredBy(t.actor(event.by)), event.answer))}
    ${child ? html`<a class="button small" href=${linkToRun(child)}>${icon("open")}${t.openChild}</a>` : nothing}
    ${whole(run, note, (event) => "note" in event && output(run, `note ${start.ticket}`, t.note, event.note))}
    ${attempt.spans.some(({ kind }) => kind === "lost") ? html`<p class="quiet">${t.wasInterrupted}</p>` : nothing}
    ${attempt.corrections.map((entry) => whole(run, entry, (event) => event.type === "agentCorrected" && remark(t.agents.corrected, event.reason)))}
    ${executing && !child ? running(run, attempt) : nothing}
    ${whole(run, result ?? remains, (event) => "output" in event && outcome(run, attempt, event))}
    ${checks.length > 0 ? html`<div><h3 class="label">${t.evidence}</h3>${evidence(run, attempt, "panel")}</div>` : nothing}
    ${agentCalls(attempt)}
    ${attemptChanges(run, attempt)}
    ${comparison(run, attempt)}
    ${attempt.verdicts.map((entry) => whole(run, entry, (event) => (event.type === "stepApproved" || event.type === "stepRejected" || event.type === "stepWaived") && remark(t.verdicts[event.type](t.actor(event.by)), event.comment)))}
    ${attempt.consents.map((entry) => whole(run, entry, (event) => event.type === "stepApproved" && remark(t.code.commitAllowed(t.actor(event.by)), event.comment)))}
    ${!result && !verdict && !question && !child ? html`<p class="quiet">${end ? (end.type === "stepStarted" ? "" : end.text) || t.endedEarly : underWay(run, attempt)}</p>` : nothing}`;
}

/**
 * @param {OpenRun} run
 * @param {Attempt} attempt
 */
function underWay(run, { step, executing, activity, obstacle, spans }) {
  if (obstacle) return withCode(obstacle.text ?? "");
  if (spans.at(-1)?.kind === "lost") return nothing;
  if (executing && activity) return t.agents.underWay[activity];
  if (!executing && run.card.unattended) return t.agents.notStarted;
  if (run.planned.get(step)?.task) return executing ? t.serverWorks : t.serverAwaited;
  return executing ? t.serverChecks : t.agentWorks;
}

/**
 * @param {OpenRun} run
 * @param {Attempt} attempt
 * @param {Extract<RunEvent, { output: Json }>} event
 */
function outcome(run, attempt, event) {
  const { step, start, checks, isTask } = attempt;
  const { output: value } = event;
  const inputs = "inputs" in event ? event.inputs : undefined;
  const failedCheck = checks.some((entry) => entry.checks?.some(({ passed }) => !passed));
  const reason = "reason" in event ? event.reason : undefined;
  // The rest of a failed check's reason is its output, which the evidence shows.
  return html`${reason ? html`<p class="failure">${failedCheck ? headline(reason) : reason}</p>` : nothing}
    ${value === null && (isTask || run.planned.get(step)?.forEach) ? nothing : output(run, `output ${start.ticket}`, t.output, value, isTask ? "fields" : "document")}
    ${inputs ? fold(run, { key: `inputs ${start.ticket}`, kind: "plain", open: false }, t.inputs, () => output(run, `inputs ${start.ticket}`, t.asRendered, inputs, "fields")) : nothing}`;
}

/**
 * @param {OpenRun} run
 * @param {Attempt} attempt
 */
function comparison(run, attempt) {
  const { step, start, result } = attempt;
  const all = run.attempts.of(step);
  const earlier = all.slice(0, Math.max(0, all.indexOf(attempt))).filter((other) => other.result);
  if (!result || earlier.length === 0) return nothing;
  const key = `compare ${start.ticket}`;
  const chosen = run.reading.get(`${key} with`, earlier.length - 1);
  return fold(
    run,
    { key, kind: "plain", open: false },
    t.changes,
    () => html`<label class="compare">${t.comparedWith}
      <select @change=${(/** @type {Event} */ event) => run.reading.set(`${key} with`, Number(typed(event)))}>
        ${earlier.map((other, at) => html`<option value=${at} .selected=${at === chosen}>${attemptName(other)}</option>`)}
      </select>
    </label>
    ${difference(run, earlier[chosen]?.result, result)}`,
  );
}

/**
 * @param {string} heading
 * @param {string | undefined} text
 */
export function remark(heading, text) {
  return html`<div class="remark"><h3 class="label">${heading}</h3>${text ? prose(text) : nothing}</div>`;
}
