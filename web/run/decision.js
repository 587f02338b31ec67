// The cards for what waits for a person: an output to approve, or a question to answer.
import { isAgentWaiting } from "../data/live.js";
import { typed } from "../lib/controls.js";
import { elapsed, messageOf } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { html, keyed, live, nothing, repeat } from "../lib/lit.js";
import { toast } from "../lib/toast.js";
import { t } from "../text/text.js";
import { act } from "./actions.js";
import { ReviewedFiles } from "./code.js";
import { evidence } from "./evidence.js";

import { output, prose } from "./output.js";
import { itemName, whole } from "./parts.js";

/** @param {OpenRun} run */
export function decisions(run) {
  const waiting = run.hasHistory ? [...run.attempts.waiting] : [];
  return repeat(waiting, addressOf, (attempt) => (attempt.result ? approval(run, attempt) : question(run, attempt)));
}

/** @param {Attempt} attempt */
function addressOf({ step, start }) {
  return `${start.item ?? ""}/${step}`;
}

/** What has been typed belongs to the step, and outlives an attempt. The ticket is that of the attempt on show. */
class Reply {
  /**
   * @param {OpenRun} run
   * @param {Attempt} attempt
   */
  constructor(run, attempt) {
    this.run = run;
    this.target = { step_id: attempt.step, ticket: attempt.ticket };
    // An attempt waits a second time if its commit is held.
    const wait = `${attempt.ticket} ${attempt.spans.length}`;
    this.keys = {
      text: `draft ${addressOf(attempt)}`,
      sent: `sent ${wait}`,
      error: `error ${wait}`,
    };
  }

  get text() {
    return this.run.reading.get(this.keys.text, "");
  }

  get isSent() {
    return this.run.reading.get(this.keys.sent, false);
  }

  /** @param {string} message */
  object(message) {
    this.run.reading.set(this.keys.error, message);
  }

  /**
   * @param {"approve" | "reject" | "answer"} action
   * @param {object} body
   */
  async send(action, body) {
    const { reading } = this.run;
    reading.set(this.keys.sent, true);
    try {
      await act(this.run, action, { ...this.target, ...body });
      reading.set(this.keys.text, "");
      toast(t.sent[action](this.target.step_id));
    } catch (error) {
      reading.set(this.keys.sent, false);
      this.object(messageOf(error));
    }
  }

  /**
   * @param {string} label
   * @param {string} placeholder
   * @param {View} buttons
   */
  view(label, placeholder, buttons) {
    const { reading } = this.run;
    const error = reading.get(this.keys.error, "");
    /** @param {Event} event */
    const keep = (event) => {
      reading.set(this.keys.text, typed(event));
      this.object("");
    };
    return html`<div class="reply">
      <textarea rows="1" aria-label=${label} placeholder=${placeholder} .value=${live(this.text)} @input=${keep}></textarea>
      <div class="buttons">${buttons}</div>
      ${error ? html`<p class="error" role="alert">${error}</p>` : nothing}
    </div>`;
  }
}

/**
 * @param {OpenRun} run
 * @param {Attempt} attempt
 */
function approval(run, attempt) {
  const { result, checks, step, ticket, held } = attempt;
  const reply = new Reply(run, attempt);
  const files = new ReviewedFiles(run, attempt);
  const isShown = result && run.event(result).event && files.isShownAndCurrent;
  /** @param {Event & { currentTarget: HTMLElement }} event */
  const reject = ({ currentTarget }) => {
    if (reply.text.trim()) return reply.send("reject", { comment: reply.text, tree: files.tree });
    currentTarget.closest(".reply")?.querySelector("textarea")?.focus();
    return reply.object(t.rejectNeedsComment);
  };
  // The second click of a double click would land on the next card, which has just moved up.
  const approve = (/** @type {MouseEvent} */ { detail }) =>
    detail < 2 && reply.send("approve", { comment: reply.text, tree: files.tree });
  const buttons = html`<button type="button" class="button danger" ?disabled=${reply.isSent} @click=${reject}>${icon("rejected")}${t.reject}</button>
    <button type="button" class="button approve" ?disabled=${reply.isSent || !isShown} @click=${approve}>
      ${icon("check")}${t.approve}
    </button>`;
  const report = html`<div>${whole(run, result, (event) => "output" in event && output(run, `decision ${ticket}`, t.output, event.output, "document"))}</div>
    <div>
      <h3 class="label">${t.evidence}</h3>
      ${checks.length > 0 ? evidence(run, attempt, "decision") : html`<p class="unproved">${icon("alert")}${t.noEvidence}</p>`}
    </div>`;
  const why = whole(run, held, (event) => "reason" in event && html`<p class="held">${event.reason}</p>`);
  const shown = run.hasCheckpoints
    ? html`${why}<div class="beside with-diff ${files.isEmpty ? "unchanged" : ""}"><div class="report">${report}</div><div>${files.view()}</div></div>`
    : html`<div class="beside">${report}</div>`;
  const title = held ? t.code.commitWaits(step) : t.approvalTitle(step);
  return card(run, attempt, title, shown, reply.view(t.comment, t.commentHint, buttons));
}

/**
 * @param {OpenRun} run
 * @param {Attempt} attempt
 */
function question(run, attempt) {
  const reply = new Reply(run, attempt);
  const button = html`<button type="button" class="button primary" ?disabled=${reply.isSent} @click=${() => reply.send("answer", { response: reply.text })}>${t.sendAnswer}</button>`;
  const shown = html`<div class="asked">${whole(run, attempt.question, (event) => "question" in event && prose(event.question.text))}</div>`;
  return card(run, attempt, t.questionTitle(itemName(attempt.start)), shown, reply.view(t.answer, t.answer, button));
}

/**
 * @param {OpenRun} run
 * @param {Attempt} attempt
 * @param {string} title
 * @param {View} shown
 * @param {View} reply
 */
function card(run, attempt, title, shown, reply) {
  const since = (attempt.result ?? attempt.question ?? attempt.start).at;
  const agentWaits = run.plan.kind === "steps" ? isAgentWaiting(run) : undefined;
  return html`<section class="decision" aria-label=${title}>
    <header>
      ${icon("waiting")}
      <h2>${title}${attempt.ofItem ? html`<small>${attempt.ofItem.label}</small>` : nothing}</h2>
      <span class="quiet">${t.waitingFor(elapsed(since))}</span>
    </header>
    ${keyed(attempt.ticket, shown)}
    ${run.takesCommands ? reply : nothing}
    ${run.plan.kind === "steps" ? html`<p class="agent-state">${agentWaits === undefined ? nothing : agentWaits ? t.agentWaits : t.noAgentWaits}</p>` : nothing}
  </section>`;
}
