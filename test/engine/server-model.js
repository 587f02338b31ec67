// The model of what the server does by itself, from docs/blocks.md and docs/jobs.md.
import { isActive, Model } from "./model.js";

const isServerWork = (work) => Boolean(work.plan.task || work.committing);

/** What must be due, as words. */
export function predictDue({ phase, steps, isLate }) {
  const working = steps.filter(isActive).flatMap((step) => step.items?.filter(isActive) ?? step);
  if (phase !== "running") return [];
  if (working.length === 0) return ["computeOutputs"];
  if (isLate && working.some(({ status }) => status === "running")) return ["timeOut"];
  const isFree = (work) => isServerWork(work) && work.status === "running" && !work.checking && !work.backsOff;
  return working.filter(isFree).map(({ name }) => `claim ${name}`);
}

export class ServerModel extends Model {
  reportStep(report) {
    const step = this.find(report.step);
    if (this.state.kind === "blocks") return "step_not_active";
    if (!step || !isActive(step) || !isServerWork(step)) return super.reportStep(report);
    if (step.asks && report.status === "success") return this.answer(report);
    if (step.status === "waiting" && !step.asks) return "awaiting_approval";
    return step.plan.task ? "step_not_active" : "check_running";
  }

  claimTasks({ tasks }) {
    for (const address of tasks)
      Object.assign(this.at(address), { checking: true, begun: Boolean(this.at(address).plan.task) });
  }

  settle(command) {
    const work = this.at(command.address);
    if (!isServerWork(work)) return super.settle(command);
    const { kind, items } = command.outcome;
    work.checking = false;
    if (kind === "succeeded") this.succeed(work);
    if (kind === "failed") this.fail(work);
    if (kind === "paused") Object.assign(work, { status: "waiting", asks: true });
    if (kind === "skipped") this.finish(work, "skipped");
    if (kind === "interrupted") this.release(work);
    if (kind === "committed") super.accept(Object.assign(work, { committing: false }));
    if (kind === "commitHeld") Object.assign(work, { status: "waiting", committing: false });
    if (kind !== "expanded") return;
    work.items = items.map((_, at) => ({ name: `${work.name}[${at}]`, plan: work.plan, status: "pending" }));
    this.continueLoop(work);
  }

  takeOver({ address }) {
    const work = this.at(address);
    if (!isServerWork(work)) work.jump = undefined;
    this.release(Object.assign(work, { checking: false }));
  }

  answer({ step: id }) {
    if (this.state.phase !== "running") return "run_ended";
    const step = this.find(id);
    const asking = (step.items ?? [step]).find(({ asks }) => asks);
    if (!asking) return "step_not_active";
    Object.assign(asking, { status: "running", asks: false });
    this.state.isLate = false;
  }

  timeOut() {
    this.end("failed");
  }

  rewind(command) {
    const isFree = this.state.kind === "blocks" && !this.state.endedByPerson;
    const code = super.rewind(isFree ? { ...command, by: { kind: "person" } } : command);
    if (code) return code;
    this.state.isLate = false;
    if (this.state.kind === "blocks" && !this.steps.some(isActive)) this.leave(this.named(command.to)[0].plan.stage);
  }

  waive(command) {
    const step = this.find(command.step);
    step.waived = true;
    return super.waive(command);
  }

  refuseVerdict(id) {
    return super.refuseVerdict(id) ?? (this.find(id).asks ? "step_not_active" : undefined);
  }

  /** An approval lets the server act once, unless the workflow declares a lap with the agent's work before the action. */
  mayRepeat(steps, isDeclared) {
    const reusesApproval = (action) => {
      const done = this.leadingTo(action, isDeclared).filter(({ status }) => status === "completed");
      const approvals = done.filter(({ plan }) => plan.approval);
      const latest = approvals.at(-1)?.plan.stage;
      if (isDeclared && done.some(({ plan }) => plan.stage > latest && !plan.task && !plan.forEach)) return false;
      return approvals.some((step) => step.plan.stage === latest && !steps.includes(step));
    };
    const actions = steps.filter(({ plan, begun }) => begun && plan.task.type !== "Prompt");
    return super.mayRepeat(steps) && !actions.some(reusesApproval);
  }

  leadingTo(step) {
    return this.steps.filter(({ plan }) => plan.stage < step.plan.stage);
  }

  start(step) {
    const isUnmet = step.plan.needs?.some((need) => need.required && this.find(need.step).status !== "completed");
    if (isUnmet) step.status = "skipped";
    else
      super.start(
        Object.assign(step, { items: undefined, begun: false, asks: false, backsOff: false, committing: false }),
      );
  }

  succeed(work) {
    if (this.state.kind === "blocks") this.finish(work, "completed");
    else super.succeed(work);
  }

  complete() {
    this.end("completed");
  }

  accept(step) {
    if (step.plan.commit && !step.waived) Object.assign(step, { status: "running", committing: true });
    else super.accept(step);
  }

  fail(work, mayRetry = true) {
    const retries = mayRetry && work.attempt < work.plan.maxAttempts;
    Object.assign(work, { committing: false, backsOff: retries && Boolean(work.plan.task?.retryDelaySeconds) });
    if (!retries) work.attempt = Infinity;
    if (retries || this.state.kind === "steps") super.fail(work);
    else this.finish(work, "failed");
  }

  release(work) {
    const isExpanding = work.plan.task?.loop && this.steps.includes(work);
    if (work.plan.task?.rerun === false && !isExpanding) this.fail(work, false);
  }

  finish(work, status) {
    const step = this.find(work.plan.id);
    work.status = status;
    if (work === step) return this.steps.some(isActive) ? undefined : this.leave(step.plan.stage);
    if (status === "failed" && !step.plan.task.loop.continueOnError) this.abandonItems(step);
    this.continueLoop(step);
  }

  continueLoop(step) {
    const { items, plan } = step;
    const room = (plan.task.loop.sequential ? 1 : plan.task.loop.maxParallel) - items.filter(isActive).length;
    for (const item of items.filter(({ status }) => status === "pending").slice(0, room))
      Object.assign(item, { status: "running", attempt: 1 });
    if (items.some(isActive)) return;
    const status = ["failed", "completed"].find((each) => items.some((item) => item.status === each));
    this.finish(step, status ?? "skipped");
  }

  abandonItems({ items = [] }) {
    for (const item of items) if (isActive(item) || item.status === "pending") item.status = "skipped";
  }

  leave(here) {
    if (this.state.kind === "steps") return super.leave(here);
    const next = this.steps.filter(({ plan }) => plan.stage === here + 1);
    for (const step of next) this.start(step);
    if (next.length > 0 && !next.some(isActive)) this.leave(here + 1);
  }

  at({ step, item }) {
    return item === undefined ? this.find(step) : this.find(step).items[item];
  }
}
