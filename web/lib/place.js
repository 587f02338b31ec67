// Where the reader is: the batch, or the run with its step and view, and the list's filters. It is all in the URL, after the #.
const KEYS = /** @type {const} */ (["step", "view", "q", "state", "workflow", "folder"]);

/** @typedef {Record<typeof KEYS[number] | "run" | "batch", string>} Place  What is unset is "". */

/** @type {Place} */
export let place = read();
let onMove = () => {};

/** @param {() => void} listener */
export function whenMoved(listener) {
  onMove = listener;
  addEventListener("hashchange", arrive);
}

/** @param {Partial<Place>} changes */
function linkTo(changes) {
  const next = { ...place, ...changes };
  const query = String(new URLSearchParams(KEYS.flatMap((key) => (next[key] ? [[key, next[key]]] : []))));
  const path = next.run ? `runs/${next.run}` : next.batch && `batches/${next.batch}`;
  return `#/${path}${query && `?${query}`}`;
}

/** @param {string} run */
export function linkToRun(run, step = "") {
  return linkTo({ run, step, batch: "" });
}

/** @param {string} run */
export function linkToChanges(run) {
  return linkTo({ run, step: "", view: "changes" });
}

/** @param {string} batch */
export function linkToBatch(batch) {
  return linkTo({ batch, run: "", step: "", view: "" });
}

/**
 * Moves without adding to the browser's history, so that Back leaves the run and not each step that was looked at.
 * @param {Partial<Place>} changes
 */
export function go(changes) {
  history.replaceState(null, "", linkTo(changes));
  arrive();
}

function arrive() {
  place = read();
  onMove();
}

/** @returns {Place} */
function read() {
  const [, run = "", batch = "", query] =
    /^#\/(?:runs\/([\w-]+)\/?|batches\/([\w-]+)\/?)?(?:\?(.*))?$/.exec(location.hash) ?? [];
  const given = new URLSearchParams(query);
  return /** @type {Place} */ ({ run, batch, ...Object.fromEntries(KEYS.map((key) => [key, given.get(key) ?? ""])) });
}
