import { connection } from "../data/connection.js";
import { noticeAbandonedWork } from "../data/live.js";
import { mostTelling } from "../data/loops.js";
import { runList } from "../data/run-list.js";
import { failure, iconButton, withCode } from "../lib/controls.js";
import { icon } from "../lib/icons.js";
import { html, keyed, nothing } from "../lib/lit.js";
import { go, linkToRun, place } from "../lib/place.js";
import { t } from "../text/text.js";
import { obstacles } from "./agents.js";
import { decisions } from "./decision.js";
import { graph } from "./graph.js";
import { header } from "./header.js";
import { historyView } from "./history.js";
import { landingCard, wholeChange } from "./landing.js";
import { notices } from "./notices.js";
import { panel } from "./panel.js";
import { shownInView } from "./parts.js";
import { proofCard } from "./proof.js";
import { timeline } from "./timeline.js";
import { values } from "./values.js";

const STEPS_IN_SIGHT = 8;
const VIEWS = { plan: graph, changes: wholeChange, timeline, history: historyView, values };
const NAMES = /** @type {(keyof typeof VIEWS)[]} */ (Object.keys(VIEWS));

/** @param {import("../data/open-run.js").RunReader} reader */
export function runPage(reader) {
  const { run, gone, error } = reader;
  if (gone) return instead(t.noSuchRun, t.noSuchRunBody(reader.id));
  if (connection.lost && (!run || (reader.heard?.ended_at && !run.card.ended_at))) return outOfReach(reader.id);
  const problem = error && !connection.lost ? failure(error, () => reader.catchUp()) : nothing;
  const back = html`<a class="back" href=${linkToRun("")}>${icon("back")}${t.runs}</a>`;
  return html`<div class="run">${back}${problem}${run ? body(run) : nothing}</div>`;
}

/** @param {OpenRun} run */
function body(run) {
  noticeAbandonedWork(run);
  const names = NAMES.filter((name) => name !== "changes" || run.hasCheckpoints);
  const view = names.find((name) => name === place.view) ?? "plan";
  const step = shownStep(run);
  return html`${header(run)}${notices(run)}${landingCard(run)}${proofCard(run)}${run.hasHistory ? obstacles(run) : nothing}${decisions(run)}
    <div class="work on-${view}">
      <section class="views">
        <div class="tabs">
          ${names.map(
            (name) =>
              html`<button type="button" aria-pressed=${name === view} @click=${() => go({ view: name === "plan" ? "" : name })}>${t.views[name]}</button>`,
          )}
          ${view === "plan" && run.steps.size > STEPS_IN_SIGHT ? iconButton("locate", t.locate, locate) : nothing}
        </div>
        <div class="view">${view === "plan" || run.hasHistory ? VIEWS[view](run, step) : html`<p class="quiet">${t.loading}</p>`}</div>
      </section>
      ${view === "changes" ? nothing : keyed(step, panel(run, step))}
    </div>`;
}

/**
 * The panel follows the run, and a failure first of all, until the reader chooses a step or begins to read one.
 * @param {OpenRun} run
 */
function shownStep(run) {
  const chosen = [place.step, run.reading.get("held", "")].find((id) => run.steps.has(id));
  return chosen ?? mostTelling([...run.steps.values()])?.id ?? "";
}

function locate() {
  shownInView()?.scrollIntoView({ block: "center" });
  shownInView()?.focus();
}

/**
 * The list knows of the run, or of its end, and the server went before the rest was read.
 * @param {string} id
 */
function outOfReach(id) {
  const { title, workflow = id } = runList.find(id) ?? {};
  return instead(title || workflow, withCode(t.outOfReach));
}

/**
 * @param {string} heading
 * @param {View} text
 */
function instead(heading, text) {
  return html`<div class="welcome">
    <h1>${heading}</h1>
    <p class="lead">${text}</p>
    <a class="button" href=${linkToRun("")}>${icon("back")}${t.runs}</a>
  </div>`;
}
