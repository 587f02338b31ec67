// A list of changed files, each of which folds open on its diff.
import { failure, typed } from "../lib/controls.js";
import { number } from "../lib/format.js";
import { html, live, nothing, repeat } from "../lib/lit.js";
import { revealed } from "../lib/unseen.js";
import { fold } from "../run/parts.js";
import { t } from "../text/text.js";
import { changedLines } from "./lines.js";
import { splitByFile } from "./patch.js";

const FILES_A_PAGE = 100;
const FILTER_FROM = 12;
/** Files open by themselves until one of these is reached. */
const OPEN = { files: 20, lines: 1500, linesOfOne: 400 };
const GENERATED = /(^|\/)(package-lock\.json|pnpm-lock\.yaml|go\.sum|[^/]+\.(lock|min\.js|map))$/;
const LETTERS = { added: "A", modified: "M", deleted: "D", renamed: "R" };

/** @typedef {ChangeList & Partial<Pick<Review, "patch" | "cut">>} Changes */

/** @type {WeakMap<Changes, Map<FileChange, string | undefined>>} */
const storedPatches = new WeakMap();

/**
 * @param {OpenRun} run
 * @param {string} key  Tells this list from the others of the run.
 * @param {Changes} changes
 * @param {LineComments} [comments]  With these, the reader can write on its lines.
 */
export function changedFiles(run, key, changes, comments) {
  const { reading } = run;
  const { files, more = 0 } = changes;
  const filter = reading.get(`${key} filter`, "");
  const matching = files.filter(({ path, renamed_from = "" }) =>
    [path, renamed_from].some((name) => name.toLowerCase().includes(filter.trim().toLowerCase())),
  );
  const hidden = files.length - matching.length;
  const shown = matching.slice(0, reading.get(`${key} shown`, FILES_A_PAGE));
  const opening = openAtFirst(files);
  const keyOf = (/** @type {FileChange} */ { path }) => `${key} file ${path}`;
  const anyOpen = shown.some((file) => reading.get(keyOf(file), opening.has(file)));
  const foldAll = () => {
    for (const file of shown) reading.set(keyOf(file), !anyOpen);
  };
  const sum = (/** @type {"added" | "removed"} */ side) => files.reduce((total, file) => total + (file[side] ?? 0), 0);
  const showMore = () => reading.set(`${key} shown`, shown.length + 2 * FILES_A_PAGE);
  return html`<div class="diff">
    <div class="diff-bar">
      <strong>${t.code.filesChanged(files.length + more)}</strong>
      ${lineCounts({ added: sum("added"), removed: sum("removed") })}
      ${comments ? html`<span class="hint">${t.lines.hint}</span>` : nothing}
      ${filter || files.length > FILTER_FROM ? html`<input type="search" aria-label=${t.code.filter} placeholder=${t.code.filter} .value=${live(filter)} @input=${(/** @type {Event} */ event) => reading.set(`${key} filter`, typed(event))} />` : nothing}
      ${files.length > 1 ? html`<button type="button" class="link-button" @click=${foldAll}>${anyOpen ? t.code.foldAll : t.code.unfoldAll}</button>` : nothing}
    </div>
    ${repeat(shown, keyOf, (file) =>
      fold(run, { key: keyOf(file), kind: "file", open: opening.has(file) }, heading(file), () =>
        contents(run, keyOf(file), changes, file, comments),
      ),
    )}
    ${matching.length > shown.length ? html`<button type="button" class="link-button more" @click=${showMore}>${t.code.moreFiles(matching.length - shown.length)}</button>` : nothing}
    ${hidden > 0 ? html`<p class="quiet">${t.code.filteredOut(hidden)}</p>` : nothing}
    ${more > 0 ? html`<p class="quiet">${t.code.unlisted(more)} <code>git diff ${changes.from.slice(0, 12)} ${changes.to.slice(0, 12)}</code></p>` : nothing}
  </div>`;
}

/** @param {{ added?: number, removed?: number }} lines */
export function lineCounts({ added = 0, removed = 0 }) {
  return html`<span class="counts">${added ? html`<span class="plus">+${number(added)}</span>` : nothing} ${removed ? html`<span class="minus">−${number(removed)}</span>` : nothing}</span>`;
}

/** @param {FileChange} file */
export function fileName({ path, status, renamed_from }) {
  const name = path.lastIndexOf("/") + 1;
  return html`<abbr class="status-${status}" title=${t.code.statuses[status]}>${LETTERS[status]}</abbr>
    <code class="path"><span class="quiet">${renamed_from ? html`${revealed(renamed_from)} → ` : nothing}${revealed(path.slice(0, name))}</span>${revealed(path.slice(name))}</code>`;
}

/** @param {FileChange} file */
function heading(file) {
  const { binary, unstored, left_out, by_check } = file;
  return html`${fileName(file)}<span class="aside">${by_check ? `${t.code.byCheck} · ` : ""}${left_out ? `${t.code.notCommitted} · ` : ""}${binary ? t.code.binary : unstored ? t.code.unstored : lineCounts(file)}</span>`;
}

/**
 * @param {OpenRun} run
 * @param {string} key
 * @param {Changes} changes
 * @param {FileChange} file
 * @param {LineComments} [comments]
 */
function contents(run, key, changes, file, comments) {
  const { path, renamed_from, binary, unstored } = file;
  if (binary || unstored) return html`<p class="quiet">${binary ? t.code.binaryBody : t.code.unstoredBody}</p>`;
  const writing = comments && { comments, file };
  const stored = storedPatchOf(changes, file);
  if (stored !== undefined) return changedLines(run, key, stored, writing);
  /** @type {Fetched<Pick<Review, "patch" | "cut">>} */
  const { value, error } = run.fetched("patch", { from: changes.from, to: changes.to, path, renamed_from });
  if (error) return failure(error, () => run.forgetFailures());
  if (!value) return html`<p class="quiet">${t.loading}</p>`;
  return html`${changedLines(run, key, value.patch, writing)}${value.cut ? html`<p class="quiet">${t.code.cut}</p>` : nothing}`;
}

/**
 * An approval carries its patch, so that it can be read on a machine that lacks the repository.
 * @param {Changes} changes
 * @param {FileChange} file
 */
function storedPatchOf(changes, file) {
  if (!storedPatches.has(changes)) {
    const whole = splitByFile(changes.patch ?? "").slice(0, changes.cut ? -1 : undefined);
    storedPatches.set(changes, new Map(changes.files.map((each, at) => [each, whole[at]])));
  }
  return storedPatches.get(changes)?.get(file);
}

/** @param {FileChange[]} files */
function openAtFirst(files) {
  /** @type {Set<FileChange>} */
  const open = new Set();
  let total = 0;
  for (const file of files.slice(0, FILES_A_PAGE)) {
    const lines = (file.added ?? 0) + (file.removed ?? 0);
    const saysMore = !file.binary && !file.unstored && (lines > 0 || file.status === "modified");
    if (!saysMore || lines > OPEN.linesOfOne || GENERATED.test(file.path)) continue;
    total += lines;
    if (total > OPEN.lines || open.size === OPEN.files) break;
    open.add(file);
  }
  return open;
}
