import type { RunSummary } from "../../engine/summary.ts";
import type { RunFilter } from "../run-store.ts";

export function matcherFor(filter: RunFilter): (run: RunSummary) => boolean {
  const query = filter.query?.toLowerCase();
  const fits = <Value>(wanted: Value | undefined, actual: Value): boolean => wanted === undefined || wanted === actual;
  return (run) =>
    filter.parent === run.parent &&
    fits(filter.kind, run.kind) &&
    fits(filter.workflow, run.workflow) &&
    fits(filter.cwd, run.cwd) &&
    fits(filter.serverCwd, run.server.cwd) &&
    fits(filter.needsPerson, run.needs_person) &&
    fits(filter.busy, run.needs_server || run.owners.length > 0) &&
    fits(filter.job, run.job !== undefined) &&
    fits(filter.queued, run.job?.queued === true) &&
    (filter.statuses?.includes(run.status) ?? true) &&
    (filter.updatedBefore === undefined || run.updated_at < filter.updatedBefore) &&
    (!query || [run.run_id, run.workflow, run.title, run.cwd].some((text) => text?.toLowerCase().includes(query)));
}
