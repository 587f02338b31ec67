// JSON that holds sentences, such as a plan, set out to be read: keys as headings, and lists as numbered entries.
import { withCode } from "../lib/controls.js";
import { html, nothing } from "../lib/lit.js";
import { spelt } from "../lib/unseen.js";
import { t } from "../text/text.js";
import { markdown } from "./markdown.js";

const DEEPEST = 5;
/** The keys that name an entry, in the order in which a loop looks for its label. */
const TITLES = ["title", "name", "id"];

/**
 * Plain data, and whatever is nested deeply, reads better as JSON.
 * @param {Json} value
 */
export function isDocument(value) {
  let level = [value];
  let hasSentence = false;
  for (let depth = 0; depth < DEEPEST && level.length > 0; depth++) {
    level = level.flatMap((each) => (typeof each === "object" && each !== null ? Object.values(each) : []));
    hasSentence ||= level.some((each) => typeof each === "string" && /\S\s+\S|\p{Script=Han}/u.test(each));
  }
  return hasSentence && level.length === 0;
}

/**
 * @param {Json} value
 * @returns {View}
 */
export function asDocument(value) {
  if (typeof value === "string") return text(value);
  if (typeof value !== "object" || value === null) return html`<code class="json-literal">${String(value)}</code>`;
  if (Object.keys(value).length === 0) return html`<span class="quiet">${t.none}</span>`;
  if (Array.isArray(value)) return html`<ol class="entries">${value.map((each) => html`<li>${entry(each)}</li>`)}</ol>`;
  return html`<dl class="sections">${Object.entries(value).map(([key, each]) => html`<dt>${spelt(key)}</dt><dd>${asDocument(each)}</dd>`)}</dl>`;
}

/** @param {Json} value */
function entry(value) {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return asDocument(value);
  const key = TITLES.find((name) => typeof value[name] === "string");
  if (!key) return asDocument(value);
  const { [key]: title, ...rest } = value;
  return html`<strong>${spelt(String(title))}</strong>${Object.keys(rest).length > 0 ? asDocument(rest) : nothing}`;
}

/**
 * A single line is not read as Markdown. Only its backticks count.
 * @param {string} value
 */
function text(value) {
  if (value.trim() === "") return html`<span class="quiet">${t.empty}</span>`;
  if (value.trim().includes("\n")) return markdown(value);
  return html`<p class="prose">${withCode(spelt(value))}</p>`;
}
