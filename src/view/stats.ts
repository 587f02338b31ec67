// How each step of a workflow has fared, read from the histories of its runs.
import { sum } from "../engine/amounts.ts";
import type { RunEvent } from "../engine/events.ts";
import { type Instant, passed } from "../engine/run.ts";
import type { Attempt } from "./attempt.ts";
import { WholeAttempts } from "./whole-attempts.ts";

export interface StepStats {
  workflow: string;
  id: string;
  /** The loop that it stands in. */
  loop?: string;
  runs: number;
  passed_first_time: number;
  rejected: number;
  waived: number;
  declined: number;
  most_failed_check: { command: string; failures: number } | null;
  median_work_ms: number | null;
  median_wait_ms: number | null;
  /** What its started agents spent in all. Null while no client has told of money. */
  cost_usd: number | null;
}

interface Tally extends Pick<StepStats, "workflow" | "id" | "loop"> {
  visits: Visit[];
}

/** From a step's start until the run leaves it. Retries and rejections belong to the same visit. */
interface Visit {
  /** Present once the work has ended. */
  workMs?: number;
  /** Present if a wait has ended. */
  waitMs?: number;
  hasPassedFirstTime: boolean;
  isWaived: boolean;
  isDeclined: boolean;
  rejections: number;
  failedChecks: string[];
  usd?: number;
}

/** A visit while its run is being read. Only its figures are kept, since there may be thousands of runs. */
type Begun = Pick<Visit, "failedChecks"> & { attempts: [Attempt, ...Attempt[]] };

export class Statistics {
  readonly #tallies = new Map<string, Tally>();
  readonly #since: Instant;

  /** Visits that began before `since` are left out. */
  constructor(since: Instant = "") {
    this.#since = since;
  }

  /** Steps are listed in the order of the first history that has them. */
  add(history: RunEvent[]): void {
    const [origin] = history;
    if (origin?.type !== "runCreated") return;
    const { name, steps } = origin.plan;
    for (const { id, forEach } of steps) {
      for (const step of forEach?.steps ?? []) this.#list(name, step.id, id);
      if (!forEach) this.#list(name, id);
    }
    for (const [{ step, ofItem, start }, visit] of visitsIn(new WholeAttempts(origin.plan, history))) {
      const tally = this.#tallies.get(keyOf(name, ofItem?.plainId ?? step, ofItem?.loop));
      if (start.at >= this.#since) tally?.visits.push(visit);
    }
  }

  get steps(): StepStats[] {
    return [...this.#tallies.values()].map(statsOf).sort((one, other) => one.workflow.localeCompare(other.workflow));
  }

  #list(workflow: string, id: string, loop?: string): void {
    const key = keyOf(workflow, id, loop);
    if (!this.#tallies.has(key)) this.#tallies.set(key, { workflow, id, loop, visits: [] });
  }
}

function keyOf(workflow: string, id: string, loop?: string): string {
  return JSON.stringify([workflow, loop, id]);
}

/** Each visit, with its first attempt. */
function visitsIn(attempts: WholeAttempts): [Attempt, Visit][] {
  const all: Begun[] = [];
  const latest = new Map<string, Begun>();
  for (const attempt of attempts.all) {
    const { step, start, checks } = attempt;
    if (start.attempt === 1 && start.cause !== "rejection") {
      const begun: Begun = { attempts: [attempt], failedChecks: [] };
      all.push(begun);
      latest.set(step, begun);
    } else latest.get(step)?.attempts.push(attempt);
    // A recheck counts against the earlier step whose check it is.
    for (const check of attempts.events(checks, "checksRan").flatMap(({ evidence }) => evidence))
      if (!passed(check)) latest.get(check.step)?.failedChecks.push(check.command);
  }
  return all.map(({ attempts, failedChecks }) => [attempts[0], { ...figuresOf(attempts), failedChecks }]);
}

/** The run's final commit is recorded on a step that has ended. It counts against that step only if it fails. */
function figuresOf(attempts: Begun["attempts"]): Omit<Visit, "failedChecks"> {
  const { state, wrapUp, hasSentBack, hasDeclined } = attempts.at(-1) ?? attempts[0];
  const verdicts = attempts.flatMap((attempt) => attempt.verdicts.map(({ type }) => type));
  const work: number[] = [];
  const waits: number[] = [];
  for (const { spans, wrapUp } of attempts) {
    for (const { kind, from, to } of spans) {
      if (to !== undefined && kind === "wait") waits.push(to - from);
      else if (to !== undefined && !(wrapUp && from >= Date.parse(wrapUp.at))) work.push(to - from);
    }
  }
  const isAccepted = state === "completed" || (wrapUp !== undefined && state !== "failed");
  const isWaived = verdicts.includes("stepWaived");
  const calls = attempts.flatMap((attempt) => [attempt, ...attempt.items]).flatMap(({ calls }) => calls);
  return {
    workMs: isAccepted || hasDeclined || state === "failed" || state === "waived" ? totalOf(work) : undefined,
    waitMs: waits.length > 0 ? totalOf(waits) : undefined,
    hasPassedFirstTime: isAccepted && attempts.length === 1 && !isWaived && !hasSentBack,
    isWaived,
    isDeclined: hasDeclined,
    rejections: verdicts.filter((type) => type === "stepRejected").length,
    usd: sum(calls.map(({ call }) => ({ usd: call?.usd }))).usd,
  };
}

function totalOf(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}

function statsOf({ visits, ...names }: Tally): StepStats {
  const failures = new Map<string, number>();
  for (const command of visits.flatMap(({ failedChecks }) => failedChecks))
    failures.set(command, (failures.get(command) ?? 0) + 1);
  const [worst] = [...failures].sort((one, other) => other[1] - one[1]);
  const { usd } = sum(visits.map(({ usd }) => ({ usd })));
  return {
    ...names,
    runs: visits.length,
    passed_first_time: visits.filter(({ hasPassedFirstTime }) => hasPassedFirstTime).length,
    rejected: totalOf(visits.map(({ rejections }) => rejections)),
    waived: visits.filter(({ isWaived }) => isWaived).length,
    declined: visits.filter(({ isDeclined }) => isDeclined).length,
    most_failed_check: worst ? { command: worst[0], failures: worst[1] } : null,
    median_work_ms: medianOf(visits.flatMap(({ workMs }) => workMs ?? [])),
    median_wait_ms: medianOf(visits.flatMap(({ waitMs }) => waitMs ?? [])),
    cost_usd: usd === undefined ? null : Number(usd.toFixed(6)),
  };
}

function medianOf(numbers: number[]): number | null {
  const sorted = numbers.toSorted((one, other) => one - other);
  const [low, high] = [sorted[(sorted.length - 1) >> 1], sorted[sorted.length >> 1]];
  return low === undefined || high === undefined ? null : Math.round((low + high) / 2);
}
