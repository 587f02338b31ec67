// The workflows and folders of every stored run, to filter by.
import { redraw } from "../lib/redraw.js";
import { request } from "./api.js";

const REREAD_AFTER_MS = 1000;

export const choices = {
  workflows: /** @type {Set<string>} */ (new Set()),
  folders: /** @type {Set<string>} */ (new Set()),
};
/** @type {Set<RunCard[]>} For each reading under way, the runs that were heard of since it began. */
const readings = new Set();
/** @type {ReturnType<typeof setTimeout> | undefined} */
let rereading;

export async function readChoices() {
  /** @type {RunCard[]} */
  const heard = [];
  readings.add(heard);
  const { workflows, folders } = await request("/choices").finally(() => readings.delete(heard));
  Object.assign(choices, { workflows: new Set(workflows), folders: new Set(folders) });
  heard.forEach(add);
  redraw();
}

/**
 * Only the server knows whether a deleted run was the last of its kind. It is asked once the deleting has paused.
 * @param {RunNews} news
 */
export function noteChoices({ run, deleted }) {
  if (deleted) {
    clearTimeout(rereading);
    rereading = setTimeout(() => readChoices().catch(() => {}), REREAD_AFTER_MS);
  } else if (run && !run.parent) {
    for (const heard of readings) heard.push(run);
    add(run);
  }
}

/** @param {RunCard} run */
function add({ workflow, folder }) {
  choices.workflows.add(workflow);
  choices.folders.add(folder);
}
