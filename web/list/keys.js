// The keys that lead into the list from the first screen and the search box.
import { runList } from "../data/run-list.js";
import { place } from "../lib/place.js";
import { redrawNow } from "../lib/redraw.js";

const firstRow = () => /** @type {HTMLElement | null} */ (document.querySelector(".groups .row"));

/** @param {KeyboardEvent} event */
export async function enterList(event) {
  const { key, altKey, ctrlKey, metaKey, isComposing } = event;
  const target = /** @type {Element} */ (event.target);
  if (altKey || ctrlKey || metaKey || isComposing) return;
  const isAtStart = target.id === "search" || (!place.run && !place.batch && target.matches("body, main"));
  if (isAtStart && ["ArrowDown", "ArrowUp", "Enter"].includes(key)) {
    event.preventDefault();
    if (!(await runList.applyFilter())) return;
    redrawNow();
    firstRow()?.focus();
    if (key === "Enter") firstRow()?.click();
  }
}
