// The part of `evolve` that keeps the chain of a run's code.

import { type Author, type Checkpoint, hasSameFiles } from "../proof/chain.ts";
import { type Code, checkpointOf, type LiftedSeals, lastNumberOf, type NewLink, type Trail } from "./code.ts";
import type { CodeFact, RunEvent } from "./events.ts";
import { currentLoop } from "./loops.ts";
import { guardsFiles } from "./plan.ts";
import { activeSteps, awaitsApproval, findStep, idsOf, isActive, type Origin, type Run, type Step } from "./run.ts";
import { testsSeenBy } from "./tests.ts";

type Patch = (step: string, fields: Partial<Step>) => void;

export function newCode({ unattended }: Origin): Code {
  const author: Author = { kind: unattended?.worktree ? "setUp" : "nobody" };
  return { links: [], author, isBehind: false, unlisted: [], editors: [], testings: [], waivers: [], lifted: [] };
}

/** `code` is the run's own, and a copy that may be changed. */
export function evolveCode(run: Run, code: Code, event: CodeFact, patch: Patch): void {
  switch (event.type) {
    case "checkpointTaken": {
      const {
        number,
        earlier = [],
        checkpoint,
        author,
        final = code.final,
        unstored = code.unstored,
        byChecks,
      } = event;
      noteUnseenEdits(run, code, checkpoint);
      for (const link of [...earlier, { to: checkpoint, author }]) append(code, number, link);
      Object.assign(code, { final, unstored, byChecks, author: authorIn(run), missed: undefined, unlisted: [] });
      code.start = event.start ?? code.start ?? checkpoint.tree;
      catchUp(run, code, number, patch);
      return;
    }
    case "checkpointMissed":
      noteMiss(run, code, event.reason, patch);
      return;
    case "filesChanged": {
      const { step, ticket, from, to, files, more, sinceStart = { from, to, files, more } } = event;
      const [number, now] = [lastNumberOf(code), findStep(run, step)];
      if (now?.ticket === ticket) patch(step, { changes: { ...sinceStart, number } });
      // A retry or a rejection keeps the earlier `start`, and may still take the edits back.
      const isVisitOver = now?.status === "completed" || (now?.start ?? number) === number;
      if (isVisitOver && sinceStart.files.length > 0) code.editors = [...code.editors, step];
      return;
    }
    case "reviewPrepared":
      patch(event.step, { reported: lastNumberOf(code) });
      return;
    case "restoreBegan":
      code.isBehind = true;
      return;
    case "filesRestored":
      Object.assign(code, { isBehind: true, author: { kind: "restore", target: event.target } });
      // The person has undone the later files, so the tests shown in them no longer count.
      code.testings = code.testings.map((each) => (each.number < event.target ? each : { ...each, shown: [] }));
      for (const step of event.accepts ?? []) patch(step, { seals: undefined });
  }
}

/** What the other events mean for the chain. It is called before they take effect. */
export function followRun(run: Run, code: Code, event: RunEvent): void {
  const noteDecision = (author: Author, adopts?: string[]): void => {
    const last = code.links.at(-1);
    if (last) append(code, last.number, { to: last.to, author, adopts });
  };
  const number = lastNumberOf(code);
  if (event.type === "runRewound" && run.phase === "completed" && code.final) {
    const ended = { ...run, steps: run.steps.slice(), code: { ...code, links: code.links.slice() } };
    run.completions = [...(run.completions ?? []), { ...ended, completions: undefined }];
  }
  const lifted = sealsLiftedBy(run, event, number);
  if (lifted.length > 0) code.lifted = [...code.lifted, ...lifted];
  if (event.type === "runStarted") code.final = undefined;
  else if (event.type === "stepSucceeded") {
    const seen = testsSeenBy(findStep(run, event.step) as Step);
    if (seen) code.testings = [...code.testings, { ...seen, step: event.step, number }];
  } else if (event.type === "stepWaived") {
    code.waivers = [...code.waivers, { step: event.step, by: event.by.name, comment: event.comment }];
  } else if (event.type === "runMoved") Object.assign(code, { isBehind: true, author: { kind: "arrival" } });
  else if (needsCheckpoint(run, event)) code.isBehind = true;
  else if (event.type === "runRewound" && event.by.kind === "person") {
    const { to: step, by, reason: comment, acceptsEdits } = event;
    noteDecision({ kind: "rewind", acceptsEdits }, event.maybeUsers);
    if (!acceptsEdits) return;
    if (code.missed || code.blindSpot || run.steps.some(({ seals }) => guardsFiles(seals)))
      code.acceptedEdits = [...(code.acceptedEdits ?? []), { step, by: by.name, comment }];
    Object.assign(code, { missed: undefined, blindSpot: undefined });
  } else if (event.type === "stepApproved") {
    const { plan, asked: { atStake, branch } = {} } = findStep(run, event.step) as Step;
    // If the person changed the files first, perhaps to keep one out, they are asked again about what is still at
    // stake.
    const isAsAsked = !event.checkpoint || hasSameFiles(event.checkpoint, checkpointOf(code));
    const { stage, readOnly: isPlan } = plan;
    noteDecision(
      { kind: "approval", stage, isPlan, approved: event.checkpoint, branch },
      atStake && (isAsAsked ? atStake : []),
    );
  }
}

