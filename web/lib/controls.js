import { t } from "../text/text.js";
import { icon } from "./icons.js";
import { html } from "./lit.js";
import { toast } from "./toast.js";

const STEPS = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1, Home: -Infinity, End: Infinity };

/**
 * @param {import("./icons.js").IconName} name
 * @param {string} label
 * @param {() => unknown} act
 */
export function iconButton(name, label, act) {
  return html`<button type="button" class="icon-button" aria-label=${label} title=${label} @click=${act}>${icon(name)}</button>`;
}

/**
 * @param {number} done
 * @param {number} total
 */
export function meter(done, total) {
  return html`<span class="meter" aria-hidden="true"><span .style=${`width: ${(100 * done) / (total || 1)}%`}></span></span>`;
}

/**
 * @param {import("./icons.js").State} tone
 * @param {import("./icons.js").IconName} symbol
 * @param {View} text
 * @param {View} [action]
 */
export function notice(tone, symbol, text, action) {
  return html`<div class="notice tone-${tone}">${icon(symbol)}<p>${text}</p>${action}</div>`;
}

/**
 * What stands between backticks is code.
 * @param {string} text
 */
export function withCode(text) {
  return text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? html`<code>${part}</code>` : part));
}

/**
 * @param {string} message
 * @param {() => unknown} retry
 */
export function failure(message, retry) {
  return html`<div class="notice tone-failed" role="alert">
    ${icon("alert")}<p>${message}</p>
    <button type="button" class="button small" @click=${retry}>${t.tryAgain}</button>
  </div>`;
}

/** @param {string} text */
export async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    toast(t.copied);
  } catch {
    // Browsers keep the clipboard from a page that is served over plain HTTP by another machine.
    prompt(t.copyByHand, text);
  }
}

/** @param {string} text */
export function copyable(text, label = t.copy) {
  return html`<button type="button" class="copyable" title=${label} aria-label="${label} ${text}" @click=${() => copy(text)}><code>${text}</code>${icon("copy")}</button>`;
}

/**
 * Lets the arrow keys, Home and End move among a container's `data-stop` elements.
 * @param {KeyboardEvent & { currentTarget: HTMLElement }} event
 */
export function moveWithArrows(event) {
  const step = STEPS[/** @type {keyof typeof STEPS} */ (event.key)];
  const stops = [...event.currentTarget.querySelectorAll("[data-stop]")];
  const at = stops.indexOf(/** @type {Element} */ (event.target));
  if (!step || at < 0 || event.altKey || event.metaKey) return;
  event.preventDefault();
  /** @type {HTMLElement} */ (stops[Math.max(0, Math.min(stops.length - 1, at + step))]).focus();
}

/**
 * The second click of a double click may land on a button that the first has only just brought up, or made ready.
 * @param {MouseEvent} event
 */
export function dropSecondClick(event) {
  if (event.detail < 2 || !(/** @type {Element} */ (event.target).closest(".button"))) return;
  event.preventDefault();
  event.stopPropagation();
}

/** @param {Event} event */
export function typed(event) {
  return /** @type {HTMLInputElement} */ (event.target).value;
}
