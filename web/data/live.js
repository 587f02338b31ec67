// Passing facts, which the store does not announce. Each is asked for again only while it is being drawn.
import { redraw } from "../lib/redraw.js";
import { get } from "./api.js";

const OUTPUT_EVERY_MS = 300;
const AGENT_EVERY_MS = 1500;

/** @typedef {{ agent_waiting?: boolean, output?: string }} Live */

/** @type {WeakMap<object, { live: Live, asking: boolean }>} */
const known = new WeakMap();

/**
 * @param {OpenRun} run
 * @param {Attempt} attempt
 */
export function liveOutput(run, attempt) {
  return poll(attempt, run.id, { step_id: attempt.step, item: attempt.start.item }, OUTPUT_EVERY_MS).output;
}

/**
 * Undefined until the server has said.
 * @param {OpenRun} run
 */
export function isAgentWaiting(run) {
  return poll(run, run.id, {}, AGENT_EVERY_MS).agent_waiting;
}

/**
 * @param {object} subject
 * @param {string} id
 * @param {{ step_id?: string, item?: number }} query
 * @param {number} everyMs
 */
function poll(subject, id, query, everyMs) {
  const state = known.get(subject) ?? { live: {}, asking: false };
  known.set(subject, state);
  if (state.asking) return state.live;
  state.asking = true;
  get(`/${id}/live`, query)
    .then((live) => {
      // An output is withdrawn just before its result arrives, and should not blink out between the two.
      state.live = { ...state.live, ...live };
      redraw();
    })
    .catch(() => {})
    .finally(() =>
      setTimeout(() => {
        state.asking = false;
        redraw();
      }, everyMs),
    );
  return state.live;
}
