// Choosing several runs.
import { icon } from "../lib/icons.js";
import { html, nothing } from "../lib/lit.js";
import { redraw } from "../lib/redraw.js";
import { t } from "../text/text.js";
import { askToDelete } from "./deletion.js";

/** @type {Set<string> | undefined} Undefined while the list shows no boxes. */
let chosen;

/** @param {Set<string> | undefined} ids */
function choose(ids) {
  chosen = ids;
  redraw();
}

export function selectionToggle() {
  return html`<button type="button" class="icon-button" aria-pressed=${Boolean(chosen)} aria-label=${t.select} title=${t.select}
    @click=${() => choose(chosen ? undefined : new Set())}>${icon("select")}</button>`;
}

/** @param {RunCard} run */
export function selectionBox({ run_id, title, workflow }) {
  if (!chosen) return nothing;
  const toggle = () => choose(chosen?.delete(run_id) ? chosen : chosen?.add(run_id));
  return html`<input type="checkbox" aria-label=${title || workflow} .checked=${chosen.has(run_id)} @change=${toggle} />`;
}

/**
 * Only runs that are on show count, so that a filter never hides one that is about to be deleted.
 * @param {RunCard[]} shown
 */
export function selectionBar(shown) {
  if (!chosen) return nothing;
  const runs = shown.filter(({ run_id }) => chosen?.has(run_id));
  const hasAll = runs.length > 0 && runs.length === shown.length;
  return html`<div class="selection">
    <span>${t.selected(runs.length)}</span>
    <button type="button" class="link-button" @click=${() => choose(new Set(hasAll ? [] : shown.map(({ run_id }) => run_id)))}>
      ${hasAll ? t.selectNone : t.selectAll}
    </button>
    <button type="button" class="button small danger" ?disabled=${runs.length === 0} @click=${() => askToDelete(runs, () => choose(undefined))}>
      ${icon("trash")}${t.delete}
    </button>
  </div>`;
}
