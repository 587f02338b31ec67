// A proof as data, as text, and as a summary for a pull request.

import { clip } from "../base/text.ts";
import { expectsFailure } from "../engine/checks.ts";
import type { FileChange } from "../engine/code.ts";
import type { RunEvent } from "../engine/events.ts";
import { isFinal, type Proof } from "../engine/proof.ts";
import { passed, type Run } from "../engine/run.ts";
import type { Checkpoint } from "../proof/chain.ts";
import { BEGAN_WITH, BETWEEN_STEPS, changedBetweenSteps, describeFiles, uncommittedAtStart } from "./code.ts";
import { plain } from "./markdown.ts";
import { WholeAttempts } from "./whole-attempts.ts";

const MOST_ROWS = 20;
const MOST_FILES = 10;
const CHANGED_NOTHING = "The run ended on the files that it began with.";

export interface ProofView {
  proved: boolean;
  commit: string;
  tree: string;
  missing: string[];
  differing_files: string[];
  run?: RunView;
}

interface RunView {
  run_id: string;
  workflow: string;
  title?: string;
  cwd: string;
  steps: { id: string; status: string; waived?: true; commit?: string }[];
  checks: { step: string; command: string; passed: boolean; expects: "success" | "failure"; on_tree: boolean }[];
  approvals: { step: string; by: string; on_tree: boolean }[];
  /** The commit that was checked out when it began. */
  began_at?: string;
  /** What was uncommitted then. It went through the checks, but through no gate on files. */
  began_with?: { files: FileChange[]; more?: number };
  /** The same goes for what changed between an end of the run and a rewind. */
  between_steps?: { files: FileChange[]; more?: number };
  /** What each attempt changed, in order, even if the run later went back. Checks cannot tell that a test has gone. */
  changes: { step: string; files: FileChange[]; more?: number }[];
  /** It ended on the files that it began with. */
  changed_nothing: boolean;
  skipped: string[];
  /** Untracked files that no agent touched, which are no difference. */
  untouched: string[];
  agents: string[];
}

export function proofView(
  { commit, tree, gaps, differing, run, isSameCode = false }: Proof,
  history: RunEvent[],
): ProofView {
  return {
    proved: gaps.length === 0,
    commit,
    tree,
    missing: gaps,
    differing_files: differing,
    run: run && runView(run, history, tree, isSameCode),
  };
}

export function proofText({ proved, commit, missing, differing_files, run }: ProofView): string {
  const list = (heading: string, lines: string[]): string[] =>
    lines.length > 0 ? [heading, ...lines.map((line) => `  ${line}`)] : [];
  return [
    `${proved ? "Proved" : "Not proved"}: ${commit.slice(0, 12)}`,
    ...missing.map((gap) => `  ${gap}`),
    ...list("Files that differ:", differing_files),
    ...(run
      ? [
          `${proved ? "Run" : "Nearest run"}: ${run.run_id} of ${run.workflow}, in ${run.cwd}`,
          ...(run.began_at ? [`Began at: ${run.began_at.slice(0, 12)}`] : []),
          ...outsideSteps(run).flatMap(({ when, files }) => list(`${when}:`, [files])),
          ...list(
            "Checks:",
            run.checks.map((check) => `${check.step}: ${check.command} (${describeCheck(check)})`),
          ),
          ...list(
            "Approvals:",
            run.approvals.map(({ step, by, on_tree }) => `${step}: ${by} (${onTree(on_tree)})`),
          ),
          ...list("Changes, in every attempt:", changeLines(run)),
          ...list("Skipped, as the workflow allows:", run.skipped),
          ...list("Untracked files that the checks saw, and no step changed:", run.untouched),
          ...list("Agents:", run.agents),
        ]
      : []),
  ].join("\n");
}

export function proofMarkdown({ proved, commit, missing, differing_files, run }: ProofView): string {
  const some = (names: string[]): string =>
    names.slice(0, MOST_FILES).map(plain).join(", ") +
    (names.length > MOST_FILES ? ` and ${names.length - MOST_FILES} more` : "");
  const fact = (label: string, names: string[]): string[] => (names.length > 0 ? [`- ${label}: ${some(names)}`] : []);
  return [
    `### ${proved ? "Proved" : "Not proved"} by Stepgate: \`${commit.slice(0, 12)}\``,
    "",
    ...missing.slice(0, 5).map((gap) => `- **${plain(gap)}**`),
    ...fact("Files that differ", differing_files),
    ...(run
      ? [
          `- Run: \`${run.run_id}\` of ${plain(run.workflow)}${run.title ? `, ${plain(clip(run.title, 200))}` : ""}`,
          ...fact("Folder", [run.cwd]),
          ...fact("Agents", run.agents),
          ...(run.began_at ? [`- Began at: \`${run.began_at.slice(0, 12)}\``] : []),
          ...outsideSteps(run).map(({ when, files }) => `- **${when}:** ${plain(files)}`),
          ...fact("Deleted by a step", deletedIn(run)),
          ...(run.changed_nothing ? [`- **${CHANGED_NOTHING}**`] : []),
          ...fact("Untracked, seen by the checks, and changed by no step", run.untouched),
          "",
          ...stepTable(run),
        ]
      : []),
  ].join("\n");
}

