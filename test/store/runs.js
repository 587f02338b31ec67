// Events for store tests. A store holds no rules, so they need not come from the engine.
import { newRunId } from "../../src/store/run-id.ts";

export const AWKWARD = 'nul \0, lone \ud800 and \udfff, pair 😀, \u2028 \r\n \\u0000 "quoted" \'; --';
const OWNER = { host: "elsewhere", pid: 1, started: "", worker: "0123456789ab" };
export const quiet = { debug() {}, info() {}, warn() {}, error() {} };

let seconds = 0;
/** Each is later than the last. */
export const nextInstant = () => new Date(Date.UTC(2026, 0, 1, 0, 0, ++seconds)).toISOString();

/** The first record of a run whose one step, "work", is under way. */
export function creation({ name = "review", kind = "steps", task, at = nextInstant(), ...origin } = {}) {
  const plan = { kind, name, jumps: "any", steps: [{ id: "work", stage: 0, maxAttempts: 1, task }] };
  const server = { host: "here", cwd: "/project" };
  return [
    { type: "runCreated", at, id: newRunId(), plan, inputs: {}, cwd: "/project", server, ...origin },
    { type: "runStarted", at },
    { type: "stepStarted", at, step: "work", ticket: 1, attempt: 1 },
  ];
}

const record = (event) => [{ at: nextInstant(), ...event }];
export const noted = (note) => record({ type: "stepNoted", step: "work", note });
export const ended = (status) => record({ type: "runEnded", status });
export const claimed = (owner = OWNER) => record({ type: "workClaimed", step: "work", claim: { number: 1, owner } });
export const heldForApproval = () => record({ type: "stepSucceeded", step: "work", output: "", awaitsApproval: true });
export const fromTheFuture = () => record({ type: "runTeleported" });

export const noteOf = (run) => run.steps[0].note;
export const idsIn = ({ runs }) => runs.map(({ run_id }) => run_id);
/** As it would be after being stored, without the keys that are undefined. */
export const plain = (value) => JSON.parse(JSON.stringify(value));

export async function notesIn(store, id) {
  const records = await store.history(id, 1, 100_000);
  return records.map(({ events }) => events[0].note);
}
