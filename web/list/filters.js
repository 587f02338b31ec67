import { choices } from "../data/choices.js";
import { SHELF_NAMES } from "../data/run-list.js";
import { typed } from "../lib/controls.js";
import { folderName } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { html, live, repeat } from "../lib/lit.js";
import { go, place } from "../lib/place.js";
import { t } from "../text/text.js";

export const isFiltered = () => Boolean(place.q || place.state || place.workflow || place.folder);
export const clearFilters = () => go({ q: "", state: "", workflow: "", folder: "" });

export function filters() {
  const folders = known(choices.folders, place.folder);
  /** @param {string} path */
  const shortName = (path) =>
    folders.some((other) => other !== path && folderName(other) === folderName(path)) ? path : folderName(path);
  return html`<search class="filters">
    <label class="search">
      ${icon("search")}
      <input id="search" type="search" autocomplete="off" placeholder=${t.search} aria-label=${t.search} .value=${live(place.q)}
        @input=${(/** @type {Event} */ event) => go({ q: typed(event) })} />
      <kbd aria-hidden="true">/</kbd>
    </label>
    ${choice(
      "state",
      SHELF_NAMES.map((state) => [state, t.states[state]]),
    )}
    ${choice(
      "workflow",
      known(choices.workflows, place.workflow).map((name) => [name, name]),
    )}
    ${choice(
      "folder",
      folders.map((path) => [path, shortName(path)]),
    )}
  </search>`;
}

/**
 * @param {Set<string>} seen
 * @param {string} chosen
 */
function known(seen, chosen) {
  return [...new Set([...seen, chosen])].filter(Boolean).sort();
}

/**
 * @param {"state" | "workflow" | "folder"} key
 * @param {[value: string, label: string][]} options
 */
function choice(key, options) {
  const chosen = place[key];
  return html`<select aria-label=${t.filters[key]} class=${chosen && "set"} @change=${(/** @type {Event} */ event) => go({ [key]: typed(event) })}>
    <option value="" .selected=${!chosen}>${chosen ? t.all : t.filters[key]}</option>
    ${repeat(
      options,
      ([value]) => value,
      ([value, label]) => html`<option value=${value} .selected=${value === chosen}>${label}</option>`,
    )}
  </select>`;
}
