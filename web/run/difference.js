import { diffLines } from "/vendor/diff/diff/line.js";
import { guard, html } from "../lib/lit.js";
import { spelt } from "../lib/unseen.js";
import { t } from "../text/text.js";
import { textOf } from "./output.js";
import { whole } from "./parts.js";

const CONTEXT_LINES = 2;
const PATIENCE_MS = 500;
const MOST_CHANGED_CHARACTERS = 200_000;

/**
 * What changed between the outputs of two results, line by line.
 * @param {OpenRun} run
 * @param {HistoryEntry | undefined} earlier
 * @param {HistoryEntry | undefined} later
 */
export function difference(run, earlier, later) {
  return whole(run, earlier, (before) =>
    whole(run, later, (after) => "output" in before && "output" in after && byLines(before.output, after.output)),
  );
}

/** @type {(before: Json, after: Json) => View} */
function byLines(before, after) {
  return guard([before, after], () => {
    const changes = diffLines(`${textOf(before).trimEnd()}\n`, `${textOf(after).trimEnd()}\n`, {
      timeout: PATIENCE_MS,
    });
    const changed =
      changes?.reduce((sum, { value, added, removed }) => sum + (added || removed ? value.length : 0), 0) ?? 0;
    if (!changes || changed > MOST_CHANGED_CHARACTERS) return html`<p class="quiet">${t.tooDifferent}</p>`;
    if (changed === 0) return html`<p class="quiet">${t.noDifference}</p>`;
    return html`<div class="output-body difference" tabindex="0" role="group" aria-label=${t.changes}>
      ${changes.map(({ value, added, removed }) => {
        const lines = spelt(value).slice(0, -1).split("\n");
        if (added) return html`<ins>${marked("+", lines)}</ins>`;
        return removed ? html`<del>${marked("−", lines)}</del>` : html`<span>${marked(" ", abridged(lines))}</span>`;
      })}
    </div>`;
  });
}

/**
 * @param {string} sign
 * @param {string[]} lines
 */
function marked(sign, lines) {
  return lines.map((line) => `${sign} ${line}`).join("\n");
}

/** @param {string[]} lines */
function abridged(lines) {
  if (lines.length <= 2 * CONTEXT_LINES + 1) return lines;
  return [...lines.slice(0, CONTEXT_LINES), "⋯", ...lines.slice(-CONTEXT_LINES)];
}
