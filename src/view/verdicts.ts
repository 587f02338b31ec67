// What people decided about an attempt, in words.

import type { Person } from "../engine/run.ts";
import type { Attempt } from "./attempt.ts";
import type { WholeAttempts } from "./whole-attempts.ts";

export const VERBS = { stepApproved: "approved", stepRejected: "rejected", stepWaived: "waived" } as const;

export interface Decision {
  /** To be followed by "by" and a name. */
  what: string;
  by: Person;
  comment?: string;
}

/** Oldest first. */
export function decisionsOn(attempts: WholeAttempts, attempt: Attempt | undefined): Decision[] {
  const { verdicts = [], consents = [] } = attempt ?? {};
  return [...verdicts, ...consents]
    .sort((one, other) => one.index - other.index)
    .flatMap((entry) =>
      attempts.events([entry], "stepApproved", "stepRejected", "stepWaived").map(({ type, by, comment }) => ({
        what: consents.includes(entry) ? "its commit allowed" : VERBS[type],
        by,
        comment,
      })),
    );
}
