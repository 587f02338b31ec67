// Whose change is whose: for each file that the chain has touched, who made it what it is.
import { type Author, type Change, type Entry, isSameEntry, type Link } from "./chain.ts";

/** A link with what Git says of it. */
export interface LinkChanges extends Pick<Link, "number" | "author" | "adopts"> {
  /** On disk. */
  changes: (Change & {
    renamedFrom?: string;
    /** Git ignored the path until this link, so the file may have been there all along. */
    isRevealed?: boolean;
  })[];
  /** In `HEAD`. */
  committed: Change[];
  /** The paths that it put into the index. */
  staged?: string[];
}

export interface Holding {
  committed?: Entry;
  disk?: Entry;
  /** Absent if it was not the run. It is `either` if a check wrote it while an agent may have been writing too. */
  writer?: "step" | "check" | "either";
  /** Uncommitted work that is not the run's. `alone` is the file as it was before a step added to that work. */
  foreign?: { owner: "user" | "setUp"; alone?: { entry?: Entry } };
  /** The file as a person has let it be committed. */
  accepted?: Entry;
}

export type Holdings = ReadonlyMap<string, Holding>;

const USERS: Holding["foreign"] = { owner: "user" };

export function holdingsOf(links: readonly LinkChanges[]): Holdings {
  const holdings = new Map<string, Holding>();
  const targets = new Set(links.flatMap(({ author }) => (author.kind === "restore" ? author.target : [])));
  const earlier = new Map<number, Holdings>();
  for (const link of links) {
    const { author, number, adopts = [], staged = [] } = link;
    const atTarget = author.kind === "restore" ? earlier.get(author.target) : undefined;
    for (const [path, after] of changedBy(link, holdings, atTarget)) holdings.set(path, after);
    // An agent that runs a generator again writes the same bytes, so staging is its only way to ask for the file.
    const asked = author.kind === "step" ? staged.filter((path) => holdings.get(path)?.writer === "check") : [];
    for (const path of [...adopts, ...asked]) holdings.set(path, adopted(holdings.get(path) ?? {}, author));
    if (targets.has(number)) earlier.set(number, new Map(holdings));
  }
  return holdings;
}

export function hasStepsWork(holding: Holding | undefined): boolean {
  return holding?.writer === "step" || holding?.writer === "either";
}

/** A new file such as a report or a snapshot. */
export function isAddedByCheck({ writer, committed, foreign }: Holding): boolean {
  return (writer === "check" || writer === "either") && !committed && !foreign;
}

export function isRewrittenByCheck(holding: Holding): boolean {
  return holding.writer === "check" && holding.committed !== undefined && !isClean(holding);
}

function changedBy({ author, changes, committed }: LinkChanges, holdings: Holdings, atTarget?: Holdings): Holdings {
  const onDisk = new Map(changes.map((change) => [change.path, change]));
  const inHead = new Map(committed.map((change) => [change.path, change]));
  const changed = new Map<string, Holding>();
  for (const [path, { before }] of new Map([...inHead, ...onDisk])) {
    const [change, commit] = [onDisk.get(path), inHead.get(path)];
    const was: Holding = { committed: before, disk: before, ...holdings.get(path) };
    const source = holdings.get(change?.renamedFrom ?? "")?.foreign;
    const foreign = was.foreign ?? (change?.isRevealed ? USERS : source && { owner: source.owner });
    const moved = {
      ...was,
      foreign,
      ...(change && { disk: change.after }),
      ...(commit && { committed: commit.after }),
    };
    const by: Author = change?.isRevealed && author.kind !== "step" ? { kind: "nobody" } : author;
    const now = change || isClean(was) ? written(moved, was, by, atTarget?.get(path)) : moved;
    // Work that has only left the disk may come back from a stash.
    const isGone = isClean(now) && ((commit && !isClean(was)) || author.kind === "nobody");
    changed.set(path, isGone ? { ...now, foreign: undefined } : now);
  }
  return changed;
}

function written(now: Holding, was: Holding, author: Author, atTarget: Holding | undefined): Holding {
  const leftBy = (owner: "user" | "setUp"): Holding => {
    return { ...now, writer: undefined, foreign: { owner, alone: { entry: now.disk } } };
  };
  const heldWork = hasStepsWork(was) && !isClean(was);
  switch (author.kind) {
    case "nobody":
      if (author.isForRun) break;
      return heldWork ? { ...now, foreign: USERS } : leftBy("user");
    case "setUp":
      return leftBy("setUp");
    case "arrival":
      return isClean(now) ? { ...now, writer: undefined, foreign: undefined } : { ...leftBy("user"), writer: "step" };
    case "git":
      if (isClean(now)) return now;
      // `HEAD` may have moved without the disk, as when a commit is taken back or a submodule is bumped.
      if (isClean(was)) return was.writer === "step" ? now : leftBy("user");
      return now.foreign && !was.writer ? leftBy(now.foreign.owner) : now;
    case "check":
      // A formatter leaves a step's file the step's.
      return heldWork ? now : { ...now, writer: author.shared ? "either" : "check" };
    case "restore":
      if (!atTarget || isClean(atTarget) || atTarget.writer === "step") break;
      if (atTarget.writer) return { ...now, writer: atTarget.writer };
      if (now.foreign) return leftBy(now.foreign.owner);
  }
  // To tidy a check's file away is no work.
  if (!now.disk && isAddedByCheck(was)) return now;
  const isForeign = now.foreign?.alone && isSameEntry(now.foreign.alone.entry, now.disk);
  return { ...now, writer: isForeign ? undefined : "step" };
}

function adopted(holding: Holding, { kind }: Author): Holding {
  if (kind === "approval") return { ...holding, foreign: undefined, accepted: holding.disk };
  if (kind === "check" || kind === "step") return { ...holding, writer: kind };
  return { ...holding, foreign: holding.foreign ?? USERS };
}

function isClean({ committed, disk }: Holding): boolean {
  return isSameEntry(committed, disk);
}
