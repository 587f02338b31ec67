// The model of a loop over a list. The plans of these tests keep a step's list under `list` in its output.
import { ServerModel } from "./server-model.js";

const isOfOtherItem = ({ plan: { ofItem: one } }, { plan: { ofItem: other } }) =>
  one && one.loop === other?.loop && one.number !== other.number;

export class LoopModel extends ServerModel {
  reportStep(report) {
    const step = this.find(report.step);
    this.output = report.output;
    const mismatch = report.mismatch || (step && !this.fits(step));
    return super.reportStep({ ...report, mismatch, next: this.inFull(report.next) });
  }

  /** The server cannot be asked for another output, so one that does not fit costs it an attempt. */
  settle(command) {
    const { address, outcome } = command;
    this.output = outcome.output;
    const misfits = outcome.kind === "succeeded" && !this.fits(this.find(address.step));
    return super.settle(misfits ? { ...command, outcome: { kind: "failed" } } : command);
  }

  rewind(command) {
    return super.rewind({ ...command, to: this.inFull(command.to) });
  }

  fits(step) {
    return !this.isSource(step) || Array.isArray(this.output?.list);
  }

  isSource(step) {
    return this.steps.some(({ plan }) => plan.forEach?.list.from === "step" && plan.forEach.list.name === step.plan.id);
  }

  /** Inside a loop, a plain name means this item's step. */
  inFull(name) {
    const item = this.steps.findLast(({ status }) => status !== "pending").plan.ofItem;
    const own = item && `${item.loop}[${item.number}].${name}`;
    return own && this.named(own).length > 0 ? own : name;
  }

  mustBeDone(step) {
    return super.mustBeDone(step) || this.isSource(step);
  }

  mayJump(from, name, target) {
    const [item, { ofItem, stage }] = [from.plan.ofItem, target[0].plan];
    const staysInItem = !item || (item.loop === ofItem?.loop && item.number === ofItem.number);
    return (staysInItem || stage <= from.plan.stage + 1) && super.mayJump(from, name, target);
  }

  /** The steps of a loop that restarts are dropped, and their visits with them. */
  isSpent(step, repeated) {
    return super.isSpent(step) && !repeated.some(({ plan }) => plan.id === step.plan.ofItem?.loop);
  }

  /** What a loop declares, it declares for every item alike. */
  leadingTo(step, isDeclared) {
    return super.leadingTo(step).filter((other) => !isDeclared || !isOfOtherItem(other, step));
  }

  succeed(step) {
    step.list = this.output?.list;
    super.succeed(step);
  }

  giveUp(step) {
    if (step.status === "failed" && this.output) step.list ??= this.output.list;
    super.giveUp(step);
  }

  reset(step) {
    super.reset(step);
    if (step.plan.forEach) this.giveItems(step, []);
  }

  start(step) {
    super.start(step);
    if (!step.plan.forEach) return;
    const { from, name } = step.plan.forEach.list;
    const list = from === "input" ? this.state.inputs[name] : this.find(name).list;
    step.status = list ? "completed" : "failed";
    if (!list) return this.end("failed");
    this.giveItems(step, list);
    this.leave(step.plan.stage);
  }

  giveItems(loop, list) {
    const { id, stage: here, forEach } = loop.plan;
    const stages = forEach.steps.at(-1).stage + 1;
    const items = list.flatMap((_, at) =>
      forEach.steps.map((written) => {
        const plan = { ...planOfItem(written, loop.plan, at + 1), stage: here + 1 + at * stages + written.stage };
        return { name: plan.id, plan, status: "pending", visits: 0 };
      }),
    );
    const later = this.steps.filter(({ plan }) => plan.stage > here && plan.ofItem?.loop !== id);
    const shift = here + 1 + list.length * stages - later[0]?.plan.stage;
    for (const step of later) step.plan = { ...step.plan, stage: step.plan.stage + shift };
    this.steps.splice(this.steps.indexOf(loop) + 1, Infinity, ...items, ...later);
  }
}

function planOfItem({ id, group, next, route, onFailure, ...rest }, loop, number) {
  const isOwn = (name) => name && loop.forEach.steps.some((step) => step.id === name || step.group === name);
  const full = (name) => (isOwn(name) ? `${loop.id}[${number}].${name}` : name);
  const to = Object.fromEntries(Object.entries(route?.to ?? {}).map(([verdict, name]) => [verdict, full(name)]));
  return {
    ...rest,
    ...{ id: full(id), group: full(group), next: next?.map(full), onFailure: full(onFailure) },
    route: route && { ...route, to },
    ofItem: { loop: loop.id, number, plainId: id },
  };
}
