// What started agents, their processes, a person and that person's own agent can do to a `World`.
import { agentsSince, exhausted, poolOf } from "../../src/engine/budget.ts";
import { activeSteps, awaitsApproval, isReportable } from "../../src/engine/run.ts";
import * as story from "./story.js";

const pick = (list, at) => list[at % list.length];
const jobOf = ({ duty, claim }) => duty ?? (claim.agentSince ? "agent" : "checks");
const nameIn = ({ run }, at) => pick([...run.plan.steps.map(({ id }) => id), "g1", "__proto__"], at);
const outputOf = ({ run }, { plan }, at) => pick(story.outputsFor(run, plan), at);
const reported = (more) => ({ kind: "reported", status: "success", output: "Done", ...more });
const blocked = (cause) => ({ kind: "blocked", obstacle: { cause, reason: cause } });

/** Ends one of the live process's claims, with the outcome that `outcomes` gives for its kind of job. */
const settles = (outcomes) => (world, first, second) => {
  const isOurs = (step) => step.claim?.owner.worker === world.owner.worker && outcomes[jobOf(step)];
  const step = pick(activeSteps(world.run).filter(isOurs), first);
  if (!step) return;
  const [{ address, ticket, claim }, job] = [step, jobOf(step)];
  const pool = poolOf(world.run, { spent: [], working: agentsSince(world.run) });
  const obstacle = job === "agent" && pool && exhausted([pool], world.now);
  const outcome = obstacle ? { kind: "blocked", obstacle } : outcomes[job](world, step, second);
  const call = { agent: step.agent, session: `s${ticket}`, tokens: 1, durationMs: 1 };
  if (job === "agent" && !obstacle) world.submit({ type: "recordCall", address, ticket, call });
  world.submit(
    typeof outcome === "function"
      ? outcome(world.run)
      : { type: "settle", address, ticket, claim: claim.number, outcome },
  );
};

const onStep = (matches, commandFor) => (world, first, second) => {
  const step = pick(activeSteps(world.run).filter(matches), first);
  if (step) world.submit(commandFor(step.plan.id, world, step, second));
};
const any = () => true;
const ownReport = (id, world, step, at) => story.success(id, { output: outputOf(world, step, at), owner: world.owner });

/** Between them, these must bring any run to its end. */
export const HONEST = {
  works: settles({
    setUp: () => ({ kind: "prepared" }),
    agent: (world, step, at) => reported({ output: outputOf(world, step, at % 4 === 3 ? at : 0) }),
    checks: (_, { plan }) => story.checksPass(plan.id),
    commit: () => ({ kind: "committed", commit: "c" }),
  }),
  ownAgentWorks: onStep(isReportable, ownReport),
  approves: onStep(awaitsApproval, (id) => story.approve(id)),
  answers: onStep(
    ({ question }) => question,
    (id) => ({ ...story.answer(id), by: story.PERSON }),
  ),
  retries: onStep(
    ({ obstacle, status }) => obstacle?.cause === "sign_in" && status === "waiting",
    () => ({ type: "retry", by: story.PERSON }),
  ),
  raisesBudget: onStep(
    ({ obstacle }) => obstacle?.cause === "budget",
    (_, { run }) => ({ type: "setBudget", by: story.PERSON, scope: "run", budget: { tokens: run.spent.tokens + 3 } }),
  ),
  waits: (world) => world.wait(3600),
  sendsNotice(world) {
    for (const [key, sender] of Object.entries(world.run.senders ?? {}))
      if (sender?.worker === world.owner.worker) world.submit({ type: "endNotification", key });
  },
};

/** None of these may cost an attempt. */
export const MISHAPS = {
  rateLimit: settles({ agent: () => blocked("rate_limit") }),
  signIn: settles({ agent: () => blocked("sign_in") }),
  asks: settles({ agent: () => ({ kind: "paused", question: { text: "Which?" } }) }),
  ctrlC: settles(
    Object.fromEntries(["setUp", "agent", "checks", "commit"].map((job) => [job, () => ({ kind: "interrupted" })])),
  ),
  commitHeld: settles({ commit: () => ({ kind: "commitHeld", reason: "A merge is in progress." }) }),
  dies: (world) => world.kill(),
  adopts: (world) => world.adopt(),
  resumes: (world) => world.adopt({ evenIfAttended: true }),
  ownAgentLooks: (world) => world.submit(undefined, "reader"),
};

export const MISCHIEF = {
  fails: settles({ agent: () => reported({ status: "failure" }), checks: (_, { plan }) => story.checksFail(plan.id) }),
  crashes: settles({ agent: () => ({ kind: "failed", output: null, reason: "It exited with 1." }) }),
  babbles: settles({ agent: () => reported({ status: "failure", fault: "That was no report." }) }),
  misfits: settles({ agent: () => reported({ mismatch: "It is no map." }) }),
  jumps: settles({
    agent: (world, step, at) => reported({ output: outputOf(world, step, 0), next: nameIn(world, at) }),
  }),
  goesBack: settles({ agent: (world, _, at) => reported({ status: "failure", next: nameIn(world, at) }) }),
  hookObjects: settles({ commit: () => ({ kind: "failed", output: null, reason: "The hook said no." }) }),
  setUpFails: settles({ setUp: () => ({ kind: "failedRun", reason: "It could not be set up." }) }),
  ownAgentButtsIn: onStep(any, ownReport),
  ownAgentRewinds: (world, at) => world.submit(story.rewind(nameIn(world, at))),
  /** The agent of a claim that has gone. */
  reportsLate: onStep(any, (_id, _world, { address, ticket, claim }) => {
    return { type: "settle", address, ticket, claim: (claim?.number ?? 0) - 1, outcome: reported() };
  }),
  rejects: onStep(awaitsApproval, (id) => story.reject(id)),
  waives: (world, at) => world.submit(story.waive(nameIn(world, at))),
  personRewinds: (world, at) => world.submit(story.rewind(nameIn(world, at), story.PERSON)),
};
