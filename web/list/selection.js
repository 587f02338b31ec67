// Choosing several runs, and deleting them.
import { deleteRun } from "../data/api.js";
import { runList } from "../data/run-list.js";
import { ask } from "../lib/dialog.js";
import { icon } from "../lib/icons.js";
import { html, nothing } from "../lib/lit.js";
import { go, place } from "../lib/place.js";
import { redraw } from "../lib/redraw.js";
import { toast } from "../lib/toast.js";
import { t } from "../text/text.js";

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
    <button type="button" class="button small danger" ?disabled=${runs.length === 0} @click=${() => askToDelete(runs)}>
      ${icon("trash")}${t.delete}
    </button>
  </div>`;
}

/** @param {RunCard[]} runs */
export function askToDelete(runs) {
  ask({
    title: t.deleteTitle(runs.length),
    body: () => html`<p>${t.deleteBody}</p>
      <ul class="listed" tabindex="0">
        ${runs.map(({ run_id, title, workflow }) => html`<li><span>${title || workflow}</span><code>${run_id}</code></li>`)}
      </ul>
      ${runs.every(({ ended_at }) => ended_at) ? nothing : html`<p>${t.deleteUnfinished}</p>`}`,
    action: t.delete,
    destructive: true,
    async confirm() {
      for (const { run_id } of runs) {
        await deleteRun(run_id);
        runList.hear({ run_id, deleted: true });
        if (place.run === run_id) go({ run: "", step: "" });
      }
      choose(undefined);
      toast(t.deleted(runs.length));
    },
  });
}
