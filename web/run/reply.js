// A person's reply to something that waits for them. It is about the wait that they were shown, and outlives it.
import { idOf } from "/view/attempts.js";
import { Refused } from "../data/api.js";
import { lacksCarrier } from "../data/live.js";
import { LineComments } from "../diff/comments.js";
import { typed } from "../lib/controls.js";
import { messageOf } from "../lib/format.js";
import { html, live, nothing } from "../lib/lit.js";
import { redraw } from "../lib/redraw.js";
import { toast } from "../lib/toast.js";
import { t } from "../text/text.js";
import { act, isOwnDoing } from "./actions.js";

export class Reply {
  text = "";
  error = "";
  /** @type {"unsent" | "sending" | "sent" | "refused"} */
  state = "unsent";

  /**
   * @param {OpenRun} run
   * @param {Attempt} attempt
   */
  constructor(run, attempt) {
    this.seen = waitOf(attempt);
    this.lines = new LineComments(`${run.id} ${addressOf(attempt)}`);
  }

  get isSent() {
    return this.state === "sending" || this.state === "sent";
  }

  get hasWords() {
    return this.text.trim() !== "" || this.lines.written.length > 0;
  }

  /** The person had begun to decide. */
  get isBegun() {
    return this.state === "refused" || this.hasWords;
  }

  /** @param {Attempt} attempt */
  isAbout(attempt) {
    return idOf(this.seen.wait) === idOf(waitOf(attempt).wait);
  }

  /** @param {Attempt} attempt */
  turnTo(attempt) {
    Object.assign(this, { seen: waitOf(attempt), state: "unsent", error: "" });
    redraw();
  }

  /** @param {string} message */
  setError(message) {
    this.error = message;
    redraw();
  }

  /**
   * @param {OpenRun} run
   * @param {"approve" | "reject" | "answer"} action
   * @param {object} body
   */
  async send(run, action, body) {
    if (this.isSent) return;
    const { step, ticket } = this.seen;
    this.state = "sending";
    this.setError("");
    try {
      await act(run, action, { step_id: step, ticket, ...body });
      this.state = "sent";
      if ("lines" in body) this.lines.clear();
      toast(t.sent[action](step));
      // Nothing comes of it until Resume is pressed, which is above the diff that was just read.
      if (lacksCarrier(run)) document.querySelector(".notices")?.scrollIntoView({ block: "center" });
    } catch (error) {
      this.state = error instanceof Refused ? "refused" : "unsent";
      this.setError(messageOf(error));
    }
  }

  /**
   * @param {string} label
   * @param {string} placeholder
   * @param {View} buttons
   */
  view(label, placeholder, buttons) {
    /** @param {Event} event */
    const keep = (event) => {
      this.text = typed(event);
      this.setError("");
    };
    return html`<div class="reply">
      ${this.lines.list(t.lines.toSend(this.lines.written.length))}
      <textarea rows="1" aria-label=${label} placeholder=${placeholder} .value=${live(this.text)} @input=${keep}></textarea>
      <div class="buttons">${buttons}</div>
      ${this.error ? html`<p class="error" role="alert">${this.error}</p>` : nothing}
    </div>`;
  }
}

/**
 * The replies by step or item, in the order in which they were first shown. One goes once this tab has ended its wait.
 * @param {OpenRun} run
 */
export function repliesIn(run) {
  const replies = run.reading.get("replies", /** @type {Map<string, Reply>} */ (new Map()));
  for (const [address, reply] of replies)
    if (isOwnDoing(run, run.attempts.waits.endOf(reply.seen.wait))) replies.delete(address);
  for (const attempt of run.attempts.waits.open) {
    const address = addressOf(attempt);
    if (!replies.has(address)) replies.set(address, new Reply(run, attempt));
  }
  return replies;
}

/** @param {Attempt} attempt */
export function addressOf({ step, start }) {
  return `${start.item ?? ""}/${step}`;
}

/** @param {Attempt} attempt */
function waitOf({ step, ticket, start, wait = start, result }) {
  return { wait, step, ticket, result };
}
