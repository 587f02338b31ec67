import { sizeOf } from "../base/json.ts";
import { merged } from "../base/merged.ts";
import { needsPreparing } from "./carrying.ts";
import { lastNumberOf, withoutFile } from "./code.ts";
import type { NotificationFact, RunEvent } from "./events.ts";
import { agentOf, evolveAgents, evolveNotifications } from "./evolve-agents.ts";
import { evolveCode, followRun, newCode, noteBoundary } from "./evolve-code.ts";
import { splice } from "./evolve-loops.ts";
import { evolveLanding, reopened } from "./landing-claims.ts";
import { layoutOf, type PlanStep } from "./plan.ts";
import {
  type Address,
  activeSteps,
  type Comment,
  findStep,
  findWork,
  firstFeedbackOf,
  type Instant,
  type Item,
  isActive,
  type Loop,
  type Origin,
  type Run,
  type Step,
  type StepStatus,
  type Work,
} from "./run.ts";
import { awaitsAcceptance, testsSeenBy } from "./tests.ts";

/** The run before anything has happened to it. */
export function newRun(origin: Origin, at: Instant): Run {
  return {
    ...origin,
    revision: 0,
    changeCount: 0,
    phase: "queued",
    stage: 0,
    steps: origin.plan.steps.map(newStep),
    done: 0,
    createdAt: at,
    updatedAt: at,
    outputSize: 0,
    hasPaused: false,
    orphans: [],
    code: origin.repository && newCode(origin),
    laps: {},
    comments: [],
    budget: origin.plan.budget,
    batchBudget: origin.unattended?.batch?.budget,
    isUnprepared: needsPreparing(origin),
    tickets: 0,
    claims: 0,
    refusals: 0,
  };
}

export function evolve(run: Run, events: readonly RunEvent[]): Run {
  const evolution = new Evolution(run);
  for (const event of events) evolution.apply(event);
  return evolution.run;
}

/** Folds events into a copy of a run. Each list is copied once, not once per event, so a replay takes linear time. */
export class Evolution {
  readonly run: Run;
  readonly #copied = new Set<Loop>();

  constructor(run: Run) {
    this.run = { ...run, steps: run.steps.slice(), code: run.code && { ...run.code, links: run.code.links.slice() } };
  }

  apply(event: RunEvent): void {
    if (event.type === "commandRefused") {
      this.run.refusals += 1;
      return;
    }
    if (event.type === "noticeClaimed" || event.type === "noticeEnded") {
      evolveNotifications(this.run, event);
      return;
    }
    this.run.changeCount += 1;
    this.run.updatedAt = event.at;
    if ("output" in event) this.run.outputSize += sizeOf(event.output);
    if ("inputs" in event && event.type !== "runCreated") this.run.outputSize += sizeOf(event.inputs);
    if ("note" in event) this.run.outputSize += sizeOf(event.note);
    if (this.run.code) followRun(this.run, this.run.code, event);
    this.#change(event);
  }

