// The model of `route` and `on_failure`, which completes it. The plans of these tests route by `verdict`.
import { LoopModel } from "./loop-model.js";
import { isActive } from "./model.js";

/** Changes `state` as the command must, or gives the code with which it must be refused. */
export function predict(state, command) {
  return new RouteModel(state)[command.type](command);
}

const holdsRoute = ({ plan, jump, status }) => Boolean(plan.route && jump) && status !== "failed";
const acts = ({ task }) => task && task.type !== "Prompt";

class RouteModel extends LoopModel {
  fits(step) {
    const { route } = step.plan;
    return super.fits(step) && (!route || [...route.pass, ...Object.keys(route.to)].includes(this.output?.verdict));
  }

  /** The verdict chooses, and `next_step_id` may only say the same. */
  chooseWay(step, next) {
    if (!step.plan.route) return super.chooseWay(step, next);
    const routed = step.plan.route.to[this.output.verdict];
    const isOnwards = (other) => other.plan.stage === step.plan.stage + 1 || (other !== step && isActive(other));
    const agrees = (named) => (routed ? named[0] === this.named(routed)[0] : named.every(isOnwards));
    if (next !== undefined && !agrees(this.named(next))) return false;
    step.jump = routed;
    return true;
  }

  succeed(step) {
    if (step.plan.route) step.jump = step.plan.route.to[this.output.verdict];
    if (holdsRoute(step) && !this.mayFollow(step, "route", step.jump)) this.fail(step, false);
    else super.succeed(step);
  }

  /** No agent makes a step take back its verdict. */
  mayRewind(target) {
    return super.mayRewind(target) && !this.touchedBy(target).some(holdsRoute);
  }

  mayJump(from, name, target) {
    const drops = (step) => step.plan.stage === from.plan.stage && !isActive(step) && holdsRoute(step);
    return super.mayJump(from, name, target) && !target.some(drops);
  }

  /** Within its stage, a route can lead only to its own step. */
  jumpBeside(from, steps) {
    if (from.plan.route) this.count(from, "route", from.plan.id);
    if (!steps.some(holdsRoute)) super.jumpBeside(from, steps);
  }

  leave(here) {
    const routing = this.steps.filter(holdsRoute);
    if (routing.length === 0) return super.leave(here);
    const stopped = routing.find((step) => !this.mayFollow(step, "route", step.jump));
    if (stopped) return this.fail(stopped, false);
    const asking = this.steps.filter((step) => step.jump && !step.plan.route);
    const backwards = this.targetsOf(asking, here).filter(({ plan }) => plan.stage < here);
    this.go(here, [...this.follow(routing), ...backwards]);
  }

  /** It goes back at once, with those routes of its group that have been accepted. */
  giveUp(step) {
    const { onFailure, stage } = step.plan;
    if (!onFailure || !this.mayFollow(step, "on_failure", onFailure)) return super.giveUp(step);
    const routing = this.steps.filter(
      (other) => other.status === "completed" && holdsRoute(other) && this.mayFollow(other, "route", other.jump),
    );
    this.count(step, "on_failure", onFailure);
    this.go(stage, [...this.named(onFailure), ...this.follow(routing)]);
  }

  follow(routing) {
    for (const step of routing) this.count(step, "route", step.jump);
    return routing.flatMap(({ jump }) => this.named(jump));
  }

  mayFollow(from, router, name) {
    const target = this.named(name);
    if (target[0].plan.stage > from.plan.stage) return true;
    const hasLapLeft = this.lapsOf(from, router, name).every(([lap, most]) => (this.state.laps[lap] ?? 0) < most);
    const touched = this.touchedBy(target);
    const starting = touched.filter(({ plan }) => plan.stage === target[0].plan.stage);
    return hasLapLeft && this.mayRepeat(touched, true) && !starting.some((step) => this.actsUnapproved(step));
  }

  /** It is the server's, and only more of the server's work lies between it and an approval that was skipped. */
  actsUnapproved(step) {
    const first = step.plan.forEach?.steps.filter(({ stage }) => stage === 0) ?? [step.plan];
    if (step.status !== "skipped" || !first.some(acts)) return false;
    const before = this.leadingTo(step);
    const approval = before.findLast(({ plan, status }) => plan.approval && status === "skipped");
    const between = before.filter(({ plan }) => plan.stage > approval?.plan.stage);
    return approval && between.every(({ plan }) => (plan.task || plan.forEach) && !plan.approval);
  }

  count(from, router, name) {
    for (const [lap] of this.lapsOf(from, router, name)) this.state.laps[lap] = (this.state.laps[lap] ?? 0) + 1;
  }

  /** The counts that a way back adds to, by their stored names, each with its limit. */
  lapsOf({ plan: { id, stage, ofItem } }, router, name) {
    const target = this.named(name).map(({ plan }) => plan);
    if (target[0].stage > stage) return [];
    const limited = target.filter(({ maxVisits }) => maxVisits);
    if (limited.length > 0)
      return limited.filter((plan) => plan.ofItem).map((plan) => [`${router} ${id} to ${plan.id}`, plan.maxVisits]);
    const own = [`${router} ${id}`, 3];
    const leavesLoop = ofItem && ofItem.loop !== target[0].ofItem?.loop;
    return leavesLoop ? [own, [`${router} ${ofItem.loop}[].${ofItem.plainId}`, 3]] : [own];
  }
}