/** Of a long run the last steps are shown, since the proof rests on those. */
function stepTable({ steps, checks, approvals, changes }: RunView): string[] {
  const rows = steps.slice(-MOST_ROWS).map(({ id, status, waived, commit }) => {
    const ran = checks
      .filter(({ step }) => step === id)
      .map((check) => `${plain(clip(check.command, 80))} (${describeCheck(check)})`);
    const approved = approvals
      .filter(({ step }) => step === id)
      .map(({ by, on_tree }) => `${plain(by)} (${onTree(on_tree)})`);
    const changed = changes.filter(({ step }) => step === id).map((list) => plain(describeFiles(list)));
    const state = `${waived ? "waived" : status}${commit ? `, ${commit.slice(0, 12)}` : ""}`;
    return `| ${[plain(id), state, changed.join("; "), ran.join("; "), approved.join("")].join(" | ")} |`;
  });
  const earlier = steps.length > rows.length ? [`| ${steps.length - rows.length} earlier steps | | | | |`] : [];
  return ["| Step | State | Changes | Checks | Approved by |", "|---|---|---|---|---|", ...earlier, ...rows];
}

/** The table has room only for the last steps, and none for those that the run has dropped. */
function deletedIn({ changes }: RunView): string[] {
  const files = changes.flatMap((list) => list.files).filter(({ status }) => status === "deleted");
  return [...new Set(files.map(({ path }) => path))];
}

function outsideSteps({ began_with, between_steps }: RunView): { when: string; files: string }[] {
  return [
    ...(began_with ? [{ when: BEGAN_WITH, files: describeFiles(began_with) }] : []),
    ...(between_steps ? [{ when: BETWEEN_STEPS, files: describeFiles(between_steps) }] : []),
  ];
}

function changeLines({ changes, changed_nothing }: RunView): string[] {
  const lines = changes.map((list) => `${list.step}: ${describeFiles(list)}`);
  return changed_nothing ? [...lines, CHANGED_NOTHING] : lines;
}

function describeCheck(check: RunView["checks"][number]): string {
  const verdict = check.passed ? (check.expects === "failure" ? "failed as expected" : "passed") : "not met";
  return `${verdict}, ${onTree(check.on_tree)}`;
}

function onTree(isSame: boolean): string {
  return isSame ? "on this tree" : "on another tree";
}

function beganWith(history: RunEvent[], notInCommit: string[]): RunView["began_with"] {
  const { files: all = [], more } = uncommittedAtStart(history) ?? {};
  const leftOut = new Set(notInCommit);
  const files = all.filter(({ path, status }) => status !== "added" || !leftOut.has(path));
  return files.length > 0 || more ? { files, more } : undefined;
}

function runView(run: Run, history: RunEvent[], ofCommit: string, isSameCode: boolean): RunView {
  const { id, plan, title, cwd, steps, code } = run;
  const attempts = new WholeAttempts(plan, history);
  const untouched = code?.final?.untouched ?? [];
  const isOnTree = (seen: Partial<Checkpoint>): boolean => (isSameCode ? isFinal(run, seen) : seen.tree === ofCommit);
  return {
    run_id: id,
    workflow: plan.name,
    title,
    cwd,
    steps: steps.map(({ plan, status, verdict, commit }) => ({
      id: plan.id,
      status,
      waived: verdict?.kind === "waived" || undefined,
      commit,
    })),
    checks: steps
      .flatMap(({ lastChecks }) => lastChecks ?? [])
      .map((check) => ({
        step: check.step,
        command: check.command,
        passed: passed(check),
        expects: expectsFailure(check) ? "failure" : "success",
        on_tree: isOnTree(check),
      })),
    approvals: steps.flatMap(({ plan, verdict, approved }) =>
      verdict?.kind === "approved" && approved
        ? { step: plan.id, by: approved.by.name, on_tree: isOnTree(approved) }
        : [],
    ),
    began_at: code?.links[0]?.to.head,
    began_with: beganWith(history, ofCommit === code?.final?.bareTree ? untouched : []),
    between_steps: changedBetweenSteps(history),
    changes: attempts
      .events(
        attempts.all.map(({ changes }) => changes),
        "filesChanged",
      )
      .flatMap(({ step, files, more }) => (files.length > 0 ? { step, files, more } : [])),
    changed_nothing: code?.final !== undefined && code.start === code.final.checkpoint.tree,
    skipped: steps.filter(({ status }) => status === "skipped").map(({ plan }) => plan.id),
    untouched,
    agents: [...new Set(steps.flatMap(({ client }) => (client ? `${client.name} ${client.version}`.trim() : [])))],
  };
}
