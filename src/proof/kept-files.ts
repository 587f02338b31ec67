// A user who deleted a protected file before the run may leave that deletion out of the commit.
import type { Gap } from "./gaps.ts";

/** Marks a gap of protected files that a commit closes by keeping them. */
export interface UnlessKept {
  unlessKept?: true;
}

export function dependsOnCommit(gap: Gap & UnlessKept): gap is Gap & { kind: "protectedEdits" } {
  return gap.kind === "protectedEdits" && gap.unlessKept === true;
}

/** The gaps that are left for a commit with these files. */
export function gapsLeft(gaps: Gap[], paths: string[]): Gap[] {
  const kept = new Set(paths);
  return gaps.filter((gap) => !(dependsOnCommit(gap) && gap.files.every((file) => kept.has(file))));
}