  #change(event: Exclude<RunEvent, { type: "commandRefused" } | NotificationFact>): void {
    const { run } = this;
    const { at } = event;
    switch (event.type) {
      case "runCreated":
      case "stepRejected":
        return; // They explain the events around them.
      case "runRewound":
        for (const step of event.accepts ?? []) this.#patch({ step }, { seals: undefined });
        run.resumedAt = at;
        run.landing &&= reopened(run.landing);
        return;
      case "landingClaimed":
      case "landingEnded":
        run.landing = evolveLanding(run.landing, event);
        return;
      case "runStarted":
        run.phase = "running";
        run.startedAt ??= at;
        run.resumedAt = at;
        run.ending = undefined;
        return;
      case "runMoved":
        run.cwd = event.cwd;
        run.repository = event.repository;
        return;
      case "suiteChanged": {
        const [{ suite }, { unattended }] = [event, run];
        run.plan = { ...run.plan, suite };
        for (const { address, seals } of activeSteps(run))
          this.#patch(address, { seals: seals && event.file ? withoutFile(seals, event.file) : seals });
        if (unattended?.worktree)
          run.unattended = { ...unattended, worktree: { ...unattended.worktree, copy: suite.copy } };
        return;
      }
      case "checkpointTaken":
      case "checkpointMissed":
      case "filesChanged":
      case "reviewPrepared":
      case "restoreBegan":
      case "filesRestored":
        if (run.code) evolveCode(run, run.code, event, (step, fields) => this.#patch({ step }, fields));
        return;
      case "agentStarted":
      case "agentRan":
      case "childAgentRan":
      case "agentCorrected":
      case "holdLifted":
      case "budgetSet":
      case "carrierChanged":
      case "runTakenOver":
      case "folderPrepared":
      case "wrapUpBegan":
        evolveAgents(run, event, (address, fields) => this.#patch(address, fields));
        return;
      case "runEnded": {
        const { status, reason, by, outputs, fatal, declined, step } = event;
        run.phase = status;
        // The carrier drops an ended run, so a reopened one needs a new carrier.
        run.carrier &&= undefined;
        run.ending = { at, reason, by, outputs, fatal, declined, step };
        return;
      }
      case "jumpTaken":
        for (const step of event.from) this.#patch({ step }, { heldJump: undefined });
        for (const lap of event.laps ?? []) run.laps = { ...run.laps, [lap]: (run.laps[lap] ?? 0) + 1 };
        run.comments = run.comments.map((each) =>
          event.from.includes(each.step) ? { ...each, sentTo: event.to } : each,
        );
        return;
      case "stepsInserted":
        splice(run, this.#step(event.step), event.steps.map(newStep));
        this.#patch(event, { inserted: { list: event.list, steps: event.steps.length } });
        // Measured as JSON, so that a replay gives the same size: keys without a value are not stored.
        run.outputSize += JSON.stringify(event.steps).length;
        return;
      case "stepsRemoved":
        splice(run, this.#step(event.step), []);
        this.#patch(event, { inserted: undefined });
        run.comments = run.comments.filter(({ step }) => findStep(run, step));
        return;
      case "stepStarted":
        this.#start(event);
        return;
      case "stepNoted":
        this.#patch(event, { note: event.note });
        return;
      case "stepSucceeded": {
        const { output, inputs, client, heldJump, verified } = event;
        const state = event.awaitsApproval ? waiting(at) : accepted(event);
        this.#patch(event, { ...state, output, inputs, client, heldJump, verified });
        return;
      }
      case "stepFailed": {
        const { output, inputs, reason, advice, crashed } = event;
        this.#patch(event, { ...ended("failed", at), output, inputs, reason, advice, crashed });
        return;
      }
      case "stepApproved": {
        const { by, comment, checkpoint } = event;
        const step = this.#step(event.step);
        const { verdict: given, asked } = step;
        if (!asked && awaitsAcceptance(step)) this.#patch(event, { acceptedTests: testsSeenBy(step) });
        // To let a held commit go on is no verdict on the step.
        const verdict = asked ? given : ({ kind: "approved", by, comment } as const);
        const approved = { by, tree: checkpoint?.tree, extras: checkpoint?.extras };
        this.#patch(event, { ...accepted(event), verdict, approved, reason: undefined, asked: undefined });
        this.#forgetRejection(event.step);
        this.#keepComment(event, "approved");
        return;
      }
      case "commitHeld": {
        const { reason, atStake, branch } = event;
        this.#patch(event, { ...waiting(at), reason, asked: { atStake, branch }, reported: undefined });
        return;
      }
      case "stepCommitted":
        if (event.commit) run.hasCommitted = true;
        this.#patch(event, { ...ended("completed", at), commit: event.commit ?? this.#step(event.step).commit });
        this.#forgetRejection(event.step);
        return;
      case "stepWaived": {
        const verdict = { kind: "waived", by: event.by, comment: event.comment } as const;
        run.resumedAt = at;
        this.#patch(event, { ...ended("completed", at), verdict, verified: false, heldJump: undefined });
        this.#forgetRejection(event.step);
        this.#keepComment(event, "waived");
        return;
      }
      case "stepsSkipped":
        for (const step of event.steps) {
          this.#patch({ step }, { ...ended("skipped", at), reason: event.reason });
          run.stage = this.#step(step).plan.stage;
        }
        return;
      case "stepsReset":
        for (const id of event.steps) {
          const { address, plan, visits, inserted, rejectedWith } = this.#step(id);
          this.#keepComment({ step: id, comment: rejectedWith }, "rejected");
          this.#put(merged(pending(address, plan), { visits, inserted }));
        }
        return;
      case "stepsCancelled":
        for (const step of event.steps) this.#patch({ step }, ended("cancelled", at));
        return;
      case "filesProtected": {
        const { protect, readOnly, covers } = event;
        this.#patch(event, { seals: { protect, readOnly, covers, number: lastNumberOf(run.code) } });
        return;
      }
      case "checksRan":
        if (event.evidence.length > 0) this.#patch(event, { evidence: event.evidence });
        for (const step of new Set(event.evidence.map((check) => check.step)))
          this.#patch({ step }, { lastChecks: event.evidence.filter((check) => check.step === step) });
        for (const [step, watched] of Object.entries(event.watched ?? {})) this.#patch({ step }, { watched });
        for (const { address, seals } of event.added ? activeSteps(run) : [])
          this.#patch(address, { seals: seals && { ...seals, byChecks: { ...seals.byChecks, ...event.added } } });
        return;
      case "workClaimed":
        run.claims = event.claim.number;
        this.#patch(event, { claim: event.claim, retry: undefined, obstacle: undefined, wasClaimed: true });
        return;
      case "workHeld": {
        const { obstacle, retry } = event;
        const delays = (findWork(run, event)?.delays ?? 0) + 1;
        this.#patch(event, { ...(retry ? { retry, delays, claim: undefined } : waiting(at)), obstacle });
        // A client spends minutes on its own retries, which over a long outage would add up to a time-out.
        if (obstacle.cause !== "budget") this.#patch(event, { agentMs: undefined });
        return;
      }
      case "claimReleased": {
        const takeovers = (findWork(run, event)?.takeovers ?? 0) + Number(event.takenOver === true);
        this.#patch(event, { claim: undefined, wasReleased: true, takeovers });
        return;
      }
      case "workCutShort": {
        const work = findWork(run, event);
        if (work?.status === "cancelled" && work.ticket === event.ticket) this.#patch(event, { output: event.output });
        return;
      }
      case "loopExpanded": {
        const { plan } = this.#step(event.step);
        const items = event.items.map((entry, item) => merged(pending({ step: plan.id, item }, plan), entry));
        this.#patch(event, { loop: { items, active: [], started: 0 }, claim: undefined });
        return;
      }
      case "itemsSkipped":
        for (const item of event.items) {
          this.#patch({ step: event.step, item }, { ...ended("skipped", at), reason: event.reason });
        }
        return;
      case "childStarted":
        this.#patch(event, { child: event.child });
        return;
      case "childrenOrphaned":
        run.orphans = [...run.orphans, ...event.orphans];
        return;
      case "orphansCancelled":
        run.orphans = run.orphans.filter(({ child }) => !event.children.includes(child));
        return;
      case "questionAsked":
        run.hasPaused = true;
        run.tickets = event.ticket;
        this.#patch(event, { ...waiting(at), question: event.question, ticket: event.ticket });
        return;
      case "questionAnswered": {
        const { text: question, childTicket } = findWork(run, event)?.question ?? {};
        const answer = { text: event.answer, by: event.by, question, childTicket };
        run.resumedAt = at;
        this.#patch(event, { status: "running", question: undefined, answer });
        return;
      }
      default:
        event satisfies never;
    }
  }

  #start(event: RunEvent & { type: "stepStarted" }): void {
    const { step: id, item, ticket, attempt, cause, feedback, advice, retry, at } = event;
    const before = this.#step(id);
    const { address, plan, status, visits, seals, start, output, lastOutput, startedAt } = before;
    this.run.tickets = ticket;
    this.run.stage = plan.stage;
    this.run.isWrappingUp &&= false;
    const started = { status: "running", ticket, attempt, retry, startedAt: at } as const;
    if (item !== undefined) {
      this.#changeItem(id, item, (old) =>
        merged(pending(old.address, plan), { ...started, key: old.key, value: old.value }),
      );
      return;
    }
    // The comment on a waiver was about work that is now done again.
    this.#dropComments(id, ["waived"]);
    if (attempt === 1 && cause !== "rejection")
      this.#keepComment({ step: id, comment: before.rejectedWith }, "rejected");
    const visit =
      attempt === 1 ? { visits: visits + 1 } : { visits, startedAt, firstFeedback: firstFeedbackOf(before) };
    const kept = {
      // Work that was accepted is the new starting point. Unfinished work is not, or a restart would get round a gate.
      ...(status !== "completed" && { seals, start }),
      lastOutput: output === undefined ? lastOutput : output,
      rejectedWith: cause === "rejection" ? feedback : attempt > 1 ? before.rejectedWith : undefined,
      conversation: cause === "retry" || cause === "rejection" ? before.conversation : undefined,
    };
    const worker = { agent: agentOf(this.run, plan), duty: this.run.isUnprepared ? ("setUp" as const) : undefined };
    this.#put({ address, plan, ...started, ...visit, ...kept, ...worker, cause, feedback, advice }, true);
  }

  #keepComment({ step, comment: text }: { step: string; comment?: string }, kind: Comment["kind"]): void {
    if (!text?.trim()) return;
    this.#dropComments(step, kind === "rejected" ? ["rejected"] : ["approved", "waived"]);
    this.run.comments = [...this.run.comments, { step, kind, text }];
  }

