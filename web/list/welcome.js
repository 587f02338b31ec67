// What the right-hand side shows while no run is open.
import { countNeedy } from "../data/attention.js";
import { revivalOf, runList } from "../data/run-list.js";
import { copy, copyable, iconButton, moveWithArrows, notice } from "../lib/controls.js";
import { ago } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { html, nothing } from "../lib/lit.js";
import { linkToRun } from "../lib/place.js";
import { t } from "../text/text.js";
import { isFiltered } from "./filters.js";
import { runMark, shownGroups } from "./groups.js";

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
  const all = groups.flatMap((group) => group.runs);
  const waiting = groups.find(({ name }) => name === "waiting");
  const left = all.filter((run) => !run.needs_person && revivalOf(run));
  // The list may hold only the first of those that were left.
  const needy = Math.max((waiting?.total ?? 0) + left.length, isFiltered() ? 0 : countNeedy());
  const runs = needy > 0 ? [...(waiting?.runs ?? []), ...left] : all;
  return html`<div class="welcome">
    <h1>${needy > 0 ? t.runsNeedYou(needy) : isFiltered() ? t.runs : t.nothingNeedsYou}</h1>
    <p class="lead">${t.chooseRun}</p>
    ${left.some((run) => revivalOf(run) === "resume") ? notice("interrupted", "interrupted", t.agents.noCarriers, copyable("stepgate resume --all")) : nothing}
    <ul class="suggested" @keydown=${moveWithArrows}>
      ${runs.slice(0, SUGGESTED_RUNS).map(
        (run) => html`<li><a data-stop href=${linkToRun(run.run_id)}>
          ${runMark(run)}<span class="name">${run.title || run.workflow}</span>${ago(run.updated_at)}${icon("chevron")}
        </a></li>`,
      )}
    </ul>
    <p class="keys"><span><kbd>/</kbd> ${t.keys.search}</span><span><kbd>↑</kbd><kbd>↓</kbd> ${t.keys.move}</span><span><kbd>Enter</kbd> ${t.keys.open}</span></p>
  </div>`;
}
