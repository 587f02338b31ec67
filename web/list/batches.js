// The way to the latest batches, above the runs.
import { ago, folderName } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { html, nothing } from "../lib/lit.js";
import { linkToBatch, place } from "../lib/place.js";
import { t } from "../text/text.js";

const MOST_SHOWN = 3;

/** @param {RunCard[]} runs  Those that are listed. */
export function batchLinks(runs) {
  const latestFirst = runs.toSorted((one, other) => other.created_at.localeCompare(one.created_at));
  const batches = [...Map.groupBy(latestFirst, ({ batch }) => batch)]
    .flatMap(([id, [run]]) => (id && run ? { ...run, id } : []))
    .slice(0, MOST_SHOWN);
  if (batches.length === 0) return nothing;
  return html`<ul class="batches" aria-label=${t.batch.batches}>
    ${batches.map(
      ({ id, workflow, folder, created_at }) =>
        html`<li><a href=${linkToBatch(id)} aria-current=${id === place.batch ? "page" : nothing}>
          ${icon("batch")}<span class="name">${t.batch.of(workflow)} <span class="quiet">${folderName(folder)}</span></span>${ago(created_at)}
        </a></li>`,
    )}
  </ul>`;
}
