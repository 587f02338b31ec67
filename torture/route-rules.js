// What must be true of the routes and `on_failure`s in a history. It reads each verdict and counts each lap itself.
import { fault, valueIn } from "./terms.js";

const MOST_LAPS = 3;

/** Within an item, a name means the item's own step or group before any other. */
function targetOf({ prefix = "" }, name, steps) {
  const named = (full) => steps.filter(({ id, group }) => id === full || group === full);
  return [named(prefix + name), named(name)].find((found) => found.length > 0);
}

export class RouteAudit {
  /** By step: the way that it has still to take, as `{router, name, isAccepted, isExcused}`. */
  #owed = new Map();
  #laps = new Map();

  fork() {
    const fork = new RouteAudit();
    fork.#owed = new Map(this.#owed);
    fork.#laps = new Map(this.#laps);
    return fork;
  }

  /** The faults that this event shows, among the steps that the run has at that moment. */
  read(event, steps) {
    if (!this[event.type]) return [];
    const plan = steps.find(({ id }) => id === event.step);
    return (plan || event.step === undefined ? this[event.type](event, plan, steps) : []) ?? [];
  }

  stepSucceeded({ output }, { id, route, approval, commit }) {
    if (!route) return;
    const verdict = valueIn(output, [route.key]);
    if (route.pass.includes(verdict)) return;
    if (!Object.hasOwn(route.to, verdict)) return [fault("route", `${id} succeeded with the verdict ${verdict}`)];
    this.#owed.set(id, { router: "route", name: route.to[verdict], isAccepted: !approval && !commit });
  }

  stepApproved(_event, { id, commit }) {
    if (!commit) this.stepCommitted({ step: id });
  }

  stepCommitted({ step }) {
    if (this.#owed.has(step)) this.#owed.set(step, { ...this.#owed.get(step), isAccepted: true });
  }

  /** A failure may also be retried, or end the run. */
  stepFailed(_event, { id, onFailure }) {
    if (onFailure) this.#owed.set(id, { router: "on_failure", name: onFailure, isAccepted: true, isExcused: true });
    else this.#owed.delete(id);
  }

  stepRejected({ step }) {
    this.#owed.delete(step);
  }

  /** Reopening a run starts its cancelled steps again. */
  stepWaived({ step }) {
    this.#owed.delete(step);
    this.#excuse(({ isAccepted }) => !isAccepted);
  }

  runRewound({ by }) {
    if (by.kind === "person") this.#excuse(() => true);
  }

  jumpTaken({ from, to }, _plan, steps) {
    const faults = [];
    const there = steps.find(({ id }) => id === to[0])?.stage;
    const owing = steps.filter(({ id }) => from.includes(id) && this.#owed.has(id));
    const targets = owing.map((step) => targetOf(step, this.#owed.get(step.id).name, steps));
    for (const [at, { id, stage }] of owing.entries()) {
      const [{ router, name, isAccepted }, target] = [this.#owed.get(id), targets[at]];
      // Another jump may win if it goes back further, and another route if it goes forwards less far.
      const isOutdone = there < target[0].stage && (there < stage || targets.some(([other]) => other.stage === there));
      if (!isOutdone && !target.every((step) => to.includes(step.id)))
        faults.push(fault("route", `the ${router} of ${id} leads to ${name}, and the run went to [${to}]`));
      if (!isAccepted) faults.push(fault("gate", `the route of ${id} was taken before the step was accepted`));
      if (target[0].stage <= stage) faults.push(...this.#countLap(`the ${router} of ${id}`, target));
      // A failure does not wait for the rest of its group.
      if (router === "on_failure") this.#excuse((other) => !other.isAccepted);
    }
    for (const id of from) this.#owed.delete(id);
    return faults;
  }

  stepStarted(_event, { id, stage }, steps) {
    const passed = steps.filter((step) => step.stage < stage && this.#owed.has(step.id)).map((step) => step.id);
    return [...passed.map((each) => this.#dropped(each)), ...this.stepsReset({ steps: [id] })];
  }

  stepsReset({ steps }) {
    const dropped = steps.filter((id) => this.#owed.has(id) && !this.#owed.get(id).isExcused);
    const faults = dropped.map((id) => this.#dropped(id));
    for (const id of steps) this.#owed.delete(id);
    return faults;
  }

  runEnded({ status }, _plan, steps) {
    // Without any of these, nothing can keep the run's first `on_failure` from going back.
    const isOpen = !steps.some(({ maxVisits, protect, readOnly, task }) => maxVisits || protect || readOnly || task);
    const isFirst = ![...this.#laps.keys()].some((lap) => lap.startsWith("the on_failure"));
    const mustBeTaken = ({ router }) => status === "completed" || (router === "on_failure" && isOpen && isFirst);
    return [...this.#owed].flatMap(([id, owed]) => (mustBeTaken(owed) ? this.#dropped(id) : []));
  }

  #countLap(way, target) {
    const limited = target.find(({ maxVisits }) => maxVisits);
    const lap = limited ? `${way} to ${limited.id}` : way;
    const count = (this.#laps.get(lap) ?? 0) + 1;
    this.#laps.set(lap, count);
    return count > (limited?.maxVisits ?? MOST_LAPS) ? [fault("laps", `${lap} sent the run back ${count} times`)] : [];
  }

  #excuse(matches) {
    for (const [id, owed] of this.#owed) if (matches(owed)) this.#owed.set(id, { ...owed, isExcused: true });
  }

  #dropped(id) {
    const { router, name } = this.#owed.get(id);
    return fault("route", `the ${router} of ${id} to ${name} was never taken`);
  }
}
