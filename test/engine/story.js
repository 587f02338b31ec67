// Words for telling a run's story: given a plan and what has happened, when a command comes, then...
import assert from "node:assert/strict";
import { decide } from "../../src/engine/decide.ts";
import { due } from "../../src/engine/due.ts";
import { evolve, newRun } from "../../src/engine/evolve.ts";
import { activeSteps, findWork, idsOf } from "../../src/engine/run.ts";
import { withAdvice } from "../../src/view/failures.ts";

export const AGENT = { kind: "agent" };
export const PERSON = { kind: "person", name: "tester", door: "cli" };
export const VERIFY = { commands: ["npm test"], timeoutSeconds: 600 };
/** The inputs of every story's run. */
export const LISTS = { none: [], one: ["x"], two: ["x", "y"] };
export const OWNER = { host: "here", pid: 1, started: "1", worker: "w" };

/** Each entry is a stage: a step, or a list of steps that form the group `g<stage>`. A step may be just its id. */
export function planOf(stages, jumps = "any") {
  const steps = stages.flatMap((entry, stage) =>
    [entry].flat().map((step) => ({
      stage,
      maxAttempts: 1,
      group: Array.isArray(entry) ? `g${stage}` : undefined,
      ...(typeof step === "string" ? { id: step } : step),
    })),
  );
  return { kind: "steps", name: "story", jumps, steps };
}

/** A loop over an input, or over the `list` in a step's output. Its body is stages, as for `planOf`. */
export function loopOf(id, source, body, more) {
  const list =
    source in LISTS ? { from: "input", name: source, keys: [] } : { from: "step", name: source, keys: ["list"] };
  const steps = planOf(body).steps.map((step) => ({ ...step, group: step.group && `${id}-${step.group}` }));
  return { id, forEach: { list, steps }, ...more };
}

/** The verdict "ok" goes on, and each other is the name of the step that it leads to. */
export function routeTo(...targets) {
  return { route: { key: "verdict", pass: ["ok"], to: Object.fromEntries(targets.map((name) => [name, name])) } };
}

/** One output for each choice that a step's route, or a loop over its list, leaves to it. */
export function outputsFor(run, { id, route }) {
  const isSource = run.plan.steps.some(({ forEach }) => forEach?.list.name === id);
  const verdicts = route ? [...route.pass, ...Object.keys(route.to)] : [undefined];
  const lists = isSource ? [LISTS.two, LISTS.none] : [undefined];
  return verdicts.flatMap((verdict) => lists.map((list) => ({ ...(verdict && { verdict }), ...(list && { list }) })));
}

/** A command may be a function of the run. The clock moves a second with each change. */
export function when(run, command) {
  const now = new Date((run.changeCount + 1) * 1000).toISOString();
  return carryOut(run, typeof command === "function" ? command(run) : command, now);
}

export function carryOut(run, command, now = run.updatedAt) {
  const decision = decide(run, command, now);
  return { ...decision, run: decision.events.length > 0 ? evolve(run, decision.events) : run };
}

export function begin(plan, more) {
  const origin = {
    id: "run_0000000000",
    plan,
    inputs: LISTS,
    cwd: "/project",
    server: { host: "here", cwd: "/project" },
  };
  return when(newRun({ ...origin, ...more }, new Date(0).toISOString()), { type: "start" });
}

/** The run after commands that must all be accepted. It starts from stages, a plan or a run. */
export function given(from, ...commands) {
  const first = from.phase ? from : begin(Array.isArray(from) ? planOf(from) : from).run;
  return commands.reduce((before, command) => {
    const { run, refusal } = when(before, command);
    assert.equal(refusal, undefined);
    return run;
  }, first);
}

/** Asserts that the command is refused, and that it leaves every step as it was. */
export function refuses(run, command, code, message = /./) {
  const { refusal, run: after } = when(run, command);
  assert.equal(refusal?.code, code);
  assert.match(withAdvice(refusal.message, refusal.advice), message);
  assert.deepEqual(after.steps, run.steps);
}

export const stepOf = (run, id) => run.steps.find(({ plan }) => plan.id === id);
/** The steps that the run is at. */
export const at = (run) => idsOf(activeSteps(run)).join(" ");
export const statuses = (run) => run.steps.map(({ status }) => status).join(" ");

const report = (status) => (step, more) => {
  return { type: "reportStep", by: AGENT, owner: OWNER, step, status, output: `${status} of ${step}`, ...more };
};
export const success = report("success");
export const failure = report("failure");
export const progress = report("progress");
export const jump = (step, next) => success(step, { next });
export const says = (step, verdict, more) => success(step, { output: { verdict }, ...more });
export const lists = (step, list) => success(step, { output: { list } });
export const rewind = (to, by = AGENT, more = {}) => ({ type: "rewind", by, to, ...more });
export const cancel = (by = AGENT) => ({ type: "cancel", by, reason: "dropped" });

const verdict = (type) => (step, more) => ({ type, by: PERSON, step, comment: `I ${type} it`, ...more });
export const approve = verdict("approve");
export const reject = verdict("reject");
export const waive = verdict("waive");

/** What was reported, as far as the claim tells. */
function reportedBy(run, id) {
  const { plan, claim } = stepOf(run, id);
  const output = outputsFor(run, plan).find((each) => plan.route?.to[each.verdict] === (plan.route && claim?.jump));
  return output.verdict || output.list ? output : `success of ${id}`;
}

const settle = (kind, exitCode) => (step) => (run) => ({
  type: "settle",
  address: { step },
  ticket: stepOf(run, step).ticket,
  claim: stepOf(run, step).claim?.number,
  outcome: { kind, output: reportedBy(run, step), reason: "the check said no" },
  findings: { evidence: [{ step, command: "npm test", exitCode, timedOut: false, durationMs: 1, output: "" }] },
});
export const checksPass = settle("succeeded", 0);
export const checksFail = settle("failed", 1);
export const checksInterrupted = settle("interrupted", -9);

export const answer = (step) => ({ type: "answer", by: AGENT, step, answer: "yes" });

/** The command with which a server brings back something that was due. */
export function carryingOut({ kind, tasks }) {
  if (tasks) return { type: "claimTasks", tasks: tasks.map(({ address }) => address), owner: OWNER };
  return kind === "computeOutputs" ? { type: "complete", outputs: {} } : { type: kind };
}
export const doesWhatIsDue = (run) => carryingOut(due(run, run.updatedAt)[0]);

const ofClaim = (step, item, command) => (run) => {
  const { address, ticket, claim } = findWork(run, { step, item });
  return { address, ticket, claim: claim?.number, ...command };
};
export const takeOver = (step, item) => ofClaim(step, item, { type: "takeOver" });
export const startsChild = (step, child) => ofClaim(step, undefined, { type: "startChild", child });
export const ends = (step, outcome = { kind: "succeeded" }, item = undefined) =>
  ofClaim(step, item, { type: "settle", outcome: { output: null, ...outcome } });
