// What must be true of any history, whatever happened to the processes that wrote it. It shares no code with src/:
// it knows the stored events and the plan in the first of them, and keeps its own account of each step.
import { listFor, stepsOfItems } from "./loop-rules.js";
import { RouteAudit } from "./route-rules.js";
import { fault, nameOf } from "./terms.js";

const GATES = [
  "agent",
  "verify",
  "protect",
  "outputSchema",
  "approval",
  "task",
  "commit",
  "forEach",
  "route",
  "onFailure",
];
const isGated = (step) => GATES.some((gate) => step[gate]);
const isUnderWay = (status) => status === "running" || status === "committing";
const onceAccepted = (step) => (step.commit ? "committing" : "completed");

export class Audit {
  faults = [];
  #plan;
  #inputs;
  #routes = new RouteAudit();
  #work = new Map();
  #lastTicket = 0;

  constructor(plan, inputs) {
    this.#plan = plan;
    this.#inputs = inputs;
  }

  /** An audit that can go on from here without disturbing this one. */
  fork() {
    const fork = new Audit(this.#plan, this.#inputs);
    fork.#routes = this.#routes.fork();
    fork.#work = new Map(this.#work);
    fork.#lastTicket = this.#lastTicket;
    return fork;
  }

  read(events) {
    for (const event of events) {
      const plan = this.#planOf(event.step);
      this.faults.push(...this.#routes.read(event, this.#plan.steps));
      if (plan || event.step === undefined) this[event.type]?.(event, plan, this.#get(nameOf(event)));
      else this.#expect(!this[event.type], "items", `${event.type} names ${event.step}, which the run does not have`);
    }
    return this;
  }

  stepStarted(event, plan, { status, attempt }) {
    const { ticket, cause } = event;
    const name = nameOf(event);
    const unfinished = this.#plan.steps.find((other) => other.stage < plan.stage && !this.#isBehindUs(other));
    const ahead = this.#plan.steps.find((other) => other.stage > plan.stage && this.#get(other.id).status);
    const unmet = plan.needs?.find((need) => need.required && this.#get(need.step).status !== "completed");
    this.#expect(!unfinished && !unmet, "order", `${name} started before ${unfinished?.id ?? unmet?.step} had ended`);
    this.#expect(!ahead, "order", `${name} started while ${ahead?.id}, which comes later, kept its state`);
    this.#expect(ticket > this.#lastTicket, "once", `${name} got ticket ${ticket}, which is not new`);
    this.#expect(status !== "completed" || cause === "jump" || cause === "rewind", "rerun", `${name} started again`);
    this.#expect(this.#itemStepsOf(plan.id).length === 0, "items", `${name} started again and kept its items`);
    const due = cause === "retry" ? attempt + 1 : 1;
    this.#expect(event.attempt === due && due <= plan.maxAttempts, "once", `${name} got attempt ${event.attempt}`);
    this.#lastTicket = ticket;
    this.#work.set(name, { status: "running", attempt: event.attempt });
  }

  stepsInserted({ list, steps }, loop) {
    const given = listFor(loop, this.#inputs, this.#get(loop.forEach.list.name).output);
    const due = stepsOfItems(loop, given ?? []);
    const [found, wanted] = [
      [list, steps],
      [given, due],
    ].map(([items, all]) => JSON.stringify([items, all.map(({ id }) => id)]));
    this.#expect(found === wanted, "items", `${loop.id} inserted ${found}, not ${wanted}`);
    this.#plan = { ...this.#plan, steps: this.#plan.steps.flatMap((step) => (step === loop ? [loop, ...due] : step)) };
    this.#set({ step: loop.id }, { hasItems: true });
  }

  stepsRemoved(_event, loop) {
    const kept = this.#itemStepsOf(loop.id).find(({ id }) => this.#work.has(id));
    this.#expect(!kept, "items", `${kept?.id} was removed without having been reset`);
    this.#plan = { ...this.#plan, steps: this.#plan.steps.filter((step) => step.loop !== loop.id) };
  }

  /** The claim of a started agent passes straight on to the checks of its report. */
  workClaimed(event, _plan, { status, claimed, isAgents }) {
    const { agentSince } = event.claim;
    this.#expect(isUnderWay(status), "rerun", `${nameOf(event)} was claimed while ${status ?? "pending"}`);
    this.#expect(!claimed || (isAgents && !agentSince), "rerun", `${nameOf(event)} was claimed twice at once`);
    this.#set(event, { claimed: true, proved: false, isAgents: agentSince !== undefined });
  }

  claimReleased(event) {
    this.#set(event, { claimed: false, proved: false });
  }

  /** Each of these ends a claim, and leaves the attempt as it was. */
  agentCorrected(event) {
    this.claimReleased(event);
  }

  workHeld(event) {
    this.claimReleased(event);
  }

  folderPrepared() {
    for (const step of this.#work.keys()) this.claimReleased({ step });
  }

  wrapUpBegan(event) {
    const left = this.#plan.steps.find((step) => !this.#isBehindUs(step));
    this.#expect(!left, "order", `the last commit began without ${left?.id}`);
    this.#set(event, { status: "committing" });
  }

  loopExpanded(event) {
    for (const item of event.items.keys()) this.#work.delete(nameOf({ step: event.step, item }));
    this.#set(event, { claimed: false });
  }

  questionAsked(event) {
    this.#set(event, { claimed: false });
  }

  checksRan(event, plan, { claimed }) {
    const own = event.evidence.filter(({ step }) => step === plan.id).map(({ command }) => command);
    const passed = event.evidence.every(({ exitCode, timedOut }) => exitCode === 0 && !timedOut);
    this.#set(event, { proved: claimed && passed && plan.verify?.commands.every((command) => own.includes(command)) });
  }

  stepSucceeded(event, plan, { status, proved, hasItems }) {
    this.#expect(status === "running", "once", `${nameOf(event)} succeeded while ${status ?? "pending"}`);
    this.#expect(!plan.verify || proved, "gate", `${plan.id} succeeded without its checks having passed`);
    this.#expect(!plan.forEach || hasItems, "items", `${plan.id} succeeded without having read its list`);
    this.#set(event, { status: plan.approval ? "waiting" : onceAccepted(plan), claimed: false, output: event.output });
  }

  commitHeld(event) {
    this.#set(event, { status: "waiting", claimed: false });
  }

  stepCommitted(event, plan, { status, claimed }) {
    this.#expect(status === "committing" && claimed, "gate", `${plan.id} was committed while ${status ?? "pending"}`);
    this.#set(event, { status: "completed", claimed: false });
  }

  stepFailed(event, plan, { status }) {
    // A route that was held may find its way shut when its turn comes.
    const mayFail = isUnderWay(status) || (plan.route && status === "completed");
    this.#expect(mayFail, "once", `${nameOf(event)} failed while ${status ?? "pending"}`);
    this.#set(event, { status: "failed", claimed: false, output: event.output });
  }

  stepApproved(event, plan, { status }) {
    this.#expect(status === "waiting", "gate", `${plan.id} was approved while ${status ?? "pending"}`);
    this.stepWaived(event);
    this.#set(event, { status: event.awaitsCommit ? "committing" : onceAccepted(plan) });
  }

  stepWaived(event) {
    this.#expect(event.by.kind === "person", "gate", `${event.step} was passed by no person`);
    this.#set(event, { status: "completed", claimed: false });
  }

  stepsSkipped({ steps }) {
    for (const plan of steps.map((id) => this.#planOf(id))) {
      const mayPass = (by) => by.stage < plan.stage && (by.next || by.route);
      const excused = this.#plan.kind === "blocks" || this.#plan.steps.some(mayPass);
      this.#expect(!plan.boundsItem, "items", `${plan.id} was skipped, so the run jumped into or out of its item`);
      this.#expect(!isGated(plan) || excused, "gate", `${plan.id} has a gate and was skipped`);
      this.#work.set(plan.id, { status: "skipped" });
    }
  }

  stepsCancelled({ steps }) {
    for (const id of steps) this.#work.set(id, { status: "cancelled" });
  }

  stepsReset({ steps }) {
    for (const id of steps) this.#work.delete(id);
  }

  runEnded({ status }) {
    const left = this.#plan.steps.find((step) => !this.#isBehindUs(step));
    this.#expect(status !== "completed" || !left, "order", `the run completed without ${left?.id}`);
  }

  #isBehindUs({ id }) {
    const { status } = this.#get(id);
    return status === "completed" || status === "skipped" || (status === "failed" && this.#plan.kind === "blocks");
  }

  #itemStepsOf(loop) {
    return this.#plan.steps.filter((step) => step.loop === loop);
  }

  #planOf(id) {
    return this.#plan.steps.find((step) => step.id === id);
  }

  #get(name) {
    return this.#work.get(name) ?? {};
  }

  #set(event, fields) {
    this.#work.set(nameOf(event), { ...this.#get(nameOf(event)), ...fields });
  }

  #expect(holds, rule, message) {
    if (!holds) this.faults.push(fault(rule, message));
  }
}
