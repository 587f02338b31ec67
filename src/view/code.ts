// What replies say of a run's files.
import type { JsonObject } from "../base/json.ts";
import { clip } from "../base/text.ts";
import type { ChangeList, FileChange } from "../engine/code.ts";
import { changesOf, countOf, coversNothing } from "../engine/code-commands.ts";
import type { AttemptChanges, RunEvent } from "../engine/events.ts";
import { activeSteps, findStep, type Run, type Step } from "../engine/run.ts";
import type { Room } from "./fit.ts";

const MOST_FILES = 50;
const MOST_NAMED = 10;
const SHORT_ID = 12;
/** What may have taken a test away comes first, so that a long list hides what matters least. */
const NAMED_IN_ORDER: FileChange["status"][] = ["deleted", "renamed", "modified", "added"];

export const BEGAN_WITH = "Changed before the run began, and not committed then";
export const BETWEEN_STEPS = "Changed while no step was active";

export function warningsOf(run: Run): string[] {
  const { missed, unstored } = run.code ?? {};
  const uncovered = activeSteps(run).flatMap(({ plan, seals }) =>
    (["protect", "recheck"] as const).flatMap((gate) =>
      seals?.covers[gate] === 0 ? coversNothing(plan, gate, run.cwd) : [],
    ),
  );
  return [
    ...(missed ? [`A checkpoint of the files is missing, so this run can have no proof. ${clip(missed, 500)}`] : []),
    ...(unstored?.files.length
      ? [`Checkpoints name and do not store ${describeUnstored(unstored)}. Diffs, commits and rewinds leave those out.`]
      : []),
    ...uncovered,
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
    const diff = diffCommand(changes.from, changes.to);
    return [[id, { files, ...(more > 0 && { more }), ...(files.length > 0 && { diff }) }]];
  });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** The steps that are used may have had earlier laps, which their own changes do not show. */
export function wholeDiffFor({ code }: Run, { plan }: Step): string | undefined {
  const [from, to] = [code?.first?.tree, code?.latest?.tree];
  return plan.uses && from && to && from !== to ? diffCommand(from, to) : undefined;
}

/** An attempt that waited for a person is listed twice, and the last counts. */
export function changesOfAttempts(history: RunEvent[]): AttemptChanges[] {
  const lists = history.filter((event) => event.type === "filesChanged");
  return [...new Map(lists.map((list) => [list.ticket, list])).values()];
}

/** What was uncommitted when the run began. No gate of the run saw it being changed. */
export function uncommittedAtStart(history: RunEvent[]): ChangeList | undefined {
  return history.find((event) => event.type === "checkpointTaken")?.uncommitted;
}

/** What changed after the run had ended, and before it was opened again. No gate on files saw that either. */
export function changedBetweenSteps(history: RunEvent[]): Pick<ChangeList, "files" | "more"> | undefined {
  const lists = history.flatMap((event) => (event.type === "checkpointTaken" && event.betweenSteps) || []);
  const files = new Map(lists.flatMap(({ files }) => files.map((file) => [file.path, file])));
  const more = lists.reduce((sum, list) => sum + (list.more ?? 0), 0);
  return files.size > 0 ? { files: [...files.values()], more: more || undefined } : undefined;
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

function describeFile({ path, status, renamed_from }: FileChange): string {
  return status === "modified" ? path : `${path} (${status}${renamed_from ? ` from ${renamed_from}` : ""})`;
}

export function linesOf({ files }: Pick<ChangeList, "files">): { added: number; removed: number } {
  const sum = (count: (file: FileChange) => number | undefined): number =>
    files.reduce((total, file) => total + (count(file) ?? 0), 0);
  return { added: sum(({ added }) => added), removed: sum(({ removed }) => removed) };
}

function diffCommand(from: string, to: string): string {
  return `git diff ${from.slice(0, SHORT_ID)} ${to.slice(0, SHORT_ID)}`;
}

function describeUnstored(unstored: { files: string[]; more?: number }): string {
  const named = unstored.files.slice(0, 3).map((path) => JSON.stringify(clip(path, 200)));
  const others = countOf(unstored) - named.length;
  return named.join(", ") + (others > 0 ? ` and ${others} more` : "");
}
