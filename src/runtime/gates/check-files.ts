// Files that a check adds, such as snapshots and reports, are not the agent's work until the agent changes them.
import type { CheckFiles } from "../../engine/code.ts";
import type { Difference } from "../../git/entries.ts";

/** Enough of an id to tell two contents apart, in a history that may hold thousands. */
export function shortId(id: string): string {
  return id.slice(0, 22);
}

/** Whether the checks added this file, and it has since gone or is still as they left it. */
export function isChecksOwn(added: CheckFiles, { path, after }: Pick<Difference, "path" | "after">): boolean {
  return Object.hasOwn(added, path) && (!after || added[path] === shortId(after.id));
}

/** The paths of the changes that are not the checks' own. */
export function notByChecks(added: CheckFiles, changes: Difference[]): string[] {
  return changes.filter((change) => !isChecksOwn(added, change)).map(({ path }) => path);
}
