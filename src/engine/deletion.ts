// Whether a run may be deleted.
import { type Refusal, refuse } from "./refusal.ts";
import type { Instant, Run } from "./run.ts";

export interface Deletion {
  /** The runs above it that are still stored, nearest first, as far as the first that has gone. */
  ancestors: string[];
  /** Its last change, as whoever deletes it saw it. */
  seenAt?: Instant;
}

/** A parent reads its child's results, so a child goes only with it. One whose parent has gone stands alone. */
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
