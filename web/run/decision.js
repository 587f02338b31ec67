// The cards for what waits for a person: an output to approve, or a question to answer.
import { attendance } from "../data/live.js";
import { notice } from "../lib/controls.js";
import { elapsed } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { html, keyed, nothing, repeat } from "../lib/lit.js";
import { redraw } from "../lib/redraw.js";
import { t } from "../text/text.js";
import { remark } from "./attempt.js";
import { ReviewedFiles } from "./code.js";
import { evidence } from "./evidence.js";
import { output, prose } from "./output.js";
import { decidedElsewhere, redone } from "./overtaken.js";
import { itemName, names, whole } from "./parts.js";
import { addressOf, repliesIn } from "./reply.js";
import { ReviewedTests } from "./tests.js";

/** A click that comes this soon after the cards have moved was meant for what was there before. */
const SETTLING_MS = 400;
const NAMED_STEPS = 30;

/**
 * @typedef {import("./reply.js").Reply} Reply
 * @typedef {{ run: OpenRun, attempt: Attempt, reply: Reply, isReady: boolean }} Card
 * @typedef {MouseEvent & { currentTarget: HTMLElement }} Click
 */

let arrangement = { key: "", hasSettled: false };

/** @param {OpenRun} run */
export function decisions(run) {
  if (!run.hasHistory) return nothing;
  const replies = repliesIn(run);
  const waiting = new Map([...run.attempts.waits.open].map((each) => [addressOf(each), each]));
  const gone = [...replies].filter(([address, reply]) => !waiting.has(address) && !reply.isSent);
  // A begun reply stays until it is dismissed. Of the others, the latest stays while nothing else waits.
  const told = gone.filter(([, reply], at) => reply.isBegun || (waiting.size === 0 && at === gone.length - 1));
  const hasSettled = settle([run.id, told.length, ...[...waiting.values()].map(({ ticket }) => ticket)].join());
  /** @param {string} dismissed */
  const dismiss = (dismissed) => {
    replies.get(dismissed)?.lines.clear();
    for (const [address, reply] of gone) if (address === dismissed || !reply.isBegun) replies.delete(address);
    redraw();
  };
  return html`<div class="decisions" tabindex="-1">
    ${told.map(([address, reply]) => decidedElsewhere(run, reply, () => dismiss(address)))}
    ${repeat(
      waiting,
      ([address]) => address,
      ([address, attempt]) => {
        const reply = /** @type {Reply} */ (replies.get(address));
        const isReady = hasSettled && !reply.isSent && reply.isAbout(attempt);
        return (attempt.wait === attempt.question ? question : approval)({ run, attempt, reply, isReady });
      },
    )}
  </div>`;
}

/** @param {string} step  One that waits for a person. */
export function showDecision(step) {
  const card = document.querySelector(`.decision[data-step="${CSS.escape(step)}"]`);
  card?.scrollIntoView();
  card?.parentElement?.focus({ preventScroll: true });
}

/**
 * Whether the cards have stood still for long enough.
 * @param {string} key  Changes whenever they move.
 */
function settle(key) {
  if (key !== arrangement.key) {
    const next = { key, hasSettled: false };
    arrangement = next;
    setTimeout(() => {
      next.hasSettled = true;
      redraw();
    }, SETTLING_MS);
  }
  return arrangement.hasSettled;
}

/**
 * @param {Card} card
 * @param {Parameters<Reply["send"]>[1]} action
 * @param {() => object} body
 * @param {string} [ifEmpty]  What to say if the action needs a text and has none.
 */
function sender({ run, reply }, action, body, ifEmpty) {
  return (/** @type {Click} */ { currentTarget }) => {
    const isLacking = ifEmpty !== undefined && !reply.hasWords;
    // The button is about to go, and the keyboard stays by the cards.
    const next = isLacking
      ? currentTarget.closest(".reply")?.querySelector("textarea")
      : currentTarget.closest(".decisions");
    /** @type {HTMLElement} */ (next).focus({ preventScroll: true });
    if (isLacking) reply.setError(ifEmpty);
    else reply.send(run, action, body());
  };
}

