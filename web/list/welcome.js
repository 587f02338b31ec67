// What the right-hand side shows while no run is open.
import { runList, stateOf } from "../data/run-list.js";
import { copy, iconButton, moveWithArrows } from "../lib/controls.js";
import { ago } from "../lib/format.js";
import { icon, mark } from "../lib/icons.js";
import { html, nothing } from "../lib/lit.js";
import { linkToRun } from "../lib/place.js";
import { t } from "../text/text.js";
import { isFiltered } from "./filters.js";
import { shownGroups } from "./groups.js";

const SUGGESTED_RUNS = 5;

export function welcome() {
  if (!runList.loaded) return nothing;
  return runList.isEmpty && !isFiltered() ? firstRun() : overview();
}

function firstRun() {
  const { title, lead, connect, ask, request, watch, demo } = t.welcome;
  return html`<div class="welcome first-run">
    <h1>${title}</h1>
    <p class="lead">${lead}</p>
    <ol>
      <li><p>${connect}</p>${snippet("stepgate init --client claude")}</li>
      <li><p>${ask}</p>${snippet(request)}</li>
      <li><p>${watch}</p></li>
    </ol>
    <p>${demo}</p>
    ${snippet("stepgate demo")}
  </div>`;
}

/** @param {string} text */
function snippet(text) {
  return html`<div class="snippet"><code>${text}</code>${iconButton("copy", t.copy, () => copy(text))}</div>`;
}

function overview() {
  const groups = shownGroups();
  const [first] = groups;
  const waiting = first?.name === "waiting" ? first : undefined;
  const runs = waiting?.runs ?? groups.flatMap((group) => group.runs);
  return html`<div class="welcome">
    <h1>${waiting ? t.runsNeedYou(waiting.total) : isFiltered() ? t.runs : t.nothingNeedsYou}</h1>
    <p class="lead">${t.chooseRun}</p>
    <ul class="suggested" @keydown=${moveWithArrows}>
      ${runs.slice(0, SUGGESTED_RUNS).map(
        (run) => html`<li><a data-stop href=${linkToRun(run.run_id)}>
          ${mark(stateOf(run))}<span class="name">${run.title || run.workflow}</span>${ago(run.updated_at)}${icon("chevron")}
        </a></li>`,
      )}
    </ul>
    <p class="keys"><span><kbd>/</kbd> ${t.keys.search}</span><span><kbd>↑</kbd><kbd>↓</kbd> ${t.keys.move}</span><span><kbd>Enter</kbd> ${t.keys.open}</span></p>
  </div>`;
}
