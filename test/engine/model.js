// The rules of docs/workflows.md and docs/gates.md, stated a second time and as plainly as possible: no events, no
// look-up tables and no code from src/. Each command's method changes the state as that command must, or gives the code
// with which it must be refused. The tests hold the engine to it.

export const isActive = ({ status }) => status === "running" || status === "waiting";
const GATES = ["verify", "protect", "outputSchema", "approval", "task", "commit", "forEach", "route", "onFailure"];
const isGated = ({ plan }) => GATES.some((gate) => plan[gate]);

/** All of a run that decides what may happen next. */
export function stateOf({ phase, ending, steps, plan, job, resumedAt, inputs, laps }, now) {
  // The walks call this millions of times, and a spread or a rest here would be most of their time.
  const workOf = (work) => ({
    name: work.address.item === undefined ? work.plan.id : `${work.plan.id}[${work.address.item}]`,
    plan: work.plan,
    status: work.status,
    attempt: work.attempt,
    visits: work.visits,
    ticket: work.ticket,
    committing: work.duty === "commit",
    items: work.loop?.items.map(workOf),
    checking: Boolean(work.claim),
    jump: work.claim?.jump ?? work.heldJump,
    begun: Boolean(work.plan.task && (work.wasClaimed || work.attempt > 1)),
    asks: Boolean(work.question),
    backsOff: work.retry?.at > now,
    list: work.output?.list,
  });
  return {
    kind: plan.kind,
    jumps: plan.jumps,
    phase,
    inputs,
    laps: { ...laps },
    endedByPerson: ending?.by?.kind === "person",
    isLate: Boolean(job) && Date.parse(now) - Date.parse(resumedAt) >= job.timeoutSeconds * 1000,
    steps: steps.map(workOf),
  };
}

/** Equal for two states that behave alike. */
export function describe({ phase, endedByPerson, isLate, steps, laps }) {
  const counts = Object.entries(laps).map(([lap, count]) => `; ${count} by ${lap}`);
  return `${phase}${endedByPerson ? " by a person" : ""}${isLate ? " and late" : ""}: ${steps.map(describeWork).join(", ")}${counts.sort().join("")}`;
}

function describeWork(work) {
  const { name, plan, status, attempt, visits, jump, items, list } = work;
  const counted = plan.maxVisits ? ` visit ${Math.min(visits, plan.maxVisits)}` : "";
  const marks = ["begun", "checking", "committing", "asks", "backsOff"].filter((mark) => work[mark]);
  const doing =
    isActive(work) && (status === "running" || work.asks || plan.commit) ? ` attempt ${attempt} ${marks}` : "";
  const holding = jump && (status !== "cancelled" || plan.route) && status !== "failed" ? ` to ${jump}` : "";
  const looping = items && isActive(work) ? ` (${items.map(describeWork).join(", ")})` : "";
  return `${name} ${status}${doing}${counted}${holding}${looping}${list ? ` with [${list}]` : ""}`;
}

export class Model {
  constructor(state) {
    this.state = state;
    this.steps = state.steps;
  }

  reportStep({ step: id, status, next, ticket, mismatch }) {
    const step = this.find(id);
    if (this.state.phase !== "running") return "run_ended";
    if (!step) return "unknown_step";
    if (!isActive(step)) return "step_not_active";
    if (ticket !== undefined && ticket !== step.ticket) return "stale_ticket";
    if (step.status === "waiting") return "awaiting_approval";
    if (step.checking) return "check_running";
    if (status === "progress") return;
    if (status === "failure") return this.fail(step);
    if (mismatch) return "invalid_output";
    if (next !== undefined && this.named(next).length === 0) return "unknown_step";
    if (!this.chooseWay(step, next)) return "jump_not_allowed";
    if (step.plan.verify) step.checking = true;
    else this.succeed(step);
  }

  /** Notes the jump that a success asks for, or gives false if it is not allowed. */
  chooseWay(step, next) {
    const target = next === undefined ? [] : this.named(next);
    if (target.every((other) => other !== step && isActive(other))) return true;
    if (!this.mayJump(step, next, target)) return false;
    step.jump = next;
    return true;
  }

  settle({ address, outcome }) {
    const step = this.find(address.step);
    step.checking = false;
    if (outcome.kind === "succeeded") return this.succeed(step);
    if (outcome.kind === "failed") return this.fail(step);
    step.jump = undefined;
    return "check_failed";
  }

  rewind({ to, by }) {
    const target = this.named(to);
    if (target.length === 0) return "unknown_step";
    if (target[0].status === "pending") return "step_not_reached";
    if (by.kind === "agent") {
      if (this.state.endedByPerson) return "run_ended";
      const exhausted = this.steps.some((step) => step.status === "failed" && isGated(step));
      if (this.state.jumps === "none" || exhausted || !this.mayRewind(target)) return "jump_not_allowed";
    }
    Object.assign(this.state, { phase: "running", endedByPerson: false });
    this.restart(target);
  }

  cancel({ by }) {
    const givesUp = this.state.phase === "failed" && by.kind === "person";
    if (this.state.phase !== "running" && !givesUp) return "run_ended";
    this.end("cancelled");
    this.state.endedByPerson = by.kind === "person";
  }

  approve({ step: id }) {
    return this.refuseVerdict(id) ?? this.accept(this.find(id));
  }

  reject({ step: id }) {
    return this.refuseVerdict(id) ?? this.start(this.find(id));
  }

