// A proof as data. proof-text.ts words it for the terminal and for a pull request.

import { type Json, mapStrings } from "../base/json.ts";
import type { SandboxUsed } from "../checks/sandbox.ts";
import type { FileChange } from "../engine/code.ts";
import type { RunEvent } from "../engine/events.ts";
import type { Plan } from "../engine/plan.ts";
import type { Run } from "../engine/run.ts";
import type { Commit } from "../git/changes.ts";
import type { ListedTest } from "../proof/comparing.ts";
import { type Comparison, TEST_KINDS, type TestKind } from "../proof/comparison.ts";
import type { Gap } from "../proof/gaps.ts";
import type { Judgement } from "../proof/judge.ts";
import { RECORD_FORMAT, recordOf, type Testimony } from "../proof/testimony.ts";
import type { Secrets } from "../support/secrets.ts";
import { changedBetweenSteps, uncommittedAtStart } from "./code.ts";
import { describeGap } from "./gaps.ts";
import { describeSandbox } from "./tests.ts";
import { WholeAttempts } from "./whole-attempts.ts";

export interface Proof extends Judgement {
  commit: string;
  tree: string;
  base?: string;
  /** The commit that the run's own change, or the exempt one, was made on. */
  start?: string;
  /** The commits of its branch that came before the run's own. */
  earlier?: Commit[];
  /** Under a policy, the proofs of those. */
  rests?: Proof[];
  /** They are squashed into this commit. */
  isSquash?: boolean;
  /** The files that were changed with no run, as the policy allows. */
  exempt?: string[];
  /** Of the run that made the change, or else of the nearest. */
  testimony?: Testimony;
  /** Absent if it has been deleted, or only its record was read. */
  run?: Run;
  /** Absent if only its record was read. */
  plan?: Plan;
  /** The files in which the commit differs from the nearest run's end. */
  differing?: string[];
  /** The project's `test`. */
  command?: string;
  sandbox?: SandboxUsed;
}

export interface TestsView extends Record<TestKind, ListedTest[]> {
  passed: number;
  by_exit_code: boolean;
  settings: string[];
  /** The tests cannot run on the base, so it is compared with where the run began. */
  from_start?: true;
}

export interface ProofView {
  proved: boolean;
  commit: string;
  tree: string;
  base?: string;
  earlier_commits: Omit<Commit, "run">[];
  /** Under a policy, they have proofs of their own. */
  earlier_proved?: true;
  exempt_files: string[];
  /** The same gaps, in words and by kind. */
  missing: string[];
  gaps: Gap["kind"][];
  differing_files: string[];
  tests?: TestsView & { command?: string };
  sandbox?: string;
  run?: RunView;
}

type Told =
  | "run_id"
  | "workflow"
  | "title"
  | "accepted"
  | "waivers"
  | "accepted_edits"
  | "approvals"
  | "reviews"
  | "agents"
  | "follow_ups";
type Files = { files: FileChange[]; more?: number };

export interface RunView extends Pick<Testimony, Told> {
  steps: { id: string; status: string; waived?: true; commit?: string }[];
  /** As they ended in a clean checkout of the commit. */
  checks: Judgement["checks"];
  skipped: string[];
  began_at?: string;
  /** The rest is known only while the run is. */
  cwd?: string;
  /** What was uncommitted when it began. It went through the checks, but through no gate on files. */
  began_with?: Files;
  /** What changed between an end of the run and a rewind. No gate on files saw that either. */
  between_steps?: Files;
  /** What each attempt changed, in order, even if the run later went back. */
  changes?: (Files & { step: string })[];
  changed_nothing?: boolean;
  /** Untracked files that no agent touched. They do not count as a difference from the commit. */
  untouched?: string[];
}

export function proofView(proof: Proof, history: RunEvent[]): ProofView {
  const { commit, tree, base, earlier = [], gaps, differing = [], comparison, checks, testimony, run, sandbox } = proof;
  return {
    proved: gaps.length === 0,
    commit,
    tree,
    base,
    earlier_commits: earlier.map(({ id, subject }) => ({ id, subject })),
    earlier_proved: (Boolean(proof.rests?.length) && proof.rests?.every(({ gaps }) => gaps.length === 0)) || undefined,
    exempt_files: proof.exempt ?? [],
    missing: gaps.map(describeGap),
    gaps: gaps.map(({ kind }) => kind),
    differing_files: differing,
    tests: comparison && { command: proof.command, ...testsView(comparison) },
    sandbox: sandbox && describeSandbox(sandbox),
    run: testimony && { ...toldBy(testimony), checks, ...(run && fromHistory(run, history, tree)) },
  };
}

