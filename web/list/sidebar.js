import { canNotify, isNotifying, toggleNotifying } from "../data/attention.js";
import { session, signOut } from "../data/session.js";
import { iconButton } from "../lib/controls.js";
import { icon } from "../lib/icons.js";
import { html, nothing } from "../lib/lit.js";
import { linkToRun } from "../lib/place.js";
import { redraw } from "../lib/redraw.js";
import { toast } from "../lib/toast.js";
import { t } from "../text/text.js";
import { filters } from "./filters.js";
import { runGroups, shownGroups } from "./groups.js";
import { selectionBar, selectionToggle } from "./selection.js";

/** @param {() => void} refresh */
export function sidebar(refresh) {
  const isDark = document.documentElement.dataset.theme !== "light";
  const groups = shownGroups();
  return html`<nav class="sidebar" aria-label=${t.runs}>
    <div class="brand">
      <a href=${linkToRun("")}><img src="/icon.svg" alt="" width="22" height="22" />Stepgate</a>
      ${selectionToggle()} ${iconButton("refresh", t.refresh, refresh)} ${canNotify ? bell() : nothing}
      ${iconButton(isDark ? "sun" : "moon", isDark ? t.lightTheme : t.darkTheme, () => setTheme(isDark ? "light" : "dark"))}
      ${session.signed_in ? iconButton("leave", t.signOut, signOut) : nothing}
    </div>
    ${filters()} ${runGroups(groups)} ${selectionBar(groups.flatMap(({ runs }) => runs))}
  </nav>`;
}

function bell() {
  const toggle = async () => (await toggleNotifying()) || toast(t.notificationsBlocked);
  return html`<button type="button" class="icon-button" aria-pressed=${isNotifying()} aria-label=${t.notify} title=${t.notify} @click=${toggle}>
    ${icon("bell")}
  </button>`;
}

/** @param {string} theme */
function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  localStorage.setItem("theme", theme);
  redraw();
}
