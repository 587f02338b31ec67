// Where a run stands with its proof, for a reader who comes to it at any time after its end.
import { checksOf } from "../engine/checks.ts";
import { idsOf, type Step } from "../engine/run.ts";
import type { Gap } from "../proof/gaps.ts";
import { describeGap } from "./gaps.ts";
import { type Proof, proofView, type TestsView } from "./proof.ts";
import { type Fact, factsOf } from "./proof-text.ts";
import { HEADINGS } from "./tests.ts";

/** Where the code that a run ended on is now. */
export type Whereabouts =
  /** At the tip of its branch. */
  | { at: "tip" }
  /** In another commit. The tip has moved on, or has gone. */
  | { at: "commit"; tip?: string }
  /** In its folder, not yet committed. */
  | { at: "folder" }
  /** Only in its checkpoint. `differing` are the files that its folder now has otherwise. */
  | { at: "checkpoint"; differing: string[] };

/** What closes a gap: another run, doing steps again, or a `stepgate proof` that makes evidence. */
type Mend = "newRun" | "rewind" | "prove";

export interface Judged {
  /**
   * Only a branch's tip is `proved`. The same code is `provedEarlier` in another commit, and `provedOnceCommitted` in
   * the folder. It is `unchecked` if only evidence is missing, and `unprovable` if the workflow has no lasting check.
   */
  state: "proved" | "provedEarlier" | "provedOnceCommitted" | "unchecked" | "unproved" | "unprovable";
  where: Whereabouts;
  /** Absent while no commit has the code. */
  commit?: string;
  tree: string;
  base?: string;
  /** The gaps in words, but for missing evidence, which `state` tells of. */
  missing: string[];
  mend?: Mend;
  tests?: TestsView;
  /** The rest of what `stepgate proof` says. */
  facts: Fact[];
  /** The steps whose checks have passed on the final code, in a clean checkout. */
  confirmed: string[];
}

export type Unjudged =
  | { state: "unfinished" | "noRepository" }
  /** `cause` is the other machine, the folder that has gone, or an error. */
  | { state: "elsewhere" | "gone" | "unreadable"; cause: string };

export type Standing = Judged | Unjudged;

const WHEN_HELD = {
  tip: "proved",
  commit: "provedEarlier",
  folder: "provedOnceCommitted",
  checkpoint: "unproved",
} as const;
/** The other gaps say in their own words what mends them. The first that applies is the one to take. */
const MENDS: Record<Mend, Gap["kind"][]> = {
  newRun: ["otherWorkflow", "otherProject", "noStep", "otherGates", "otherOrder", "noCheckpoint"],
  rewind: [
    "waived",
    "skipped",
    "changedAfter",
    "dirtySubmodules",
    "unstored",
    "editedSinceAccepted",
    "approvedOther",
    "reviewedOther",
    "check",
    "broken",
    "unaccepted",
    "nothingShown",
  ],
  prove: ["noEvidence", "noCheckout"],
};

export function standingOf(proof: Proof, where: Whereabouts): Judged {
  const { gaps, commit, tree, base, run } = proof;
  const view = proofView(proof, []);
  const state = stateOf(view.gaps, where);
  const lists = Object.values(HEADINGS);
  return {
    ...{ state, where, tree, base },
    commit: where.at === "tip" || where.at === "commit" ? commit : undefined,
    missing: gaps.filter(({ kind }) => kind !== "noEvidence").map(describeGap),
    mend: (Object.keys(MENDS) as Mend[]).find((mend) => gaps.some(({ kind }) => MENDS[mend].includes(kind))),
    tests: view.tests,
    facts: factsOf(view).filter(({ text }) => !lists.includes(text)),
    confirmed: gaps.length === 0 ? idsOf(run?.steps.filter(hasLastingChecks) ?? []) : [],
  };
}

function hasLastingChecks({ plan }: Step): boolean {
  return checksOf(plan).every(({ expect, lasting }) => !expect && lasting !== false);
}

function stateOf(gaps: Gap["kind"][], { at }: Whereabouts): Judged["state"] {
  if (gaps.length === 0) return WHEN_HELD[at];
  if (gaps.includes("noChecks")) return "unprovable";
  return at !== "checkpoint" && gaps.every((kind) => kind === "noEvidence") ? "unchecked" : "unproved";
}
