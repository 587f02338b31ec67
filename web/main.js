import { batchPage } from "./batch/page.js";
import { noteAttention, recountAttention, setTitle } from "./data/attention.js";
import { noteChoices, readChoices } from "./data/choices.js";
import { connect } from "./data/connection.js";
import { RunReader } from "./data/open-run.js";
import { runList } from "./data/run-list.js";
import { readSession } from "./data/session.js";
import { dropSecondClick } from "./lib/controls.js";
import { closeDialog, dialogView } from "./lib/dialog.js";
import { rescueFocus } from "./lib/focus.js";
import { html, keyed, render } from "./lib/lit.js";
import { place, whenMoved } from "./lib/place.js";
import { drawWith, redraw } from "./lib/redraw.js";
import { toastView } from "./lib/toast.js";
import { enterList } from "./list/keys.js";
import { offline } from "./list/offline.js";
import { sidebar } from "./list/sidebar.js";
import { welcome } from "./list/welcome.js";
import { runPage } from "./run/page.js";
import { release } from "./run/panel.js";
import { keepingPosition } from "./run/position.js";
import { language, t } from "./text/text.js";

const TICK_MS = 1000;

/** @type {RunReader | undefined} */
let reader;
/** @type {{ id: string } | undefined} */
let batch;

function draw() {
  const card = reader?.gone ? undefined : reader?.run?.card;
  setTitle(card ? card.title || card.workflow : "");
  keepingPosition(reader?.run, () => render(page(), document.body));
  rescueFocus();
}

function page() {
  return html`<div class="app ${reader || batch ? "on-run" : "on-list"}">
        <button type="button" class="button skip" @click=${() => document.querySelector("main")?.focus()}>${t.skip}</button>
        ${offline()}
        ${sidebar(catchUp)}
        ${keyed(reader ?? batch, html`<main tabindex="-1">${reader ? runPage(reader) : batch ? batchPage(batch) : welcome()}</main>`)}
      </div>
      ${dialogView()}${toastView()}`;
}

function followPlace() {
  runList.filterBy({ query: place.q.trim(), workflow: place.workflow, folder: place.folder });
  if (place.run !== (reader?.id ?? "") || place.batch !== (batch?.id ?? "")) {
    // A dialog is about what was on show when it opened.
    closeDialog();
    reader?.close();
    reader = place.run ? new RunReader(place.run) : undefined;
    batch = place.batch ? { id: place.batch } : undefined;
  }
  redraw();
}

function catchUp() {
  runList.reload();
  reader?.run?.forgetFailures();
  reader?.catchUp();
  // The list reports the same failures.
  Promise.allSettled([recountAttention(), readChoices(), readSession()]);
}

/** @param {RunNews} news */
function hear(news) {
  runList.hear(news);
  reader?.hear(news);
  noteAttention(news);
  noteChoices(news);
}

/** @param {KeyboardEvent} event */
function shortcut(event) {
  const target = /** @type {Element} */ (event.target);
  if (target.closest("input, textarea, select") || document.querySelector("dialog[open], :popover-open")) return;
  if (event.key === "Escape" && reader?.run) release(reader.run);
  else if (event.key === "/" && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    document.getElementById("search")?.focus();
  }
}

document.documentElement.lang = language;
whenMoved(followPlace);
followPlace();
drawWith(draw);
connect({ hear, catchUp });
addEventListener("click", dropSecondClick, { capture: true });
addEventListener("keydown", shortcut);
addEventListener("keydown", enterList);
addEventListener("resize", redraw);
setInterval(redraw, TICK_MS);
