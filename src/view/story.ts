// The entries of a history that are news to a person, in the order in which things happened. The page loads this too.
import type { Plan } from "../engine/plan.ts";
import type { Attempt } from "./attempt.ts";
import type { HistoryEntry } from "./history.ts";

/** The server's own bookkeeping. */
const UNTOLD = new Set<HistoryEntry["type"]>([
  ...(["workClaimed", "workCutShort", "childrenOrphaned", "orphansCancelled", "checkpointTaken"] as const),
  ...(["reviewPrepared", "agentStarted", "childAgentRan", "noticeClaimed", "wrapUpBegan", "landingClaimed"] as const),
]);

type AttemptOf = WeakMap<HistoryEntry, Attempt>;

export function storyOf(history: HistoryEntry[], plan: Plan, attemptOf: AttemptOf): HistoryEntry[] {
  const loops = new Set(plan.steps.flatMap(({ id, forEach }) => (forEach ? id : [])));
  /** By ticket. An attempt that waited has its changed files recorded twice. */
  const toldCounts = new Map<number | undefined, number | undefined>();
  const story: HistoryEntry[] = [];
  for (const entry of history) {
    const { type, step = "", ticket, count } = entry;
    if (type === "filesChanged") {
      if (count !== (toldCounts.get(ticket) ?? 0)) story.splice(placeOfChanges(story, entry, attemptOf), 0, entry);
      toldCounts.set(ticket, count);
    } else if (isNews(entry, attemptOf.get(entry), loops.has(step))) story.push(entry);
  }
  return story;
}

function isNews(entry: HistoryEntry, attempt: Attempt | undefined, isOfLoop: boolean): boolean {
  switch (entry.type) {
    case "claimReleased":
      return attempt?.interruptions.includes(entry) === true;
    // A loop's own step succeeds as soon as it has its items, long before they are done.
    case "stepStarted":
    case "stepSucceeded":
      return !isOfLoop;
    case "runStarted":
    case "carrierChanged":
      return entry.revision > 1;
    case "noticeEnded":
      return entry.text !== undefined;
    case "holdLifted":
      return entry.by !== undefined;
    // Without evidence it only notes that a check or a commit has written files.
    case "checksRan":
      return Boolean(entry.checks?.length);
    case "filesProtected":
      return entry.count !== undefined;
    // The run's final commit is recorded on its last step. If it had nothing to commit, that is no news.
    case "stepCommitted":
      return entry.id !== undefined || !attempt?.wrapUp || isEarlier(entry, attempt.wrapUp);
    default:
      return !UNTOLD.has(entry.type);
  }
}

/** Changes are recorded after their attempt's end, but are shown before it, since that is when they were made. */
function placeOfChanges(story: HistoryEntry[], changes: HistoryEntry, attemptOf: AttemptOf): number {
  const isBefore = (entry: HistoryEntry): boolean =>
    entry.revision !== changes.revision ||
    entry.type === "filesChanged" ||
    (attemptOf.get(entry) === attemptOf.get(changes) && ["stepStarted", "agentRan"].includes(entry.type));
  return story.findLastIndex(isBefore) + 1;
}

export function isEarlier(one: HistoryEntry, other: HistoryEntry): boolean {
  return (one.revision - other.revision || one.index - other.index) < 0;
}
