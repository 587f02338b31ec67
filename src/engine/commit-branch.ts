import { branchOf, type Link } from "../proof/chain.ts";
import type { CommitHold } from "./failures.ts";

interface Branches {
  own: string;
  current: string;
}

/** Set if another branch than the run's is checked out. A run with a clone has a `fixed` branch. */
export function strayedBranch(links: readonly Link[], fixed: string | undefined): Branches | undefined {
  const [own, current] = [fixed ?? branchOf(links), links.at(-1)?.to.branch];
  return own && current && own !== current ? { own, current } : undefined;
}

/**
 * A branch made during the run can be approved, since a step may have been told to make it. An older one has other work
 * on it, and cannot.
 */
export function holdOnBranch(
  branches: Branches,
  { fixed, isNew }: { fixed?: string; isNew: boolean },
): CommitHold & { kind: "otherBranch" } {
  return { kind: "otherBranch", ...branches, isOffered: isNew && !fixed };
}
