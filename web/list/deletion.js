// The dialog that deletes runs. Closing it stops the deleting.
import { deleteRun } from "../data/api.js";
import { runList, stateOf } from "../data/run-list.js";
import { meter } from "../lib/controls.js";
import { ask } from "../lib/dialog.js";
import { html, nothing } from "../lib/lit.js";
import { go, place } from "../lib/place.js";
import { toast } from "../lib/toast.js";
import { t } from "../text/text.js";

/**
 * @param {RunCard[]} runs  As the person was shown them.
 * @param {() => void} [onDone]
 */
export function askToDelete(runs, onDone) {
  /** @type {Set<string>} */
  const deleted = new Set();
  const left = () => runs.filter(({ run_id }) => !deleted.has(run_id));
  /** @param {() => boolean} isOpen */
  const deleteAll = async (isOpen) => {
    for (const run of left()) {
      if (!isOpen()) return;
      // A running run is expected to change. Any other that has changed has been resumed, and is spared.
      if (!(await deleteRun(run.run_id, stateOf(run) === "running" ? undefined : run.updated_at))) continue;
      deleted.add(run.run_id);
      runList.hear({ run_id: run.run_id, deleted: true });
    }
    if (left().length > 0) throw new Error(t.notDeleted(left().length));
  };
  ask({
    title: t.deleteTitle(runs.length),
    body: () => html`<p>${t.deleteBody}</p>
      ${left().every(({ ended_at }) => ended_at) ? nothing : html`<p>${t.deleteUnfinished}</p>`}
      ${left().some(({ branch }) => branch) ? html`<p>${t.deleteWorktree}</p>` : nothing}
      ${deleted.size > 0 ? html`<p role="status">${meter(deleted.size, runs.length)} ${t.deletedOf(deleted.size, runs.length)}</p>` : nothing}
      <ul class="listed" tabindex="0">
        ${left().map(({ run_id, title, workflow }) => html`<li><span>${title || workflow}</span><code>${run_id}</code></li>`)}
      </ul>`,
    action: t.delete,
    destructive: true,
    async confirm(_, isOpen) {
      await deleteAll(isOpen);
      const isDone = left().length === 0;
      toast(isDone ? t.deleted(runs.length) : t.deletingStopped(deleted.size, runs.length));
      if (isDone) onDone?.();
      if (deleted.has(place.run)) go({ run: "", step: "" });
    },
  });
}
