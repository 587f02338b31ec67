// The `.json` file: the run as a person reads it, beginning with the summary that listings need.
import { existsSync, fstatSync, renameSync, rmSync, writeFileSync } from "node:fs";
import type { Run, Step } from "../../engine/run.ts";
import { type RunSummary, summarize } from "../../engine/summary.ts";
import { FORMAT } from "../older-formats.ts";
import { type RunsFolder, readBytes, withFile } from "./folder.ts";

/** The summary ends where the details begin, so a listing reads a few kilobytes of a file of any size. */
const DETAILS = ',\n  "inputs": ';
const SUMMARY_BYTES = 8 * 1024;
const ENDING = "\n  ]\n}\n";
const BATCH_CHARACTERS = 32 * 1024;

export function writeSnapshot(folder: RunsFolder, run: Run, historyBytes: number): void {
  const { id, inputs, ending, steps } = run;
  const temporary = folder.temporary(id);
  const top = { format: FORMAT, history_bytes: historyBytes, ...summarize(run), inputs, outputs: ending?.outputs };
  try {
    withFile(temporary, "w", (fd) => {
      // Written in batches, so that a long run is never in memory twice.
      let text = `${JSON.stringify(top, null, 2).slice(0, -2)},\n  "steps": [`;
      for (const [index, step] of steps.entries()) {
        text += `${index > 0 ? "," : ""}\n    ${JSON.stringify(readable(step))}`;
        if (text.length < BATCH_CHARACTERS) continue;
        writeFileSync(fd, text);
        text = "";
      }
      writeFileSync(fd, text + ENDING);
    });
    renameSync(temporary, folder.snapshot(id));
  } catch (error) {
    rmSync(temporary, { force: true });
    throw error;
  }
  // Another process may have deleted the run meanwhile.
  if (!existsSync(folder.history(id))) rmSync(folder.snapshot(id), { force: true });
}

/** The stored summary, unless the file is cut short, damaged, or behind a history of this length. */
export function readSummary(folder: RunsFolder, id: string, historyBytes: number): RunSummary | undefined {
  try {
    return withFile(folder.snapshot(id), "r", (fd) => {
      const start = readBytes(fd, 0, SUMMARY_BYTES);
      const { format, history_bytes, ...summary } = JSON.parse(`${start.toString("utf8", 0, start.indexOf(DETAILS))}}`);
      const isCurrent = format <= FORMAT && history_bytes === historyBytes && summary.run_id === id;
      const end =
        start.length < SUMMARY_BYTES ? start : readBytes(fd, fstatSync(fd).size - ENDING.length, ENDING.length);
      return isCurrent && end.subarray(-ENDING.length).toString() === ENDING ? summary : undefined;
    });
  } catch {
    return undefined;
  }
}

function readable({ plan, status, attempt, startedAt, endedAt, output, reason, note, loop }: Step): object {
  const { id, group } = plan;
  return {
    id,
    group,
    status,
    attempt,
    started_at: startedAt,
    ended_at: endedAt,
    items: loop?.items.length,
    reason,
    note,
    output,
  };
}
