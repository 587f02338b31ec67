// The runs that need a person, whatever the list is filtered by. None of it waits for a redraw, which a hidden tab never gets.
import { redraw } from "../lib/redraw.js";
import { t } from "../text/text.js";
import { get } from "./api.js";

/** @type {Set<string>} */
let needy = new Set();
/** @type {Set<RunNews[]>} For each recount under way, what was heard since it began. Its replies may be older. */
const recounts = new Set();
let subject = "";

export const canNotify = isSecureContext && "Notification" in globalThis;

export function isNotifying() {
  return canNotify && Notification.permission === "granted" && localStorage.getItem("notify") === "on";
}

/** Says whether the browser allowed it. */
export async function toggleNotifying() {
  const wanted = !isNotifying();
  localStorage.setItem("notify", wanted ? "on" : "off");
  const allowed = !wanted || (await Notification.requestPermission()) === "granted";
  redraw();
  return allowed;
}

/** @param {string} name  Of the open run, or "". */
export function setTitle(name = subject) {
  subject = name;
  const title = `${needy.size > 0 ? `(${needy.size}) ` : ""}${name && `${name} · `}Stepgate`;
  if (document.title !== title) document.title = title;
}

export async function recountAttention() {
  /** @type {RunNews[]} */
  const heard = [];
  recounts.add(heard);
  needy = await readNeedy().finally(() => recounts.delete(heard));
  for (const news of heard) count(news);
  setTitle();
}

async function readNeedy() {
  /** @type {Set<string>} */
  const found = new Set();
  /** @type {string | undefined} */
  let cursor;
  do {
    /** @type {RunPage} */
    const page = await get("", { needs_person: true, limit: 200, cursor });
    for (const run of page.runs) found.add(run.run_id);
    cursor = page.next_cursor;
  } while (cursor);
  return found;
}

/** @param {RunNews} news */
function count({ run_id, run }) {
  if (run?.needs_person && !run.parent) needy.add(run_id);
  else needy.delete(run_id);
}

/** @param {RunNews} news */
export function noteAttention(news) {
  const { run_id, run } = news;
  const isNew = !needy.has(run_id);
  for (const heard of recounts) heard.push(news);
  count(news);
  setTitle();
  if (run && isNew && needy.has(run_id) && isNotifying()) notify(run);
}

/** @param {RunCard} run */
function notify({ run_id, revision, title, workflow }) {
  // Every tab does this, and the tag makes them one.
  const notification = new Notification(t.states.waiting, { body: title ?? workflow, tag: `${run_id}/${revision}` });
  notification.onclick = () => {
    location.hash = `#/runs/${run_id}`;
    focus();
  };
}
