// What replies say of a run's files.

import type { JsonObject } from "../base/json.ts";
import { clip, listNames, quote } from "../base/text.ts";
import { changesOf, countOf, filesIn } from "../engine/changes.ts";
import { type ChangeList, checkpointOf, type FileChange } from "../engine/code.ts";
import type { RunEvent } from "../engine/events.ts";
import { globsOf, type PlanStep } from "../engine/plan.ts";
import { activeSteps, findStep, type Run, type Step } from "../engine/run.ts";
import { shellWord } from "../support/shell-word.ts";
import type { Room } from "./fit.ts";
import { warningOfNoProof } from "./tests.ts";

const MOST_FILES = 50;
const MOST_NAMED = 10;
const SHORT_ID = 12;
/** Deletions and renames may have removed a test, so they come first and are never cut from a long list. */
const NAMED_IN_ORDER: FileChange["status"][] = ["deleted", "renamed", "modified", "added"];

export const BEGAN_WITH = "Changed before the run began, and not committed then";
export const BETWEEN_STEPS = "Changed while no step was active";

/** `verify` sees these files and the clean checks do not, so code that needs one passes its gate and has no proof. */
export function leftOutOfCommits(uncommitted: string[]): string {
  return `These were uncommitted when the run began: ${listNames(uncommitted)}. Its commits, and the clean checks that prove them, leave out those that no step changes. If the work needs one, its owner must commit it.`;
}

export function warningOfUnaccepted(run: string, step: string, paths: string[]): string {
  return `The run will have no proof with the change to ${listNames(paths)}, which is protected. To accept it: stepgate rewind ${run} ${shellWord(step)} --accept`;
}

function warningOfBlindSpot(run: string, cause: string): string {
  const how = `\`stepgate rewind ${run} STEP --accept\``;
  return `A checkpoint of the files is missing, so the run has no proof until a person accepts them with ${how}. ${clip(cause, 500)}`;
}

export function warningOfForbidden(step: string, paths: string[]): string {
  return `${quote(step)} must leave ${listNames(paths)} alone, so an approval fails its attempt. To allow such a change, rewind to it with --accept.`;
}

export function coversNothing(step: PlanStep, gate: "protect" | "recheck", cwd: string): string {
  return `The ${gate} of ${quote(step.id)} covers no file in ${cwd}: nothing matches ${listNames(globsOf(step[gate]), "or")}.`;
}

export function warningsOf(run: Run): string[] {
  const { missed, blindSpot, unstored } = run.code ?? {};
  const uncovered = activeSteps(run).flatMap(({ plan, seals }) =>
    (["protect", "recheck"] as const).flatMap((gate) =>
      seals?.covers[gate] === 0 ? coversNothing(plan, gate, run.cwd) : [],
    ),
  );
  return [
    ...(missed && !blindSpot ? [`A checkpoint of the files is missing. ${clip(missed, 500)}`] : []),
    ...(blindSpot ? [warningOfBlindSpot(run.id, blindSpot)] : []),
    ...(unstored?.files.length
      ? [`Checkpoints name and do not store ${describeUnstored(unstored)}. Diffs, commits and rewinds leave those out.`]
      : []),
    ...leftToChecks(run),
    ...(run.code?.testings.slice(-1).flatMap(warningOfNoProof) ?? []),
    ...uncovered,
  ];
}

export function leftToChecks({ code }: Run): string[] {
  if (!code?.byChecks) return [];
  return [
    `Only a check has changed ${listNames(code.byChecks)}, so the run's commits leave that out. To have it committed, stage it with git add before a step is reported.`,
  ];
}

/** The files that each step of `uses` changed, and the command that shows how. */
export function changesOfUsed(run: Run, { plan }: Step, room: Room): JsonObject | undefined {
  const entries = (room.some(plan.uses) ?? []).flatMap((id) => {
    const used = findStep(run, id);
    const changes = used && changesOf(run, used);
    if (!changes) return [];
    const files = changes.files.slice(0, Math.min(room.rows, MOST_FILES)).map(({ path }) => clip(path, 300));
    const more = countOf(changes) - files.length;
    const diff = diffCommand(run, changes);
    return [[id, { files, ...(more > 0 && { more }), ...(files.length > 0 && { diff }) }]];
  });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** A step's own changes show only its last lap, so a step with `uses` is also given the whole diff. */
export function wholeDiffFor(run: Run, { plan }: Step): string | undefined {
  const [from, to] = [run.follows?.began ?? run.code?.start, checkpointOf(run.code)?.tree];
  return plan.uses && from && to && from !== to ? diffCommand(run, { from, to }) : undefined;
}

/** What was uncommitted when the run began. No gate of the run saw it being changed. */
export function uncommittedAtStart(history: RunEvent[]): ChangeList | undefined {
  return history.find((event) => event.type === "checkpointTaken")?.uncommitted;
}

/** What changed after the run had ended, and before it was opened again. No gate on files saw that either. */
export function changedBetweenSteps(history: RunEvent[]): Pick<ChangeList, "files" | "more"> | undefined {
  const lists = history.flatMap((event) => (event.type === "checkpointTaken" && event.betweenSteps) || []);
  const files = filesIn(lists);
  const more = lists.reduce((sum, list) => sum + (list.more ?? 0), 0);
  return files.length > 0 ? { files, more: more || undefined } : undefined;
}

export function describeFiles(list: Pick<ChangeList, "files" | "more">): string {
  const rankOf = ({ status }: FileChange): number => NAMED_IN_ORDER.indexOf(status);
  const named = list.files
    .toSorted((one, other) => rankOf(one) - rankOf(other))
    .slice(0, MOST_NAMED)
    .map(describeFile);
  const others = countOf(list) - named.length;
  return named.join(", ") + (others > 0 ? ` and ${others} more` : "");
}

export function describeFile({ path, status, renamed_from }: FileChange): string {
  return status === "modified" ? path : `${path} (${status}${renamed_from ? ` from ${renamed_from}` : ""})`;
}

export function linesOf({
  files,
}: {
  files: Pick<FileChange, "added" | "removed">[];
}): Record<"added" | "removed", number> {
  const sum = (side: "added" | "removed"): number => files.reduce((total, file) => total + (file[side] ?? 0), 0);
  return { added: sum("added"), removed: sum("removed") };
}

/** A step could hide a change by marking it binary in .gitattributes, which --text overrides. */
export function diffCommand({ steps }: Run, { from, to }: Pick<ChangeList, "from" | "to">): string {
  const mayHide = steps.some(({ changes }) => changes?.files.some(({ path }) => path.endsWith(".gitattributes")));
  return `git diff ${mayHide ? "--text " : ""}${from.slice(0, SHORT_ID)} ${to.slice(0, SHORT_ID)}`;
}

function describeUnstored(unstored: { files: string[]; more?: number }): string {
  const named = unstored.files.slice(0, 3).map((path) => JSON.stringify(clip(path, 200)));
  const others = countOf(unstored) - named.length;
  return named.join(", ") + (others > 0 ? ` and ${others} more` : "");
}
