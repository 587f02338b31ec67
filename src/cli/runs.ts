// `stepgate runs`.
import { clip } from "../base/text.ts";
import type { RunList } from "../view/listing.ts";
import { duration, print, printTable } from "./terminal.ts";

export function printRuns({ runs, total, unreadable = [] }: RunList): void {
  const rows = runs.map(({ run_id, status, interrupted, progress, updated_at, workflow, title = "" }) => [
    run_id,
    interrupted ? "interrupted" : status,
    `${progress.done}/${progress.total}`,
    `${duration(Date.now() - Date.parse(updated_at))} ago`,
    clip(workflow, 40),
    clip(title, 60),
  ]);
  if (rows.length === 0) print("No runs.");
  else printTable([["RUN", "STATUS", "STEPS", "CHANGED", "WORKFLOW", "TITLE"], ...rows]);
  if (total > runs.length) print(`${total - runs.length} more. Raise --limit to see them.`);
  for (const { file, reason } of unreadable) print(`Unreadable: ${file}: ${reason}`);
}
