// A batch as one view. A task is an unattended run with its follow-ups.
import { type Amounts, sum } from "../engine/amounts.ts";
import { carriedOf, heldBack } from "../engine/carrying.ts";
import type { ChangeList } from "../engine/code.ts";
import type { LandingGoal } from "../engine/landing.ts";
import { INTERRUPTED } from "../engine/landing-claims.ts";
import type { Run } from "../engine/run.ts";
import { summarize } from "../engine/summary.ts";
import { costView } from "./agents.ts";
import { linesOf } from "./code.ts";
import { type RunCard, runCard } from "./detail.ts";
import { isUnderReview } from "./landing.ts";
import { type IsAlive, lacksCarrier } from "./liveness.ts";
import { type MorningRow, morningRow, type Need, wasLastAskedFor } from "./morning.ts";
import type { Standing } from "./standing.ts";

/** A change as a person was shown it: its first run at a revision, and the tip of its branch. */
export interface Seen {
  run_id: string;
  revision: number;
  commit: string;
}

export const NOT_AS_SEEN = "The run or its branch has changed since you saw it. Look at it again.";

export type Offer = LandingGoal | "mend" | "resume";

export interface Lines {
  added: number;
  removed: number;
}

export interface TaskRow extends MorningRow {
  /** Its place in its batch. */
  number?: number;
  /** The first run, and then its follow-ups. `cost` and `spent` are of them all. */
  runs: RunCard[];
  spent: Amounts;
  /** `run_id` is the one of its runs that has the need. */
  needs: (Need & { run_id: string }) | null;
  /** Its proof and its lines are still being read. */
  judging?: true;
  lines?: Lines;
  /** The branch that it came from, and so lands on. */
  onto?: string;
  agent?: string;
  /** What its `landing` is doing now. */
  doing?: string;
  /** Why the last request came to nothing, or what it left undone. */
  setback?: { goal: LandingGoal; reason: string };
  /** The machine that has its files, if that is not this one. */
  elsewhere?: string;
  offers: Offer[];
  /** A request for the whole batch takes it in. */
  goes_with_all: boolean;
  /** It needs more than to be taken further. */
  needs_person: boolean;
  /** A request cites this. */
  seen?: Seen;
}

export interface BatchView {
  tasks: TaskRow[];
  /** How many stay queued behind runs that are held up. */
  held_back: number;
  totals: { proved: number; landed: number; tests_shown: number; lines: Lines; spent: Amounts };
}

/** What takes Git to find out. */
export interface Judgement {
  standing: Standing;
  /** The whole change, as its branch has it, or else as its last run left it. */
  changes?: ChangeList;
  /** Its branch is as a run left it. */
  isAsLeft?: boolean;
}

export interface Task {
  /** The first run, and then its follow-ups. */
  runs: Run[];
  first: Run;
  underWay?: Run;
  isHere: boolean;
  tip?: string;
  judgement?: Judgement;
  doing?: string;
}

const ROUTINE: Need["to"][] = ["land", "pr", "prove", "merge"];
const UNFINISHED: Standing = { state: "unfinished" };

export function taskRow(task: Task, isAlive: IsAlive): TaskRow {
  const { runs, first, underWay, isHere, tip, judgement, doing } = task;
  const rowOf = (run: Run, standing: Standing): MorningRow => morningRow({ run, first, underWay, standing }, isAlive);
  const row = rowOf(first, judgement?.standing ?? UNFINISHED);
  const needy = underWay ?? runs.find((run) => run.phase === "failed" && wasLastAskedFor(run, first)) ?? first;
  const { needs } = needy === first ? row : rowOf(needy, UNFINISHED);
  const spent = sum(runs.map((run) => run.spent));
  const { agent, batch, worktree } = first.unattended ?? {};
  const setback = row.landing || row.landed ? undefined : setbackOf(first);
  const offers = isHere ? offersOf(task, row, isAlive) : [];
  return {
    ...row,
    ...{ number: batch?.number, onto: worktree?.from, agent, spent, cost: costView(spent), setback, offers },
    goes_with_all: offers.includes("land") && !isUnderReview(first),
    needs_person: setback !== undefined || (needs !== null && !ROUTINE.includes(needs.to)),
    runs: runs.map((run) => runCard(summarize(run), isAlive)),
    needs: needs && { ...needs, run_id: needy.id },
    judging: (first.phase === "completed" && !judgement) || undefined,
    lines: judgement?.changes && linesOf(judgement.changes),
    doing: row.landing && doing,
    elsewhere: isHere ? undefined : first.server.host,
    seen: tip ? { run_id: first.id, revision: first.revision, commit: tip } : undefined,
  };
}

export function batchView(rows: TaskRow[], firsts: Run[], isAlive: IsAlive): BatchView {
  const tasks = rows.toSorted((one, other) => (one.number ?? 0) - (other.number ?? 0));
  const totals = {
    proved: tasks.filter(({ proved }) => proved).length,
    landed: tasks.filter(({ landed }) => landed).length,
    tests_shown: tasks.reduce((total, { tests_shown }) => total + tests_shown, 0),
    lines: linesOf({ files: tasks.flatMap(({ lines }) => lines ?? []) }),
    spent: sum(tasks.map(({ spent }) => spent)),
  };
  const carried = firsts.filter(({ carrier }) => carrier && isAlive(carrier)).map((run) => carriedOf(run, false));
  return { tasks, held_back: heldBack(carried).length, totals };
}

/** A claim that no living process holds was cut short. */
function setbackOf({ landing: { claim, last } = {} }: Run): TaskRow["setback"] {
  if (claim) return { goal: claim.goal, reason: INTERRUPTED.reason };
  return last && "reason" in last && last.reason ? { goal: last.goal, reason: last.reason } : undefined;
}

function offersOf({ first, underWay, judgement }: Task, row: MorningRow, isAlive: IsAlive): Offer[] {
  if (first.isFromLaterRelease) return [];
  if (underWay) return lacksCarrier(summarize(underWay), isAlive) ? ["resume"] : [];
  if (row.landing || row.landed || !judgement?.isAsLeft) return [];
  // Where only evidence is missing, landing makes it.
  const mayLand = row.proof === "proved" || row.proof === "unchecked";
  const mayRevise = first.unattended?.agent && judgement.changes?.files.length;
  const ways: Offer[] = row.needs?.to === "mend" ? ["revise", "mend"] : ["revise"];
  return [...(mayLand ? (["land", "pr"] as const) : []), ...(mayRevise ? ways : [])];
}
