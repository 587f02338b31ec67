// Which changes a restore leaves in place.
import { type Author, type Change, isSameEntry, outlivesRestore } from "./chain.ts";

/** `since` is every change after the restore's target, in order. A reset stays where it only undid an earlier move of `HEAD`. */
export function changesThatStay(since: (Change & { author: Author })[]): Set<Change> {
  const [staying, beforeMoves] = [new Set<Change>(), new Map<string, Change["before"][]>()];
  for (const change of since) {
    const { path, author, before, after } = change;
    const earlier = author.kind === "git" ? (beforeMoves.get(path) ?? []) : undefined;
    if (outlivesRestore(author) || earlier?.some((entry) => isSameEntry(entry, after))) staying.add(change);
    if (earlier && outlivesRestore(author)) beforeMoves.set(path, [...earlier, before]);
  }
  return staying;
}
