// Holds the stored histories against what the clients were told and what the commands did. It shares no code with src/.
import { checkAgents, checkUnattended } from "./agent-rules.js";
import { Audit } from "./history-rules.js";
import { stepsOfItems } from "./loop-rules.js";
import { fault, nameOf, valueIn } from "./terms.js";

/** Where each kind of event keeps the token that a client sent. */
const TOKEN_FIELDS = {
  stepSucceeded: "output",
  stepFailed: "output",
  stepNoted: "note",
  runRewound: "reason",
  stepApproved: "comment",
  stepRejected: "comment",
  questionAnswered: "answer",
};

const tokenIn = (sent) => valueIn(sent, ["token"]) ?? sent;

/** Every broken promise, as `{rule, message}`. */
export function check({ histories, log, commands, agents, branches, checkout, crashes, leftovers }) {
  const faults = [
    ...crashes.map((pid) => fault("crash", `server ${pid} ended by itself`)),
    ...log.flatMap(({ error }) => (error ? fault("crash", error) : [])),
    ...leftovers.map(({ pid, command }) => fault("leftover", `${pid} ${command.replaceAll("\0", " ")}`)),
    ...log.flatMap(({ run }) => (run && !histories.has(run) ? fault("lost", `${run} has no history`) : [])),
    ...(checkout?.before === checkout?.after ? [] : [fault("checkout", "the user's checkout has changed")]),
  ];
  for (const [id, events] of histories) {
    const { plan, inputs, unattended } = events[0];
    const told = log.filter(({ run }) => run === id);
    const ran = commands.filter(({ tag }) => tag === inputs.tag);
    const found = [
      ...new Audit(plan, inputs).read(events).faults,
      ...checkTokens(events, told),
      ...checkGates(events, plan, ran),
      ...checkClaims(events, ran),
      ...checkAgents(
        events,
        agents.filter(({ tag }) => tag === id),
      ),
      ...(unattended ? checkUnattended(events, branches[id]) : []),
      ...(plan.kind === "blocks" ? checkBlocks(events, plan, ran) : []),
      ...(told.length > 0 ? checkEnding(events) : []),
    ];
    faults.push(...found.map(({ rule, message }) => fault(rule, `${id}: ${message}`)));
  }
  return faults;
}

/** What was acknowledged is there exactly once, what was refused is not there, and nothing is there twice. */
function* checkTokens(events, told) {
  for (const token of new Set(told.flatMap((entry) => entry.token ?? []))) {
    const answers = told.filter((entry) => entry.token === token).map(({ answer }) => answer);
    const count = events.filter((event) => tokenIn(event[TOKEN_FIELDS[event.type]]) === token).length;
    if (count > 1) yield fault("once", `${token} counted ${count} times`);
    if (count === 0 && answers.includes("acknowledged"))
      yield fault("lost", `${token} was acknowledged and is missing`);
    if (count > 0 && answers.every((answer) => answer === "refused"))
      yield fault("once", `${token} was refused yet counted`);
  }
}

/** The check itself must say that it passed this very report, and for the item whose step it is. */
function* checkGates(events, plan, ran) {
  const steps = new Map(plan.steps.map((step) => [step.id, step]));
  for (const { type, step, output, list } of events) {
    if (type === "stepsInserted") for (const each of stepsOfItems(steps.get(step), list)) steps.set(each.id, each);
    if (type !== "stepSucceeded" || !steps.get(step)?.verify) continue;
    const [sent, { item = "" }] = [tokenIn(output), steps.get(step)];
    const passed = ran.find(({ kind, token, code }) => kind === "check" && token === sent && code === "0");
    if (!passed || sent.includes("tampered")) yield fault("gate", `${step} succeeded unproved, with ${sent}`);
    else if (passed.item !== item) yield fault("items", `${step} was checked for "${passed.item}", not "${item}"`);
  }
}

/** No command runs without a claim of its own. */
function* checkClaims(events, ran) {
  const begun = ran.filter(({ kind }) => kind !== "end");
  for (const name of new Set(begun.map(({ step }) => step))) {
    const runs = begun.filter(({ step }) => step === name).length;
    const claims = events.filter((event) => event.type === "workClaimed" && nameOf(event) === name).length;
    if (runs > claims) yield fault("rerun", `${name} ran ${runs} times under ${claims} claim(s)`);
  }
}

/** A job is never rewound here, so a block's recorded execution is its last, and ends before any later wave starts. */
function* checkBlocks(events, plan, ran) {
  const planOf = (name) => plan.steps.find(({ id }) => id === name.replace(/\[.*/, ""));
  for (const event of events.filter(({ type, output }) => type === "stepSucceeded" && output?.stdout !== undefined)) {
    const name = nameOf(event);
    const at = (kind) => ran.findIndex((line) => line.kind === kind && line.token === event.output.stdout);
    if (at("end") < 0) yield fault("gate", `${name} succeeded without having run to its end`);
    if (ran.slice(at("start") + 1).some(({ step, token }) => step === name && token !== event.output.stdout)) {
      yield fault("rerun", `${name} ran beside or after the execution that finished it`);
    }
    const early = ran.slice(0, Math.max(0, at("end"))).find(({ step }) => planOf(step).stage > planOf(name).stage);
    if (early) yield fault("order", `${early.step} ran before ${name} had ended`);
  }
  for (const { id } of plan.steps.filter(({ task }) => task.rerun === false)) {
    const starts = ran.filter(({ kind, step }) => kind === "start" && step === id).length;
    if (starts > 1) yield fault("rerun", `${id} says rerun: false and ran ${starts} times`);
  }
}

function* checkEnding(events) {
  if (!events.some(({ type }) => type === "runEnded")) yield fault("stuck", "it never ended, even once the faults had");
}
