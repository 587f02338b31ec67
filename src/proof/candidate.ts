// What a commit would hold.
import { type Change, isSameEntry } from "./chain.ts";
import { type Holding, type Holdings, hasStepsWork } from "./holdings.ts";

/** A way in which the disk differs from `HEAD`. */
export interface Uncommitted extends Change {
  /** A new file that looks like a secret, or a link that leads out of the repository. */
  hazard?: "secret" | "link";
}

/** Why a person must agree before a file is committed: a hazard, or whose work it would take in. */
export interface Stake {
  path: string;
  kind: "user" | "setUp" | "secret" | "link";
}

export interface Candidate {
  /** Against `HEAD`. */
  changes: Uncommitted[];
  leftOut: Uncommitted[];
  stakes: Stake[];
}

export function candidateOf(holdings: Holdings, uncommitted: Uncommitted[]): Candidate {
  const candidate: Candidate = { changes: [], leftOut: [], stakes: [] };
  for (const change of uncommitted) {
    const holding = holdings.get(change.path) ?? {};
    // A secret that was there before a step touched it is the user's own, and is not even offered.
    const isIn = hasStepsWork(holding) && (!change.unstored || (change.hazard === "secret" && !holding.foreign?.alone));
    (isIn ? candidate.changes : candidate.leftOut).push(change);
    const kind = isIn && stakeIn(holding, change);
    if (kind) candidate.stakes.push({ path: change.path, kind });
  }
  return candidate;
}

function stakeIn({ foreign, accepted }: Holding, { hazard, after }: Uncommitted): Stake["kind"] | undefined {
  return hazard && !isSameEntry(accepted, after) ? hazard : foreign?.owner;
}
