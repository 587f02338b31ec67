// What a person is told when something that waited for them was decided elsewhere, or has been done again.
import { copy, iconButton } from "../lib/controls.js";
import { icon } from "../lib/icons.js";
import { html, nothing } from "../lib/lit.js";
import { t } from "../text/text.js";
import { difference } from "./difference.js";
import { tell } from "./telling.js";

/** @typedef {import("./reply.js").Reply} Reply */

/**
 * In place of a card that has gone.
 * @param {OpenRun} run
 * @param {Reply} reply
 * @param {() => void} dismiss
 */
export function decidedElsewhere(run, reply, dismiss) {
  const kept = html`<div class="remark">
    <h3 class="label">${t.typedText}${iconButton("copy", t.copy, () => copy(reply.text))}</h3>
    <p>${reply.text}</p>
  </div>`;
  return html`<div class="notice overtaken tone-waived" role="status">
    ${icon("person")}
    <div>${whatHappened(run, reply)}${reply.text.trim() ? kept : nothing}${reply.lines.list(t.lines.unsent(reply.lines.written.length))}</div>
    <button type="button" class="button small" @click=${dismiss}>${t.dismiss}</button>
  </div>`;
}

/**
 * At the top of a card that is no longer the one that the person saw.
 * @param {OpenRun} run
 * @param {Reply} reply
 * @param {Attempt} attempt
 * @param {View} acknowledge
 */
export function redone(run, reply, attempt, acknowledge) {
  const { step, ticket, result: earlier } = reply.seen;
  const isRedone = ticket !== attempt.ticket;
  return html`<div class="notice overtaken tone-waived" role="status">
    ${icon("alert")}
    <div>
      <p><strong>${(isRedone ? t.redone : t.waitsAgain)(step)}</strong></p>
      ${whatHappened(run, reply)}${isRedone ? [difference(run, earlier, attempt.result), fileChanges(run, ticket, attempt)] : nothing}
      ${reply.hasWords ? html`<p>${t.textIsOlder}</p>` : nothing}
    </div>
    ${acknowledge}
  </div>`;
}

/**
 * The report may be the same, word for word, about other code.
 * @param {OpenRun} run
 * @param {number} seenTicket
 * @param {Attempt} attempt
 */
function fileChanges(run, seenTicket, attempt) {
  const seen = run.attempts.ofTicket.get(seenTicket);
  const [before, after] = [seen?.review, attempt.review].map((review) => {
    const event = review && run.event(review).event;
    return event?.type === "reviewPrepared" ? event.to : undefined;
  });
  return before && after && before !== after ? html`<p><strong>${t.code.differFromSeen}</strong></p>` : nothing;
}

/**
 * @param {OpenRun} run
 * @param {Reply} reply
 */
function whatHappened(run, reply) {
  const { attempts } = run;
  const { wait } = reply.seen;
  // It may have been redone, and decided again, since.
  const ends = new Set([wait, attempts.latest(wait)?.wait].flatMap((each) => attempts.waits.endOf(each) ?? []));
  const told = [...ends].map((end) => tell(run, end));
  return html`${told.map(({ says, adds }) => html`<p>${says}</p>${adds ? html`<p class="quiet">${adds}</p>` : nothing}`)}
    ${reply.state === "refused" ? html`<p><strong>${t.notCounted}</strong></p>` : nothing}`;
}
