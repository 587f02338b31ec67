import { t } from "../text/text.js";
import { messageOf } from "./format.js";
import { html, keyed, nothing } from "./lit.js";
import { redraw, redrawNow } from "./redraw.js";
import { toast } from "./toast.js";

/**
 * @typedef {object} Question
 * @property {string} title
 * @property {() => View} body
 * @property {string} action  The label of the button that confirms.
 * @property {boolean} [destructive]
 * @property {() => boolean} [isReady]
 * @property {(text: string, isOpen: () => boolean) => Promise<unknown>} confirm  Gets what was typed. If it throws, the dialog stays open.
 * @property {{ label: string, required?: boolean, isNumber?: boolean }} [field]
 */

/** @type {(Question & { busy?: boolean, error?: string }) | undefined} */
let asked;

const element = () => /** @type {HTMLDialogElement} */ (document.querySelector("dialog"));

/** @param {Question} question */
export function ask(question) {
  asked = question;
  redrawNow();
  element().showModal();
}

export function closeDialog() {
  if (asked) element().close();
}

export function dialogView() {
  const question = asked;
  return html`<dialog aria-labelledby="dialog-title" @close=${forget}>${question ? keyed(question, form(question)) : nothing}</dialog>`;
}

/** A closed dialog that was still drawn would go on asking the server. The event comes late, so the next may be open. */
function forget() {
  if (!element().open) asked = undefined;
}

/** @param {NonNullable<typeof asked>} question */
function form(question) {
  const { title, body, action, destructive, isReady, field, busy, error } = question;
  /** @param {SubmitEvent & { target: HTMLFormElement }} event */
  const submit = async (event) => {
    event.preventDefault();
    if (question.busy) return;
    const isOpen = () => asked === question && element().open;
    Object.assign(question, { busy: true, error: "" });
    redrawNow();
    try {
      await question.confirm(String(new FormData(event.target).get("typed") ?? "").trim(), isOpen);
      if (isOpen()) closeDialog();
    } catch (thrown) {
      question.error = messageOf(thrown);
      if (!isOpen()) toast(question.error);
    }
    question.busy = false;
    redraw();
  };
  return html`<form @submit=${submit}>
    <h2 id="dialog-title">${title}</h2>
    <div class="dialog-body">${body()}</div>
    ${field ? html`<label class="field">${field.label}${input(field)}</label>` : nothing}
    ${error ? html`<p class="error" role="alert">${error}</p>` : nothing}
    <div class="buttons">
      <button type="button" class="button" @click=${closeDialog}>${t.close}</button>
      <button class="button ${destructive ? "destructive" : "primary"}" ?disabled=${busy || isReady?.() === false}>${action}</button>
    </div>
  </form>`;
}

/** @param {NonNullable<Question["field"]>} field */
function input({ required, isNumber }) {
  return isNumber
    ? html`<input name="typed" type="number" min="0" step="any" ?required=${required}>`
    : html`<textarea name="typed" rows="2" ?required=${required}></textarea>`;
}
