// Whether a run may be deleted.
import { type Refusal, refuse } from "./refusal.ts";
import type { Instant, Run } from "./run.ts";

export interface Deletion {
  /** Its stored ancestors, nearest first. The list stops at the first one that was deleted. */
  ancestors: string[];
  /** The run's `updatedAt` when the person looked at it. */
  seenAt?: Instant;
}

/** A parent reads its child's results, so a child is deleted only with it, unless the parent has gone. */
export function againstDeleting(
  { id, updatedAt }: Pick<Run, "id" | "updatedAt">,
  { ancestors, seenAt = updatedAt }: Deletion,
): Refusal | undefined {
  const top = ancestors.at(-1);
  if (top) return refuse("invalid_arguments", `${id} is a child run. Delete ${top} instead.`);
  if (seenAt !== updatedAt)
    return refuse("stale_ticket", `${id} has changed since ${seenAt}. Look at it again before you decide.`);
  return undefined;
}
