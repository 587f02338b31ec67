// What a reader asks to have changed in a task. The tab keeps it until a follow-up has completed, so a failed one loses nothing.
import { give } from "../data/orders.js";
import { LineComments } from "../diff/comments.js";
import { typed } from "../lib/controls.js";
import { messageOf } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { html, live, nothing } from "../lib/lit.js";
import { linkToChanges } from "../lib/place.js";
import { redraw } from "../lib/redraw.js";
import { toast } from "../lib/toast.js";
import { t } from "../text/text.js";

/**
 * @typedef {object} Draft
 * @property {string} text
 * @property {{ words: string, after: number }} [sent]  What was last sent, and how many of the task's runs had completed then.
 */

/** The run whose form the reader is on their way to. */
let awaited = "";

/** @param {string} id  Of a task's first run. */
export function reviseLink(id) {
  const setOut = () => {
    awaited = id;
    redraw();
  };
  return html`<a class="button small" href=${linkToChanges(id)} @click=${setOut}>${icon("note")}${t.batch.orders.revise}</a>`;
}

export class Revision {
  #key;
  /** @type {Draft} */
  #draft;
  #isSending = false;
  #error = "";

  /** @param {string} id  Of the task's first run. */
  constructor(id) {
    this.#key = `revision ${id}`;
    this.#draft = JSON.parse(sessionStorage.getItem(this.#key) ?? '{"text": ""}');
    this.lines = new LineComments(this.#key);
  }

  get #words() {
    return JSON.stringify([this.#draft.text, this.lines.written]);
  }

  /** @param {TaskRow} task */
  forgetIfDone(task) {
    const { sent } = this.#draft;
    if (!sent || completedIn(task) <= sent.after || sent.words !== this.#words) return;
    this.lines.clear();
    this.#keep({ text: "" });
  }

  /** @param {TaskRow} task */
  view(task) {
    const [{ text }, { written }] = [this.#draft, this.lines];
    if (awaited === task.run_id) requestAnimationFrame(arrive);
    const edit = (/** @type {Event} */ event) => this.#keep({ text: typed(event) });
    const isReady = !this.#isSending && (text.trim() !== "" || written.length > 0);
    return html`<div class="reply revision">
      ${this.lines.list(t.lines.toSend(written.length))}
      <textarea id="revision" rows="1" aria-label=${t.batch.whatToChange} placeholder=${t.batch.whatToChange} .value=${live(text)} @input=${edit}></textarea>
      <div class="buttons"><button type="button" class="button primary" ?disabled=${!isReady} @click=${() => this.#send(task)}>${t.batch.sendTo(task.agent ?? "")}</button></div>
      ${this.#error ? html`<p class="error" role="alert">${this.#error}</p>` : nothing}
    </div>`;
  }

  /** @param {TaskRow} task */
  async #send(task) {
    if (this.#isSending) return;
    const [{ text }, words] = [this.#draft, this.#words];
    this.#isSending = true;
    this.#keep({ text });
    try {
      await give("revise", { seen: task.seen, comment: text, lines: this.lines.written });
      this.#keep({ text: this.#draft.text, sent: { words, after: completedIn(task) } });
      toast(t.batch.revisionSent);
    } catch (error) {
      this.#error = messageOf(error);
    }
    this.#isSending = false;
    redraw();
  }

  /** @param {Draft} draft */
  #keep(draft) {
    this.#draft = draft;
    this.#error = "";
    sessionStorage.setItem(this.#key, JSON.stringify(draft));
    redraw();
  }
}

function arrive() {
  awaited = "";
  document.querySelector(".views")?.scrollIntoView();
  // A phone's keyboard would cover the diff.
  if (matchMedia("(hover: hover)").matches) document.getElementById("revision")?.focus({ preventScroll: true });
}

/** @param {TaskRow} task */
function completedIn({ runs }) {
  return runs.filter(({ status }) => status === "completed").length;
}
