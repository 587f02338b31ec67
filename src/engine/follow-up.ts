// A follow-up is a run that changes a completed run's change, and is held to the gates that came last in that one.
import type { Showing } from "../proof/comparison.ts";
import type { Testimony } from "../proof/testimony.ts";
import type { FileChange } from "./code.ts";
import type { Plan } from "./plan.ts";

export interface FollowUp {
  /** A revision adds a commit for a reviewer. A mend makes the change again, on a branch that it no longer fits. */
  kind: "revision" | "mend";
  /** The first run of the change. */
  first: string;
  by: string;
  comment?: string;
  /** The commit that had the change until now. */
  tip: string;
  /** The commit that the whole change is made on. */
  began: string;
  /** Its tests must stay shown. */
  showing: Showing;
  /** What the runs before it say for the change, and the plan of the first. They may be deleted before it is. */
  earlier: { testimony: Testimony; plan: Plan; changes: { step: string; files: FileChange[]; more?: number }[] };
}

/**
 * Takes the steps, outline and gaps from the earlier runs, and the code from the follow-up. Earlier approvals and
 * reviews are marked as being of other code.
 */
export function followedUp({ kind, first, by, comment, earlier: { testimony } }: FollowUp, own: Testimony): Testimony {
  const { workflow, title, outline, steps, gaps, waivers, approvals, reviews, agents, follow_ups = [] } = testimony;
  const outdated = <Word>(word: Word): Word => ({ ...word, on_tree: false });
  return {
    ...{ ...own, workflow, title, outline, steps },
    gaps: [...own.gaps, ...gaps],
    waivers: [...waivers, ...own.waivers],
    approvals: [...approvals.map(outdated), ...own.approvals],
    reviews: [...reviews.map(outdated), ...own.reviews],
    agents: [...new Set([...agents, ...own.agents])],
    follow_ups: [...follow_ups, { run_id: own.run_id, follows: first, kind, by, comment }],
  };
}
