// The runs that need a person, whatever the list is filtered by. None of it waits for a redraw, which a hidden tab never gets.
import { redraw } from "../lib/redraw.js";
import { t } from "../text/text.js";
import { get } from "./api.js";

/** @type {Map<string, RunCard>} */
let needy = new Map();
let hasCounted = false;
/** @type {Set<RunNews[]>} For each recount under way, what was heard since it began. Its replies may be older. */
const recounts = new Set();
let subject = "";

export const canNotify = isSecureContext && "Notification" in globalThis;

export const countNeedy = () => needy.size;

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
  const found = await readNeedy().finally(() => recounts.delete(heard));
  const known = needy;
  needy = found;
  for (const news of heard) count(news);
  setTitle();
  // What began to wait while the stream was down was never heard of.
  const missed = [...needy.values()].filter((run) => run.updated_at > (known.get(run.run_id)?.updated_at ?? ""));
  if (hasCounted && isNotifying()) missed.forEach(notify);
  hasCounted = true;
}

async function readNeedy() {
  /** @type {Map<string, RunCard>} */
  const found = new Map();
  for (const filter of [{ needs_person: true }, { interrupted: true }]) {
    /** @type {string | undefined} */
    let cursor;
    do {
      /** @type {RunPage} */
      const page = await get("", { ...filter, limit: 200, cursor });
      for (const run of page.runs.filter(isNeedy)) found.set(run.run_id, run);
      cursor = page.next_cursor;
    } while (cursor);
  }
  return found;
}

/** @param {RunCard} run */
function isNeedy({ needs_person, revival, parent }) {
  return (needs_person || revival !== undefined) && !parent;
}

/** @param {RunNews} news */
function count({ run_id, run }) {
  if (run && isNeedy(run)) needy.set(run_id, run);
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
function notify({ run_id, revision, title, workflow, revival }) {
  // The tag merges the notifications of several tabs, and those of all the runs that one process has left.
  const notification = new Notification(t.states.waiting, {
    body: title ?? workflow,
    tag: revival ?? `${run_id}/${revision}`,
  });
  notification.onclick = () => {
    location.hash = `#/runs/${run_id}`;
    focus();
  };
}
