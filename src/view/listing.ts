import { clip } from "../base/text.ts";
import type { RunStatus } from "../engine/run.ts";
import type { RunSummary } from "../engine/summary.ts";
import { cursorOf, type Listing } from "../store/run-store.ts";
import { type IsAlive, isInterrupted } from "./liveness.ts";

/** What `only_incomplete` keeps. A failed run is among them, since it can be rewound. */
export const INCOMPLETE: RunStatus[] = ["queued", "running", "waiting", "failed"];

export interface RunRow
  extends Pick<RunSummary, "run_id" | "workflow" | "title" | "status" | "progress" | "cwd" | "updated_at"> {
  interrupted?: true;
}

export interface RunList {
  runs: RunRow[];
  total: number;
  next_cursor?: string;
  unreadable?: Listing["unreadable"];
  more_unreadable?: number;
}

export function runRow(summary: RunSummary, isAlive: IsAlive): RunRow {
  const { run_id, workflow, title, status, progress, cwd, updated_at } = summary;
  return {
    run_id,
    workflow,
    title,
    status,
    interrupted: isInterrupted(summary, isAlive) || undefined,
    progress,
    cwd,
    updated_at,
  };
}

/** With fewer `rows` than the listing has, the cursor points at the first that was left out. */
export function runList({ runs, total, nextCursor, unreadable }: Listing, isAlive: IsAlive, rows = Infinity): RunList {
  const shown = runs.slice(0, rows);
  const last = shown.at(-1);
  const named = unreadable
    .slice(0, Math.min(rows, 20))
    .map(({ file, reason }) => ({ file, reason: clip(reason, 300) }));
  return {
    runs: shown.map((summary) => runRow(summary, isAlive)),
    total,
    next_cursor: last && shown.length < runs.length ? cursorOf(last) : nextCursor,
    unreadable: named.length > 0 ? named : undefined,
    more_unreadable: unreadable.length - named.length || undefined,
  };
}
