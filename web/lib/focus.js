// A button that has done its work often goes, and the keyboard would then start again from the top of the page.

/** @type {Element | undefined} */
let focused;

addEventListener("focusin", ({ target }) => {
  if (target instanceof Element && !target.closest("dialog")) focused = target;
});

/** To be called after each drawing. A run's row is drawn anew when it moves to another group. */
export function rescueFocus() {
  if (!focused || focused.isConnected || document.activeElement !== document.body) return;
  const link = focused.getAttribute("href");
  const row = [...document.querySelectorAll(".groups .row")].find((each) => each.getAttribute("href") === link);
  /** @type {HTMLElement | null} */ (row ?? document.querySelector("main"))?.focus({ preventScroll: true });
}
