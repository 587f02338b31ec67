import { t } from "../text/text.js";
import { html } from "./lit.js";

const RING = "M8 1.75a6.25 6.25 0 1 0 0 12.5 6.25 6.25 0 0 0 0-12.5Z";
const SHIELD = "M8 1.5 2.5 3.5v4c0 3.3 2.2 5.7 5.5 7 3.3-1.3 5.5-3.7 5.5-7v-4Z";

/** Strokes on a 16 by 16 grid. No two states share a shape, so none depends on its colour. */
const PATHS = {
  pending: RING,
  queued: `${RING}M8 4.75V8l2.25 1.5`,
  running: "M14.25 8A6.25 6.25 0 1 1 8 1.75",
  interrupted: `${RING}M6.4 5.75v4.5M9.6 5.75v4.5`,
  waiting: "M8 1.25 14.75 8 8 14.75 1.25 8ZM8 5.25V8.4M8 10.75v.01",
  completed: `${RING}M5.4 8.2l1.8 1.8 3.4-3.8`,
  verified: `${SHIELD}M5.6 7.9l1.7 1.7 3.2-3.5`,
  waived: `${RING}M4.75 8.6c1.1-2 2.2-1.6 3.25-.6s2.15 1.4 3.25-.6`,
  failed: `${RING}M5.9 5.9l4.2 4.2M10.1 5.9l-4.2 4.2`,
  rejected: "M5.5 3 2.5 6l3 3M2.5 6h7.25a3.5 3.5 0 0 1 0 7H7",
  skipped: "M3.5 4l4 4-4 4M8.5 4l4 4-4 4",
  cancelled: `${RING}M3.6 12.4l8.8-8.8`,
  shield: SHIELD,
  person: "M8 2.25a2.75 2.75 0 1 0 0 5.5 2.75 2.75 0 0 0 0-5.5ZM2.75 14c.5-2.5 2.5-3.75 5.25-3.75S12.75 11.5 13.25 14",
  lock: "M3.5 7h9v6.5h-9ZM5.5 7V5a2.5 2.5 0 0 1 5 0v2",
  braces: "M6 2.5c-3 0-.5 5-3.5 5.5 3 .5.5 5.5 3.5 5.5M10 2.5c3 0 .5 5 3.5 5.5-3 .5-.5 5.5-3.5 5.5",
  check: "M3 8.5l3.25 3.25L13 4.5",
  close: "M4 4l8 8M12 4l-8 8",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9ZM10.5 10.5l3.25 3.25",
  refresh: "M13.5 8a5.5 5.5 0 1 1-1.8-4.07L13.5 5.5M13.5 2.25V5.5h-3.25",
  rewind: "M2.5 8a5.5 5.5 0 1 0 1.8-4.07L2.5 5.5M2.5 2.25V5.5h3.25",
  copy: "M5.75 5.75h8v8h-8ZM10.25 3.5V2.25h-8v8H3.5",
  download: "M8 2.25v8M4.75 7 8 10.25 11.25 7M2.75 13.5h10.5",
  trash: "M2.75 4.25h10.5M6 4.25v-2h4v2M4 4.25l.6 9.5h6.8l.6-9.5",
  select: "M2.5 2.5h11v11h-11ZM5.4 8.2l1.8 1.8 3.4-3.8",
  agent: "M3.25 5.75h9.5v7.5h-9.5ZM8 5.75v-3M6 8.75v1.5M10 8.75v1.5",
  bell: "M2.75 11.5 4 9.5v-3a4 4 0 0 1 8 0v3l1.25 2ZM6.75 14h2.5",
  sun: "M8 5.25a2.75 2.75 0 1 0 0 5.5 2.75 2.75 0 0 0 0-5.5ZM8 1.25v1M8 13.75v1M1.25 8h1M13.75 8h1M3.2 3.2l.7.7M12.1 12.1l.7.7M3.2 12.8l.7-.7M12.1 3.9l.7-.7",
  moon: "M13.75 9.5A6 6 0 1 1 6.5 2.25a5 5 0 0 0 7.25 7.25Z",
  more: "M3 7.5v1M8 7.5v1M13 7.5v1",
  back: "M10 3 5 8l5 5",
  chevron: "M6 3.5 10.5 8 6 12.5",
  open: "M6.5 3h-3.5v10h10V9.5M9.5 2.5h4v4M13.5 2.5 7.75 8.25",
  leave: "M6.5 2.5h-3.5v11h3.5M6.5 8h7.25M11 5.25 13.75 8 11 10.75",
  commit: "M8 5.25a2.75 2.75 0 1 0 0 5.5 2.75 2.75 0 0 0 0-5.5ZM1.25 8h4M10.75 8h4",
  batch: "M8 2 14 5 8 8 2 5ZM2 8l6 3 6-3M2 11l6 3 6-3",
  folder: "M2 3.5h4L7.5 5H14v7.5H2Z",
  jump: "M3 13V9.5A3.5 3.5 0 0 1 6.5 6H13M10 3l3 3-3 3",
  loop: "M2.5 7.5V7a3 3 0 0 1 3-3h7.5M11 1.75 13.25 4 11 6.25M13.5 8.5V9a3 3 0 0 1-3 3H3M5 9.75 2.75 12 5 14.25",
  route: "M8 14V9L3 3M8 9l5-6M3 6.5V3h3.5M13 6.5V3H9.5",
  start: "M5 3.25 12.5 8 5 12.75Z",
  note: "M2.5 3h11v8H8l-3 2.75V11H2.5Z",
  locate: "M8 3.75a4.25 4.25 0 1 0 0 8.5 4.25 4.25 0 0 0 0-8.5ZM8 1.25v2.5M8 12.25v2.5M1.25 8h2.5M12.25 8h2.5M8 8v.01",
  alert: "M8 2 14.5 13.5h-13ZM8 6.5v3M8 11.5v.01",
};

/** @typedef {keyof typeof PATHS} IconName */
/** @typedef {keyof typeof t.states} State */

/** @param {IconName} name */
export function icon(name) {
  return html`<svg class="icon icon-${name}" viewBox="0 0 16 16" aria-hidden="true"><path d=${PATHS[name]} /></svg>`;
}

/**
 * @param {State} state
 * @param {State | "reported"} tone
 */
export function mark(state, tone = state) {
  return html`<span class="mark tone-${tone}" role="img" aria-label=${t.states[state]}>${icon(state)}</span>`;
}

/**
 * @param {State} state
 * @param {State | "reported"} tone
 */
export function badge(state, label = t.states[state], tone = state) {
  return html`<span class="badge tone-${tone}">${icon(state)}${label}</span>`;
}
