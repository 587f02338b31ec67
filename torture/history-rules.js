// What must be true of any history, whatever happened to the processes that wrote it. It shares no code with src/:
// it knows the stored events and the plan in the first of them, and keeps its own account of each step.

const isGated = (step) => step.verify || step.protect || step.outputSchema || step.approval || step.task || step.commit;
const isUnderWay = (status) => status === "running" || status === "committing";
const onceAccepted = (step) => (step.commit ? "committing" : "completed");
const nameOf = ({ step, item }) => (item === undefined ? step : `${step}[${item}]`);

export class Audit {
  faults = [];
  #plan;
  #work = new Map();
  #lastTicket = 0;

  constructor(plan) {
    this.#plan = plan;
  }

  /** An audit that can go on from here without disturbing this one. */
  fork() {
    const fork = new Audit(this.#plan);
    fork.#work = new Map(this.#work);
    fork.#lastTicket = this.#lastTicket;
    return fork;
  }

  read(events) {
    for (const event of events) this[event.type]?.(event, this.#planOf(event.step), this.#get(nameOf(event)));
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
    const due = cause === "retry" ? attempt + 1 : 1;
    this.#expect(event.attempt === due && due <= plan.maxAttempts, "once", `${name} got attempt ${event.attempt}`);
    this.#lastTicket = ticket;
    this.#work.set(name, { status: "running", attempt: event.attempt });
  }

  workClaimed(event, _plan, { status, claimed }) {
    this.#expect(isUnderWay(status), "rerun", `${nameOf(event)} was claimed while ${status ?? "pending"}`);
    this.#expect(!claimed, "rerun", `${nameOf(event)} was claimed twice at once`);
    this.#set(event, { claimed: true, proved: false });
  }

  claimReleased(event) {
    this.#set(event, { claimed: false, proved: false });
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

  stepSucceeded(event, plan, { status, proved }) {
    this.#expect(status === "running", "once", `${nameOf(event)} succeeded while ${status ?? "pending"}`);
    this.#expect(!plan.verify || proved, "gate", `${plan.id} succeeded without its checks having passed`);
    this.#set(event, { status: plan.approval ? "waiting" : onceAccepted(plan), claimed: false });
  }

  commitHeld(event) {
    this.#set(event, { status: "waiting", claimed: false });
  }

  stepCommitted(event, plan, { status, claimed }) {
    this.#expect(status === "committing" && claimed, "gate", `${plan.id} was committed while ${status ?? "pending"}`);
    this.#set(event, { status: "completed", claimed: false });
  }

  stepFailed(event, _plan, { status }) {
    this.#expect(isUnderWay(status), "once", `${nameOf(event)} failed while ${status ?? "pending"}`);
    this.#set(event, { status: "failed", claimed: false });
  }

  stepApproved(event, plan, { status }) {
    this.#expect(status === "waiting", "gate", `${plan.id} was approved while ${status ?? "pending"}`);
    this.stepWaived(event);
    this.#set(event, { status: onceAccepted(plan) });
  }

  stepWaived(event) {
    this.#expect(event.by.kind === "person", "gate", `${event.step} was passed by no person`);
    this.#set(event, { status: "completed", claimed: false });
  }

  stepsSkipped({ steps }) {
    for (const plan of steps.map((id) => this.#planOf(id))) {
      const excused = this.#plan.kind === "blocks" || this.#plan.steps.some((by) => by.stage < plan.stage && by.next);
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
    if (!holds) this.faults.push({ rule, message });
  }
}
