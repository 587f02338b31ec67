// Where a run's page is scrolled to: back to where the reader left each view, and to the step that the URL names.
import { place } from "../lib/place.js";

/** @typedef {{ top: number, left: number, step: string }} Spot */

/** @type {{ run: OpenRun, view: string, step: string, spots: Map<string, Spot> } | undefined} */
let shown;

const main = () => /** @type {HTMLElement} */ (document.querySelector("main"));
const graph = () => document.querySelector(".graph");

/**
 * @param {OpenRun | undefined} run
 * @param {() => void} draw
 */
export function keepingPosition(run, draw) {
  const { view, step } = place;
  const before = shown?.run === run ? shown : undefined;
  const isSameView = before?.view === view;
  if (before && !isSameView && !before.spots.has(before.view))
    before.spots.set(before.view, { top: main().scrollTop, left: graph()?.scrollLeft ?? 0, step: before.step });
  draw();
  // The plan is drawn once its room has been measured.
  if (!run?.hasHistory || (document.querySelector(".on-plan") && !graph())) return;

  const spots = before?.spots ?? new Map();
  const left = isSameView ? undefined : spots.get(view);
  spots.delete(view);
  shown = { run, view, step, spots };
  if (left) {
    main().scrollTop = left.top;
    graph()?.scrollTo({ left: left.left });
  } else if (!isSameView) openView();
  if (step && step !== (isSameView ? before.step : left?.step)) revealStep();
}

/** A view opens at its top. A wide plan is also scrolled sideways, to the step in the panel. */
function openView() {
  const views = /** @type {HTMLElement | null} */ (document.querySelector(".views"));
  main().scrollTop = Math.min(main().scrollTop, views?.offsetTop ?? 0);
  const [plan, [mark]] = [graph(), marksOfStep()];
  if (plan && mark) plan.scrollLeft += middleOf(mark) - middleOf(plan);
}

function revealStep() {
  const marks = marksOfStep();
  if (!marks.some(isInSight)) marks[0]?.scrollIntoView({ block: "center", inline: "center" });
}

function marksOfStep() {
  return [...document.querySelectorAll(".view [aria-current=true]")];
}

/** @param {Element} element */
function middleOf(element) {
  const { left, width } = element.getBoundingClientRect();
  return left + width / 2;
}

/** @param {Element} element */
function isInSight(element) {
  const { top, bottom } = element.getBoundingClientRect();
  const { left, right } = (graph() ?? main()).getBoundingClientRect();
  const tabsEnd = document.querySelector(".tabs")?.getBoundingClientRect().bottom ?? 0;
  return bottom > tabsEnd && top < innerHeight && middleOf(element) > left && middleOf(element) < right;
}