  #dropComments(id: string, kinds: Comment["kind"][]): void {
    this.run.comments = this.run.comments.filter(({ step, kind }) => step !== id || !kinds.includes(kind));
  }

  #forgetRejection(step: string): void {
    this.#patch({ step }, { rejectedWith: undefined });
    this.#dropComments(step, ["rejected"]);
  }

  #patch({ step, item }: Address, fields: Partial<Step>): void {
    if (item === undefined) this.#put(merged(this.#step(step), fields));
    else this.#changeItem(step, item, (old) => merged(old, fields));
  }

  #changeItem(id: string, index: number, change: (old: Item) => Item): void {
    const step = this.#step(id);
    let { loop } = step;
    const old = loop?.items[index];
    if (!loop || !old) throw new Error(`an event names item ${index} of "${id}", which has no such item`);
    if (!this.#copied.has(loop)) {
      loop = { ...loop, items: loop.items.slice() };
      this.#copied.add(loop);
      this.#put({ ...step, loop });
    }
    const item = change(old);
    loop.items[index] = item;
    loop.started = Math.max(loop.started, index + 1);
    if (isActive(item) === isActive(old)) return;
    loop.active = isActive(item) ? [...loop.active, index] : loop.active.filter((other) => other !== index);
  }

  #step(id: string): Step {
    const step = findStep(this.run, id);
    if (!step) throw new Error(`an event names "${id}", which is not in the plan`);
    return step;
  }

  #put(step: Step, isNewAttempt = false): void {
    const { run } = this;
    const position = layoutOf(run.plan).positions.get(step.plan.id) ?? -1;
    const isDone = (status?: StepStatus): boolean =>
      status === "completed" || status === "skipped" || (status === "failed" && run.plan.kind === "blocks");
    run.done += Number(isDone(step.status)) - Number(isDone(run.steps[position]?.status));
    if (run.code) noteBoundary(run.code, run.steps[position] ?? step, step, isNewAttempt);
    run.steps[position] = step;
  }
}

function waiting(at: Instant): Partial<Work> {
  return { status: "waiting", waitingSince: at, claim: undefined, duty: undefined, obstacle: undefined };
}

/** The state of work that has passed its gates. */
function accepted({ awaitsCommit, at }: { awaitsCommit?: boolean; at: Instant }): Partial<Work> {
  return awaitsCommit
    ? { status: "running", duty: "commit", claim: undefined, retry: undefined }
    : ended("completed", at);
}

function newStep(plan: PlanStep): Step {
  return merged(pending({ step: plan.id }, plan), { visits: 0 });
}

function pending(address: Address, plan: PlanStep): Work {
  return { address, plan, status: "pending", attempt: 0, ticket: 0 };
}

function ended(status: Work["status"], at: Instant): Partial<Work> {
  const over = { claim: undefined, retry: undefined, question: undefined, duty: undefined, obstacle: undefined };
  return { status, endedAt: at, ...over };
}
