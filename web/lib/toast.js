import { html, nothing } from "./lit.js";
import { redraw } from "./redraw.js";

const SHOWN_MS = 3000;

let message = "";
/** @type {ReturnType<typeof setTimeout> | undefined} */
let timer;

/** @param {string} text */
export function toast(text) {
  message = text;
  clearTimeout(timer);
  if (text) timer = setTimeout(() => toast(""), SHOWN_MS);
  redraw();
}

export function toastView() {
  return html`<div role="status">${message ? html`<p class="toast">${message}</p>` : nothing}</div>`;
}
