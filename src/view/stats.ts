// How each step of a workflow has fared, read from the histories of its runs.
import { type Amounts, sum } from "../engine/amounts.ts";
import type { RunEvent } from "../engine/events.ts";
import { type Instant, passed } from "../engine/run.ts";

export interface StepStats {
  workflow: string;
  id: string;
  /** The loop that it stands in. */
  loop?: string;
  runs: number;
  passed_first_time: number;
  rejected: number;
  waived: number;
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
  state: "work" | "wait" | "ended";
  since: Instant;
  ms: { work: number; wait?: number };
  hasStumbled: boolean;
  isAccepted: boolean;
  isWaived: boolean;
  rejections: number;
  failedChecks: string[];
  spent: Amounts[];
  isHeld?: boolean;
}

export class Statistics {
  readonly #tallies = new Map<string, Tally>();
  readonly #since: Instant;

  /** Visits that began before `since` are left out. */
  constructor(since: Instant = "") {
    this.#since = since;
  }

  /** Steps are listed in the order of the first history that has them. */
  add(history: RunEvent[]): void {
    const [tallies, visits] = [new Map<string, Tally>(), new Map<string, Visit>()];
    let workflow = "";
    for (const event of history) {
      if (event.type === "runCreated") {
        workflow = event.plan.name;
        for (const { id, forEach } of event.plan.steps) {
          for (const step of forEach?.steps ?? []) this.#tallyOf(workflow, step.id, id);
          if (!forEach) tallies.set(id, this.#tallyOf(workflow, id));
        }
      } else if (event.type === "stepsInserted") {
        for (const { id, ofItem } of event.steps)
          tallies.set(id, this.#tallyOf(workflow, ofItem?.plainId ?? id, event.step));
      } else if (event.type === "agentRan") visits.get(event.step)?.spent.push({ usd: event.call.usd });
      else if ("item" in event && event.item !== undefined) continue;
      else if (event.type === "stepStarted" && event.attempt === 1 && event.cause !== "rejection") {
        const visit = newVisit(event.at);
        visits.set(event.step, visit);
        if (event.at >= this.#since) tallies.get(event.step)?.visits.push(visit);
      } else follow(event, visits);
    }
  }

  get steps(): StepStats[] {
    return [...this.#tallies.values()].map(statsOf).sort((one, other) => one.workflow.localeCompare(other.workflow));
  }

  #tallyOf(workflow: string, id: string, loop?: string): Tally {
    const key = JSON.stringify([workflow, loop, id]);
    const tally = this.#tallies.get(key) ?? { workflow, id, loop, visits: [] };
    this.#tallies.set(key, tally);
    return tally;
  }
}

function newVisit(since: Instant): Visit {
  const counts = { hasStumbled: false, isAccepted: false, isWaived: false, rejections: 0, failedChecks: [] };
  return { state: "work", since, ms: { work: 0 }, spent: [], ...counts };
}

function follow(event: RunEvent, visits: Map<string, Visit>): void {
  if (event.type === "checksRan") {
    for (const check of event.evidence) if (!passed(check)) visits.get(check.step)?.failedChecks.push(check.command);
  }
  // A step that sends the run back has not passed.
  if (event.type === "jumpTaken" && event.to.some((step) => visits.has(step))) {
    for (const sender of event.from.flatMap((step) => visits.get(step) ?? [])) sender.hasStumbled = true;
  }
  const visit = "step" in event && event.step !== undefined ? visits.get(event.step) : undefined;
  // A rate limit ends with no event of its own, when the agent is started again.
  const state = event.type === "workClaimed" && visit?.isHeld ? "work" : stateAfter(event);
  // The run's last commit is recorded on a step that has ended, and is no part of how that step fared.
  if (!visit || !state || (visit.state === "ended" && event.type === "stepCommitted")) return;
  visit.isHeld = event.type === "workHeld";
  if (visit.state !== "ended")
    visit.ms[visit.state] = (visit.ms[visit.state] ?? 0) + Date.parse(event.at) - Date.parse(visit.since);
  [visit.state, visit.since] = [state, event.at];
  visit.isWaived = event.type === "stepWaived";
  visit.isAccepted = state === "ended" && event.type !== "stepFailed" && !visit.isWaived;
  visit.hasStumbled ||= event.type === "stepFailed" || event.type === "stepRejected";
  if (event.type === "stepRejected") visit.rejections += 1;
}

function stateAfter(event: RunEvent): Visit["state"] | undefined {
  switch (event.type) {
    case "stepStarted":
    case "stepRejected":
    case "questionAnswered":
    case "holdLifted":
      return "work";
    case "stepSucceeded":
      return event.awaitsApproval ? "wait" : event.awaitsCommit ? "work" : "ended";
    case "stepApproved":
      return event.awaitsCommit ? "work" : "ended";
    case "commitHeld":
    case "questionAsked":
    case "workHeld":
      return "wait";
    case "stepCommitted":
    case "stepFailed":
    case "stepWaived":
      return "ended";
    default:
      return undefined;
  }
}

function statsOf({ visits, ...names }: Tally): StepStats {
  const ended = visits.filter(({ state }) => state === "ended");
  const failures = new Map<string, number>();
  for (const command of visits.flatMap(({ failedChecks }) => failedChecks))
    failures.set(command, (failures.get(command) ?? 0) + 1);
  const [worst] = [...failures].sort((one, other) => other[1] - one[1]);
  const { usd } = sum(visits.flatMap(({ spent }) => spent));
  return {
    ...names,
    runs: visits.length,
    passed_first_time: visits.filter(({ isAccepted, hasStumbled }) => isAccepted && !hasStumbled).length,
    rejected: visits.reduce((total, { rejections }) => total + rejections, 0),
    waived: visits.filter(({ isWaived }) => isWaived).length,
    most_failed_check: worst ? { command: worst[0], failures: worst[1] } : null,
    median_work_ms: medianOf(ended.map(({ ms }) => ms.work)),
    median_wait_ms: medianOf(visits.flatMap(({ ms }) => ms.wait ?? [])),
    cost_usd: usd === undefined ? null : Number(usd.toFixed(6)),
  };
}

function medianOf(numbers: number[]): number | null {
  const sorted = numbers.toSorted((one, other) => one - other);
  const [low, high] = [sorted[(sorted.length - 1) >> 1], sorted[sorted.length >> 1]];
  return low === undefined || high === undefined ? null : Math.round((low + high) / 2);
}