export function testsView(comparison: Comparison): TestsView {
  const { passed, isByExitCode, settings, isFromStart } = comparison;
  const lists = Object.fromEntries(TEST_KINDS.map((kind) => [kind, comparison[kind]]));
  return {
    ...(lists as Record<TestKind, ListedTest[]>),
    passed,
    by_exit_code: isByExitCode,
    settings,
    from_start: isFromStart,
  };
}

/** What `proof --from` reads elsewhere: a line for each run that the proof rests on, the latest first. */
export function recordsOf(proof: Proof, hidden: Hidden): string[] {
  const { testimony, exempt, run, rests = [], isSquash } = proof;
  const own = { ...hidden, folders: [...hidden.folders, run?.repository?.worktree ?? ""] };
  return [
    ...(testimony && !exempt
      ? [JSON.stringify(proofRecord(proofView({ ...proof, run: undefined }, []), recordOf(testimony, isSquash), own))]
      : []),
    ...rests.flatMap((each) => recordsOf(each, hidden)),
  ];
}

/** The results in it are only for a human reader, since `proof --from` runs the checks again. */
function proofRecord(
  { commit, tree, base, tests, run: told }: ProofView,
  testimony: Testimony,
  hidden: Hidden,
): object {
  const named = TEST_KINDS.map((kind) => [kind, tests?.[kind].map(({ message: _, ...test }) => test)]);
  const { outline, ...run } = { ...testimony, trees: [...new Set([tree, ...testimony.trees])] };
  const results = { tests: tests && { ...tests, ...Object.fromEntries(named) }, checks: told?.checks };
  return {
    ...{ proof_record: RECORD_FORMAT, commit, tree, base },
    ...forOthers(results, hidden),
    run: { ...forOthers(run, hidden), outline },
  };
}

/** What must not leave this machine. */
export interface Hidden {
  folders: string[];
  secrets: Secrets;
}

export function forOthers<Value>(value: Value, { folders, secrets }: Hidden): Value {
  const longestFirst = folders.filter(({ length }) => length > 1).sort((one, other) => other.length - one.length);
  const clear = (text: string): string =>
    longestFirst.reduce((rest, folder) => rest.replaceAll(folder, "…"), secrets.maskText(text));
  return mapStrings(JSON.parse(JSON.stringify(value)) as Json, clear) as Value;
}

function toldBy({
  run_id,
  workflow,
  title,
  accepted,
  waivers,
  accepted_edits,
  approvals,
  reviews,
  agents,
  follow_ups,
  steps,
  began,
}: Testimony): Omit<RunView, "checks"> {
  return {
    ...{ run_id, workflow, title, accepted, waivers, accepted_edits, approvals, reviews, agents, follow_ups },
    steps: steps.map(({ id, status, waived, commit }) => ({ id, status, waived, commit })),
    skipped: steps.flatMap(({ id, status }) => (status === "skipped" ? id : [])),
    began_at: began,
  };
}

function fromHistory(
  { plan, cwd, code, phase, ending, follows }: Run,
  whole: RunEvent[],
  ofCommit: string,
): Partial<RunView> {
  // It may have been opened again since.
  const end = whole.findIndex((event) => event.type === "runEnded" && event.at === ending?.at);
  const reopened = whole.findIndex((event, at) => at > end && event.type === "runRewound");
  const history = phase === "completed" && reopened >= 0 ? whole.slice(0, reopened) : whole;
  const attempts = new WholeAttempts(plan, history);
  const untouched = code?.final?.untouched ?? [];
  const leftOut = new Set(ofCommit === code?.final?.checkpoint.tree ? [] : untouched);
  const { files: uncommitted = [], more } = uncommittedAtStart(history) ?? {};
  const files = uncommitted.filter(({ path, status }) => status !== "added" || !leftOut.has(path));
  const lists = attempts.events(
    attempts.all.map(({ changes }) => changes),
    "filesChanged",
  );
  return {
    cwd,
    began_with: files.length > 0 || more ? { files, more } : undefined,
    between_steps: changedBetweenSteps(history),
    changes: [...(follows?.earlier.changes ?? []), ...lists].flatMap(({ step, files, more }) =>
      files.length > 0 ? { step, files, more } : [],
    ),
    changed_nothing: code?.final !== undefined && code.start === code.final.checkpoint.tree,
    untouched,
  };
}