/** The next link then spans two attempts. That is harmless, unless a gate needed the files as they were between them. */
function noteMiss(run: Run, code: Code, reason: string, patch: Patch): void {
  code.missed = reason;
  if (code.links.length === 0 || activeSteps(run).some(needsPresentFiles)) code.blindSpot = reason;
  if (code.author.kind !== authorIn(run).kind) code.author = { kind: "arrival" };
  code.unlisted = code.unlisted.map((attempt) => ({ ...attempt, from: null }));
  // Going back before a loop takes its items' steps out of the run.
  for (const { plan, changes } of code.unlisted.flatMap(({ step }) => findStep(run, step) ?? [])) {
    // An earlier attempt's list would pass for the whole step's.
    if (changes?.files.length) code.editors = [...code.editors, plan.id];
    patch(plan.id, { changes: undefined });
  }
  catchUp(run, code, null, patch);
}

/** Its seals or its red test are to compare with the files as they are now, or a person is to be shown them. */
function needsPresentFiles(step: Step): boolean {
  const { plan, seals, start, reported } = step;
  if (awaitsApproval(step)) return !reported;
  return (guardsFiles(plan) && !seals) || (plan.tests === "red" && !start);
}

/** Any attempt that began or ended at a missed checkpoint may have made the changes in the link that ends in `to`. */
function noteUnseenEdits(run: Run, code: Code, to: Checkpoint): void {
  const last = checkpointOf(code);
  if (hasSameFiles(to, last) && to.head === last?.head) return;
  // It may hold edits from a time when no step was active, and those are judged only by a link of their own.
  if (code.missed && code.author.kind === "arrival") code.blindSpot = code.missed;
  const ended = code.unlisted.flatMap(({ step, from }) => (from === null && findStep(run, step)) || []);
  const open = activeSteps(run).filter(({ attemptStart }) => attemptStart === null);
  const writers = [...ended, ...open].filter(({ plan }) => !plan.readOnly);
  if (writers.length > 0) code.editors = [...code.editors, ...idsOf(writers)];
}

function sealsLiftedBy(run: Run, event: RunEvent, number: number): LiftedSeals[] {
  return stepsUnsealedBy(run, event).flatMap((step) => {
    const { seals, status } = findStep(run, step) ?? {};
    // What changed under `read_only` goes through the later checks, and its commit asks a person. A waiver skips both.
    const held = event.type === "stepWaived" ? seals : seals?.protect && { ...seals, readOnly: undefined };
    return held ? { step, seals: held, number, hadCompleted: status === "completed" } : [];
  });
}

function stepsUnsealedBy(run: Run, event: RunEvent): string[] {
  switch (event.type) {
    case "stepWaived":
      return [event.step];
    case "stepStarted":
      return findStep(run, event.step)?.status === "completed" ? [event.step] : [];
    case "stepsReset":
      return event.steps;
    case "runRewound":
    case "filesRestored":
      return event.accepts ?? [];
    default:
      return [];
  }
}

/** Some events call for a checkpoint although no attempt starts or ends. */
function needsCheckpoint({ phase, unattended }: Run, event: RunEvent): boolean {
  if (event.type === "checksRan") return event.changedFiles === true;
  // The clone may be deleted while the step waits, and its agent then goes on as if its edits were still there.
  const beginsToWait =
    event.type === "questionAsked" || (event.type === "workHeld" && event.obstacle.cause !== "cannot_start");
  // A failed run that is given up may have a branch to withdraw.
  const isGivenUp = event.type === "runEnded" && phase === "failed";
  return unattended?.worktree !== undefined && (beginsToWait || isGivenUp);
}

/** The run with the trail's links added. A trail is dropped if a checkpoint was recorded after it began. */
export function withTrail(run: Run, trail: Trail | undefined): Run {
  if (!run.code || trail?.after !== lastNumberOf(run.code)) return run;
  const code = { ...run.code, links: run.code.links.slice() };
  for (const link of trail.links) append(code, trail.after + 1, link);
  return { ...run, code };
}

/** A checkpoint falls due whenever an attempt starts, ends, or begins or stops waiting for a person. */
export function noteBoundary(code: Code, before: Step, after: Step, isNewAttempt: boolean): void {
  const phaseOf = (step: Step): string => (awaitsApproval(step) ? "held" : isActive(step) ? "open" : "closed");
  if (!isNewAttempt && phaseOf(before) === phaseOf(after)) return;
  code.isBehind = true;
  if (!isActive(before)) return;
  const { ticket, attemptStart: from, plan } = before;
  code.unlisted = [...code.unlisted.filter((attempt) => attempt.ticket !== ticket), { step: plan.id, ticket, from }];
}

function append({ links }: Code, number: number, link: NewLink): void {
  links.push({ number, from: links.at(-1)?.to, ...link });
}

/** Whatever changes while a step is active counts as that step's, whoever did it. */
function authorIn(run: Run): Author {
  return activeSteps(run).length > 0
    ? { kind: "step" }
    : { kind: "nobody", isForRun: run.unattended?.worktree && true };
}

/** The steps that have started since the last checkpoint begin at this one. So does a loop, with its first item. */
function catchUp(run: Run, code: Code, number: number | null, patch: Patch): void {
  code.isBehind = false;
  for (const { plan, attemptStart = number, start = number } of [currentLoop(run) ?? [], activeSteps(run)].flat())
    patch(plan.id, { attemptStart, start });
}
