// Facts that change without an event, and so are polled. Each is polled only while it is being drawn.
import { messageOf } from "../lib/format.js";
import { redraw } from "../lib/redraw.js";
import { get, request } from "./api.js";
import { connection, wentWithServer } from "./connection.js";

const OUTPUT_EVERY_MS = 300;
const ATTENDANCE_EVERY_MS = 1500;
const FILES_EVERY_MS = 2000;
const PROOF_EVERY_MS = 3000;
const TASKS_EVERY_MS = 1500;

/** @typedef {Partial<Standstill & { agent_waiting: boolean, budgets: BudgetUse[], output: string }>} Live */

/** @type {WeakMap<object, Map<string, Fetched<unknown> & { asking?: object }>>} */
const known = new WeakMap();
/** @type {{ asking?: object }} What is known of the tasks that were last drawn. */
let tasksOnShow = {};
/** @type {WeakMap<Attempt, { activity: Attempt["activity"], output: string }>} */
const printed = new WeakMap();

/**
 * @param {OpenRun} run
 * @param {Attempt} attempt
 */
export function liveOutput(run, attempt) {
  /** @type {Fetched<Live>} */
  const { value } = poll(
    attempt,
    `/${run.id}/live`,
    { step_id: attempt.step, item: attempt.start.item },
    OUTPUT_EVERY_MS,
  );
  // An output is withdrawn just before its result arrives, and should not blink out between the two.
  if (value?.output !== undefined) printed.set(attempt, { activity: attempt.activity, output: value.output });
  const last = printed.get(attempt);
  return last?.activity === "set_up" && attempt.activity !== "set_up" ? undefined : last?.output;
}

/**
 * Whether an agent waits on the run, and whether it lacks a server. It is empty while the server cannot be asked.
 * @param {OpenRun} run
 * @returns {Live}
 */
export function attendance(run) {
  /** @type {Fetched<Live>} */
  const { value, error } = poll(run, `/${run.id}/live`, {}, ATTENDANCE_EVERY_MS);
  return (error || connection.lost ? undefined : value) ?? {};
}

/** @param {OpenRun} run */
export function unservedFolder(run) {
  return run.card.status === "running" ? attendance(run).unserved_folder : undefined;
}

/**
 * A process that is killed records nothing, so its work would be drawn as under way until another came to the run.
 * @param {OpenRun} run
 */
export function noticeAbandonedWork(run) {
  if (wentWithServer(run.card)) run.isGuessed = true;
  else if (run.card.status !== "running" || attendance(run).abandoned_at !== run.revision) return;
  const lost = run.attempts.loseWork();
  for (const { step: id } of lost) {
    const step = run.steps.get(id);
    if (step) run.steps.set(id, { ...step, executing: undefined, interrupted: true });
  }
  if (lost.length > 0) run.reading.set("abandoned at", run.revision);
}

/** @param {OpenRun} run */
export function awaitsTurn(run) {
  return run.card.unattended && !run.card.ended_at && attendance(run).awaits_turn;
}

/** @param {OpenRun} run */
export function lacksCarrier(run) {
  return run.card.unattended && !run.card.ended_at && (wentWithServer(run.card) || attendance(run).lacks_carrier);
}

/**
 * @param {OpenRun} run
 * @param {Attempt} attempt  One that waits for a person.
 * @returns {Fetched<Present>}
 */
export function presentFiles(run, { step, spans }) {
  const wait = spans.at(-1) ?? run;
  return poll(wait, `/${run.id}/review`, { step_id: step }, FILES_EVERY_MS);
}

/**
 * @param {OpenRun} run
 * @returns {Fetched<ChangeList>}
 */
export function runChanges(run) {
  return poll(run, `/${run.id}/diff`, {}, FILES_EVERY_MS);
}

/**
 * A proof changes when a branch moves or evidence is made. If it cannot be read, the last answer is no longer shown.
 * @param {string} id  Of a completed run.
 * @param {object} ending  Any object that is replaced if the run ends again.
 * @returns {Standing | undefined}
 */
export function standingOf(id, ending) {
  /** @type {Fetched<Standing>} */
  const { value, error } = poll(ending, `/${id}/proof`, {}, PROOF_EVERY_MS);
  return error && !connection.lost ? { state: "unreadable", cause: error } : value;
}

/**
 * @param {OpenRun} run
 * @returns {Fetched<TaskRow & { changes?: ChangeList }> | undefined} Nothing, unless the run has completed on a branch of its own.
 */
export function taskOf(run) {
  const { status, branch, follows } = run.card;
  if (status !== "completed" || !branch || follows) return undefined;
  tasksOnShow = poll(run, `/${run.id}/task`, {}, TASKS_EVERY_MS);
  return /** @type {Fetched<TaskRow>} */ (tasksOnShow);
}

/**
 * @param {{ id: string }} batch
 * @returns {Fetched<BatchView>}
 */
export function batchNamed(batch) {
  tasksOnShow = keepAsking(batch, "", () => request(`/batches/${batch.id}`), TASKS_EVERY_MS);
  return /** @type {Fetched<BatchView>} */ (tasksOnShow);
}

/** Has them read again at once. An answer that is on its way is out of date, and is dropped. */
export function hurryTasks() {
  tasksOnShow.asking = undefined;
  redraw();
}

/**
 * @template Value
 * @param {object} subject  The answer is forgotten when this object is.
 * @param {string} path
 * @param {Parameters<typeof get>[1]} query
 * @param {number} everyMs
 */
function poll(subject, path, query, everyMs) {
  return keepAsking(subject, path, () => /** @type {Promise<Value>} */ (get(path, query)), everyMs);
}

/**
 * @template Value
 * @param {object} subject
 * @param {string} key
 * @param {() => Promise<Value>} ask
 * @param {number} everyMs
 */
function keepAsking(subject, key, ask, everyMs) {
  const states = known.get(subject) ?? new Map();
  /** @type {Fetched<Value> & { asking?: object }} */
  const state = states.get(key) ?? {};
  known.set(subject, states.set(key, state));
  if (state.asking) return state;
  const asking = { began: Date.now() };
  state.asking = asking;
  /** @param {typeof state} news */
  const note = (news) => {
    if (state.asking === asking) Object.assign(state, news);
    redraw();
  };
  ask()
    .then((value) => note({ value, error: undefined }))
    .catch((error) => note({ error: messageOf(error) }))
    // What takes long to answer, such as a look at a huge repository, is asked for less often.
    .finally(() => setTimeout(note, Math.max(everyMs, 4 * (Date.now() - asking.began)), { asking: undefined }));
  return state;
}
