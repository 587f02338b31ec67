// Changed files at a terminal.

import { countOf } from "../engine/changes.ts";
import type { ChangeList, FileChange } from "../engine/code.ts";
import type { RunEvent } from "../engine/events.ts";
import type { Run } from "../engine/run.ts";
import type { RestorePreview } from "../runtime/code/restoring.ts";
import { linesOf } from "../view/code.ts";
import { indent, print } from "./terminal.ts";

const SHOWN_FILES = 20;
const LETTERS: Record<FileChange["status"], string> = { added: "A", modified: "M", deleted: "D", renamed: "R" };

export function describeChanges(changes: Pick<ChangeList, "files" | "more">, most = Infinity): string {
  const [count, { added, removed }] = [countOf(changes), linesOf(changes)];
  if (count === 0) return "no file changed";
  const lines = changes.files.slice(0, most).map(fileLine);
  const others = count > lines.length ? [`  and ${count - lines.length} more`] : [];
  return [`${count} ${count === 1 ? "file" : "files"} changed, +${added} -${removed}`, ...lines, ...others].join("\n");
}

export function printAttempts(attempts: ChangeList[]): void {
  for (const [at, list] of attempts.entries())
    print(indent(`${attempts.length > 1 ? `Try ${at + 1}: ` : ""}${describeChanges(list, SHOWN_FILES)}`, 4));
}

export function restoreNotes({ id }: Run, history: RunEvent[]): string[] {
  const last = history.findLast(({ type }) => type === "restoreBegan" || type === "filesRestored");
  if (last?.type !== "restoreBegan") return [];
  return [
    `Putting files back was begun and not finished. Do it again, or undo it: stepgate restore ${id} ${last.undo}`,
  ];
}

export function printRestoration({ files, spared }: RestorePreview, undo: string): void {
  print(`Putting back ${files.length} file(s). The files as they are now are kept: ${undo}`);
  for (const file of files) print(fileLine(file));
  for (const path of spared)
    print(`  Left alone, since it is ignored, is not stored or has a change that is not the run's: ${nameOf(path)}`);
}

function fileLine(file: FileChange): string {
  const { path, status, renamed_from, added, removed } = file;
  const name = `${renamed_from ? `${nameOf(renamed_from)} → ` : ""}${nameOf(path)}`;
  const size = file.binary
    ? "binary"
    : file.unstored
      ? "not stored"
      : added === undefined
        ? ""
        : `+${added} -${removed}`;
  const notes = `${file.by_check ? ", written by a check" : ""}${file.left_out ? ", left out of commits" : ""}`;
  return `  ${LETTERS[status]} ${name}  ${size}${notes}`.trimEnd();
}

/** A name with a line break in it must not pass for two files. */
function nameOf(path: string): string {
  return /[\n\t]/.test(path) ? JSON.stringify(path) : path;
}
