// The changed lines of one file.
import { moveWithArrows } from "../lib/controls.js";
import { guard, html, nothing } from "../lib/lit.js";
import { revealed } from "../lib/unseen.js";
import { t } from "../text/text.js";
import { linesOf } from "./patch.js";

/** How much of a patch is drawn at first. Each "show more" draws four times as much. */
const FIRST_CHARACTERS = 30_000;
const SIGNS = { added: "+", removed: "−", context: "" };

/**
 * @param {OpenRun} run
 * @param {string} key
 * @param {string} patch
 * @param {{ comments: LineComments, file: FileChange }} [writing]
 */
export function changedLines(run, key, patch, writing) {
  const limit = run.reading.get(`${key} limit`, FIRST_CHARACTERS);
  return guard([patch, limit, writing?.comments, writing?.comments.versionFor(writing.file)], () => {
    const lines = linesOf(patch.slice(0, limit));
    const left = patch.slice(limit).split("\n").length - 1;
    const showMore = () => run.reading.set(`${key} limit`, 4 * limit);
    if (lines.length === 0) return html`<p class="quiet">${t.code.noLines}</p>`;
    // With CRLF throughout, a mark on every line would say nothing.
    const allCrlf = lines.every(({ kind, text }) => kind === "hunk" || kind === "note" || text.endsWith("\r"));
    const shown = allCrlf ? lines.map((line) => ({ ...line, text: line.text.replace(/\r$/, "") })) : lines;
    const first = shown.find(({ before, after }) => before || after);
    return html`<div class="lines" @keydown=${moveWithArrows}>${shown.map((line) => row(line, writing?.comments.on(writing.file, line, line === first)))}</div>
      ${left > 0 ? html`<button type="button" class="link-button more" @click=${showMore}>${t.code.moreLines(left)}</button>` : nothing}`;
  });
}

/**
 * @param {import("./patch.js").Line} line
 * @param {{ button: View, box: View }} [comment]
 */
function row({ kind, text, before, after, edited }, comment) {
  if (kind === "hunk" || kind === "note") return html`<div class="line ${kind}"><code>${revealed(text)}</code></div>`;
  const code = edited
    ? html`${revealed(text.slice(0, edited[0]))}<mark>${revealed(text.slice(...edited))}</mark>${revealed(text.slice(edited[1]))}`
    : revealed(text);
  return html`<div class="line ${kind}"><i data-number=${before ?? ""}></i><i data-number=${after ?? ""}></i><b>${SIGNS[kind]}</b><code>${code}</code>${comment?.button}</div>${comment?.box}`;
}