/** @param {Card} card */
function approval(card) {
  const { run, attempt, reply, isReady } = card;
  const { result, checks, step, ticket, held } = attempt;
  const files = new ReviewedFiles(run, attempt);
  const tests = new ReviewedTests(run, attempt);
  // A step that was waived before any report can still have a commit to wait for.
  const isShown = (!result || run.event(result).event) && files.mayBeApproved && tests.isLoaded;
  const body = () => ({ comment: reply.text, lines: reply.lines.written, tree: files.tree });
  const buttons = html`<button type="button" class="button danger" ?disabled=${!isReady} @click=${sender(card, "reject", body, t.rejectNeedsComment)}>
      ${icon("rejected")}${t.reject}
    </button>
    <button type="button" class="button approve" ?disabled=${!isReady || !isShown} @click=${sender(card, "approve", body)}>
      ${icon("check")}${tests.accepts > 0 ? t.tests.approve(tests.accepts) : t.approve}
    </button>`;
  const report = html`<div>${whole(run, result, (event) => "output" in event && output(run, `decision ${ticket}`, t.output, event.output, "document"))}</div>
    <div>
      <h3 class="label">${t.evidence}</h3>
      ${checks.length > 0 ? evidence(run, attempt, "decision") : html`<p class="unproved">${icon("alert")}${t.noEvidence}</p>`}
    </div>`;
  const why = whole(run, held, (event) => "reason" in event && html`<p class="held">${event.reason}</p>`);
  const again = held && !files.isFromCommit ? html`<p class="held quiet">${t.code.commitsAgain}</p>` : nothing;
  const shown = run.hasCheckpoints
    ? html`${why}${again}<div class="beside with-diff ${files.isEmpty ? "unchanged" : ""}"><div class="report">${report}</div><div>${files.view(run.takesCommands ? reply.lines : undefined)}</div></div>`
    : html`<div class="beside">${report}</div>`;
  const title = held ? t.code.commitWaits(step) : t.approvalTitle(step);
  return frame(
    card,
    title,
    [jumpAhead(run.steps.get(step)?.jump), whyAgain(run, step), tests.view(), shown],
    reply.view(t.comment, t.commentHint, buttons),
  );
}

/**
 * @param {OpenRun} run
 * @param {string} step
 */
function whyAgain(run, step) {
  const { rejection, comeback } = run.attempts.whyAgain(step);
  return html`${whole(run, rejection, (event) => "comment" in event && remark(t.causes.rejection, event.comment))}
    ${whole(run, comeback, (event) => "cause" in event && event.cause && event.cause !== "retry" && remark(t.causes[event.cause], event.feedback))}`;
}

/** @param {StepState["jump"]} jump */
function jumpAhead(jump) {
  if (!jump) return nothing;
  const { to, skipped, reset } = jump;
  const skips = skipped.length > 0 ? html`<strong>${t.jumpSkips(names(skipped, NAMED_STEPS))}</strong>` : nothing;
  const resets = reset.length > 0 ? t.jumpResets(names(reset, NAMED_STEPS)) : nothing;
  return notice("waiting", "jump", html`${t.willJump(names(to))} ${skips} ${resets}`);
}

/** @param {Card} card */
function question(card) {
  const { run, attempt, reply, isReady } = card;
  const isShown = attempt.question && run.event(attempt.question).event;
  const send = sender(card, "answer", () => ({ response: reply.text }), t.answerIsEmpty);
  const button = html`<button type="button" class="button primary" ?disabled=${!isReady || !isShown} @click=${send}>${t.sendAnswer}</button>`;
  const shown = html`<div class="asked">${whole(run, attempt.question, (event) => "question" in event && prose(event.question.text))}</div>`;
  return frame(card, t.questionTitle(itemName(attempt.start)), shown, reply.view(t.answer, t.answer, button));
}

/**
 * @param {Card} card
 * @param {string} title
 * @param {View} shown
 * @param {View} form
 */
function frame({ run, attempt, reply }, title, shown, form) {
  const since = (attempt.wait ?? attempt.start).at;
  /** @param {Click} click */
  const turn = ({ currentTarget }) => {
    /** @type {HTMLElement} */ (currentTarget.closest(".decisions")).focus({ preventScroll: true });
    reply.turnTo(attempt);
  };
  const acknowledge = html`<button type="button" class="button small" @click=${turn}>${t.acknowledge}</button>`;
  return html`<section class="decision" data-step=${attempt.step} aria-label=${title}>
    <header>
      ${icon("waiting")}
      <h2>${title}${attempt.ofItem ? html`<small>${attempt.ofItem.label}</small>` : nothing}</h2>
      <span class="quiet">${t.waitingFor(elapsed(since))}</span>
    </header>
    ${reply.isAbout(attempt) || reply.isSent ? nothing : redone(run, reply, attempt, acknowledge)}
    ${keyed(attempt.ticket, shown)}
    ${run.takesCommands ? form : nothing}
    ${run.plan.kind === "steps" ? html`<p class="agent-state">${whoGoesOn(run)}</p>` : nothing}
  </section>`;
}

/** @param {OpenRun} run */
function whoGoesOn(run) {
  const { agent_waiting, lacks_carrier } = attendance(run);
  if (agent_waiting === undefined || lacks_carrier) return nothing;
  if (run.card.unattended) return t.agents.goesOn;
  return agent_waiting ? t.agentWaits : t.noAgentWaits;
}
