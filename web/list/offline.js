// The band that says that the server cannot be heard, and what to do if it has gone.
import { connection, wentWithServer } from "../data/connection.js";
import { runList, SHELF_NAMES } from "../data/run-list.js";
import { copyable } from "../lib/controls.js";
import { icon } from "../lib/icons.js";
import { html, nothing } from "../lib/lit.js";
import { t } from "../text/text.js";

export function offline() {
  return html`<div class="offline" role="status">
    ${connection.lost ? html`<p>${icon("alert")}<strong>${t.connectionLost}</strong> ${advice()}</p>` : nothing}
  </div>`;
}

function advice() {
  const hasEnded = connection.lost === "ended";
  if (SHELF_NAMES.some((name) => runList.shelf(name).runs.some(wentWithServer)))
    return html`${hasEnded ? t.commandEnded : t.commandLost} ${t.toResume} ${copyable("stepgate resume --all")}`;
  if (hasEnded) return html`${t.commandEnded} ${t.toReadOn} ${copyable("stepgate viewer")}`;
  return connection.lost === "silent" ? t.serverSilent : t.reconnecting;
}