  waive({ step: id }) {
    const step = this.find(id);
    if (this.state.phase === "completed" || this.state.phase === "cancelled") return "run_ended";
    if (!isActive(step) && step.status !== "failed") return "step_not_active";
    this.state.phase = "running";
    for (const other of this.steps) if (other.status === "cancelled") this.start(other);
    this.accept(Object.assign(step, { jump: undefined, checking: false }));
  }

  refuseVerdict(id) {
    if (this.state.phase !== "running") return "run_ended";
    return this.find(id).status === "waiting" ? undefined : "step_not_active";
  }

  mayJump(from, name, target) {
    const [here, there] = [from.plan.stage, target[0].plan.stage];
    if (there === here + 1) return true;
    const passesGate = this.steps.some(
      (step) => step.plan.stage > here && step.plan.stage < there && this.mustBeDone(step),
    );
    const byPolicy = this.state.jumps === "any" || (this.state.jumps === "back" && there <= here);
    const allowed = from.plan.next ? from.plan.next.includes(name) : byPolicy && !passesGate;
    const finished = target.filter((step) => step === from || !isActive(step));
    return allowed && this.mayRestart(finished, Boolean(from.plan.next));
  }

  mayRewind(target) {
    return this.mayRestart(target, false);
  }

  /** `isDeclared` says that the workflow itself names this way back. */
  mayRestart(target, isDeclared) {
    const before = this.steps.filter((step) => step.plan.stage < target[0].plan.stage);
    const evadesGate =
      target[0].status === "skipped" && before.some((s) => s.status === "skipped" && this.mustBeDone(s));
    return !evadesGate && this.mayRepeat(this.touchedBy(target), isDeclared);
  }

  mayRepeat(steps) {
    return !steps.some((step) => this.isSpent(step, steps));
  }

  /** A jump within a stage starts its finished steps again, if it still may. */
  jumpBeside(from, steps) {
    if (this.mayRepeat(steps, Boolean(from.plan.next))) for (const step of steps) this.start(step);
  }

  isSpent({ visits, plan }) {
    return visits >= (plan.maxVisits ?? Infinity);
  }

  mustBeDone(step) {
    return isGated(step);
  }

  /** The steps that a restart starts, and the later ones that it sends back to pending. */
  touchedBy(target) {
    const { stage } = target[0].plan;
    return this.steps.filter((step) => {
      if (step.plan.stage !== stage) return step.plan.stage > stage && step.status !== "pending";
      return target.includes(step) || (step.status !== "completed" && !isActive(step));
    });
  }

  restart(target) {
    const touched = this.touchedBy(target);
    const starting = touched.filter(({ plan }) => plan.stage === target[0].plan.stage);
    for (const step of touched) if (!starting.includes(step)) this.reset(step);
    for (const step of starting) this.start(step);
  }

  reset(step) {
    Object.assign(step, { status: "pending", checking: false, jump: undefined, list: undefined });
  }

  start(step) {
    this.reset(step);
    Object.assign(step, { status: "running", attempt: 1, visits: step.visits + 1 });
  }

  succeed(step) {
    if (step.plan.approval) step.status = "waiting";
    else this.accept(step);
  }

  fail(step) {
    step.jump = undefined;
    if (step.attempt++ < step.plan.maxAttempts) return;
    step.status = "failed";
    this.giveUp(step);
  }

  giveUp() {
    this.end("failed");
  }

  accept(step) {
    step.status = "completed";
    const here = step.plan.stage;
    const asked = step.jump ? this.named(step.jump) : [];
    if (asked[0]?.plan.stage === here) {
      step.jump = undefined;
      const finished = asked.filter((other) => !isActive(other));
      this.jumpBeside(step, finished);
    }
    if (!this.steps.some(isActive)) this.leave(here);
  }

  leave(here) {
    const asking = this.steps.filter(({ jump }) => jump);
    this.go(here, this.targetsOf(asking, here));
  }

  /** A held jump back that has become impossible is dropped. */
  targetsOf(asking, here) {
    return asking.flatMap(({ jump, plan }) => {
      const target = this.named(jump);
      return target[0].plan.stage > here || this.mayRepeat(this.touchedBy(target), Boolean(plan.next)) ? target : [];
    });
  }

  /** To the earliest of these steps, or with none to the next stage. */
  go(here, targets) {
    for (const step of this.steps) step.jump = undefined;
    const there = targets.length > 0 ? Math.min(...targets.map(({ plan }) => plan.stage)) : here + 1;
    if (there < here) return this.restart(targets.filter(({ plan }) => plan.stage === there));
    for (const step of this.steps) if (step.plan.stage > here && step.plan.stage < there) step.status = "skipped";
    const starting = this.steps.filter(({ plan }) => plan.stage === there);
    for (const step of starting) this.start(step);
    if (starting.length === 0) this.end("completed");
  }

  end(phase) {
    this.state.phase = phase;
    for (const step of this.steps.filter(isActive)) {
      if (step.checking && !step.committing) step.jump = undefined;
      Object.assign(step, { status: "cancelled", checking: false });
    }
  }

  find(id) {
    return this.steps.find(({ plan }) => plan.id === id);
  }

  /** The plans that these tests make never use a group's name twice. */
  named(name) {
    return this.find(name) ? [this.find(name)] : this.steps.filter(({ plan }) => plan.group === name);
  }
}
