// A value that an agent, a block or a user produced: Markdown if it is text, and otherwise JSON.
import { copy, iconButton } from "../lib/controls.js";
import { guard, html, nothing } from "../lib/lit.js";
import { spelt } from "../lib/unseen.js";
import { t } from "../text/text.js";
import { asDocument, isDocument } from "./document.js";
import { markdown } from "./markdown.js";

/** Past this, a text is shown as it is, in pieces that the browser lays out only when they scroll into view. */
const LONGEST_FORMATTED = 100_000;
const PIECE = /[\s\S]{1,10000}(?:\n|$)|[\s\S]{1,10000}/gu;
const JSON_TOKEN = /("(?:[^"\\]|\\.)*":?|\b(?:true|false|null)\b|-?\d[\d.e+-]*)/;
const ESCAPE = "\u001b";
const COLOUR_CODE = new RegExp(`${ESCAPE}\\[[0-9;?]*[A-Za-z]`, "g");
const FORMS = { plain: formatted, fields, document: readable };

/**
 * @param {OpenRun} run
 * @param {string} key  Tells this output from the others of the run.
 * @param {string} label
 * @param {Json} value
 * @param {keyof typeof FORMS} [form]  `fields` is for a block's result, whose `stdout` reads badly as a JSON string, and
 *   `document` for what an agent wrote.
 */
export function output(run, key, label, value, form = "plain") {
  const isRaw = run.reading.get(`raw ${key}`, false);
  const hasRawForm =
    typeof value === "string" ? form === "fields" || value.length <= LONGEST_FORMATTED : form !== "plain";
  return html`<div class="output">
    <div class="output-bar">
      <h3 class="label">${label}</h3>
      ${hasRawForm ? html`<button type="button" class="link-button" aria-pressed=${isRaw} @click=${() => run.reading.set(`raw ${key}`, !isRaw)}>${t.raw}</button>` : nothing}
      ${iconButton("copy", t.copy, () => copy(textOf(value)))}
    </div>
    <div class="output-body" tabindex="0" role="group" aria-label=${label}>
      ${guard([value, isRaw], () => (isRaw ? verbatim(textOf(value)) : FORMS[form](value)))}
    </div>
  </div>`;
}

/** @param {string} text */
export function prose(text) {
  return guard([text], () => (text.length > LONGEST_FORMATTED ? verbatim(text) : markdown(text)));
}

/** @param {Json} value */
export function textOf(value) {
  return typeof value === "string" ? value : JSON.stringify(value, null, 2);
}

/**
 * Without colours, and with only the last state of a line that was written over, as a progress bar is.
 * @param {string} text
 */
export function asPrinted(text) {
  const lines = text.replace(COLOUR_CODE, "").split("\n");
  return lines
    .map((line) => spelt(line.split("\r").findLast(Boolean) ?? ""))
    .join("\n")
    .trimEnd();
}

/** @param {Json} value */
function formatted(value) {
  const text = textOf(value);
  if (text.trim() === "") return html`<p class="quiet">${t.empty}</p>`;
  if (text.length > LONGEST_FORMATTED) return verbatim(text);
  return typeof value !== "string" || holdsJson(text) ? highlighted(text) : markdown(text);
}

/** @param {Json} value */
function readable(value) {
  if (textOf(value).length > LONGEST_FORMATTED) return formatted(value);
  const parsed = typeof value === "string" && holdsJson(value) ? JSON.parse(value) : value;
  const isWhole = typeof value !== "string" || tokensOf(value) === tokensOf(JSON.stringify(parsed));
  return isWhole && isDocument(parsed) ? asDocument(parsed) : formatted(value);
}

/**
 * What parsing can lose: a key that comes twice, and the last digits of a long number.
 * @param {string} json
 */
function tokensOf(json) {
  const tokens = json.split(JSON_TOKEN).filter((_, at) => at % 2);
  return [tokens.length, ...tokens.filter((token) => /^-?[\d.]{16}/.test(token))].join();
}

/** @param {string} text */
function holdsJson(text) {
  try {
    return typeof JSON.parse(text) === "object";
  } catch {
    return false;
  }
}

/** @param {string} json */
function highlighted(json) {
  /** @param {string} token */
  const kindOf = (token) => (token.endsWith(":") ? "key" : token.startsWith('"') ? "string" : "literal");
  const parts = spelt(json)
    .split(JSON_TOKEN)
    .map((part, at) => (at % 2 ? html`<span class="json-${kindOf(part)}">${part}</span>` : part));
  return html`<pre>${parts}</pre>`;
}

/** @param {string} text */
function verbatim(text) {
  if (text.length <= LONGEST_FORMATTED) return html`<pre>${spelt(text)}</pre>`;
  return spelt(text)
    .match(PIECE)
    ?.map((piece) => html`<pre class="piece">${piece}</pre>`);
}

/** @param {Json} value */
function fields(value) {
  const isMap = typeof value === "object" && value !== null && !Array.isArray(value);
  const filled = isMap
    ? Object.entries(value).filter(([, field]) => !["", "null", "[]", "{}"].includes(textOf(field)))
    : [];
  if (filled.length === 0) return formatted(value);
  return html`<dl class="fields">
    ${filled.map(([name, field]) => html`<dt>${spelt(name)}</dt><dd>${typeof field === "string" ? verbatim(asPrinted(field)) : formatted(field)}</dd>`)}
  </dl>`;
}
