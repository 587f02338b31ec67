// Whose change is whose: for each file that differs from `HEAD`, who made it differ.
import { type Author, type Change, type Entry, isSameEntry, type Link } from "./chain.ts";

/** A link with what Git says of it. */
export interface ReadLink extends Pick<Link, "number" | "author" | "takes"> {
  /** On disk. */
  changes: (Change & {
    renamedFrom?: string;
    /** Git ignored the path until this link, so the file may have been there all along. */
    isRevealed?: boolean;
  })[];
  /** In `HEAD`. */
  committed: Change[];
}

export interface Holding {
  committed?: Entry;
  disk?: Entry;
  /** A step's work is in it. */
  isSteps?: boolean;
  /** A check wrote it, and no step has since. */
  isChecks?: boolean;
  /** Work that is not the run's may be in it. `alone` is the file with that work and none of a step's. */
  theirs?: { owner: "user" | "setUp"; alone?: { entry?: Entry } };
  /** The file as a person has let it be committed. */
  accepted?: Entry;
}

export type Holdings = ReadonlyMap<string, Holding>;

const USERS: Holding["theirs"] = { owner: "user" };

export function holdingsOf(links: readonly ReadLink[]): Holdings {
  const holdings = new Map<string, Holding>();
  const targets = new Set(links.flatMap(({ author }) => (author.kind === "restore" ? author.target : [])));
  const earlier = new Map<number, Holdings>();
  for (const link of links) {
    const { author, number, takes = [] } = link;
    const atTarget = author.kind === "restore" ? earlier.get(author.target) : undefined;
    for (const [path, after] of changedBy(link, holdings, atTarget)) holdings.set(path, after);
    for (const path of takes) holdings.set(path, taken(holdings.get(path) ?? {}, author));
    if (targets.has(number)) earlier.set(number, new Map(holdings));
  }
  return holdings;
}

/** A file such as a report or a new snapshot. No gate holds it against the agent. */
export function isChecksOwn(holding: Holding | undefined): boolean {
  return holding?.isChecks === true && !holding.committed && !holding.theirs;
}

function changedBy({ author, changes, committed }: ReadLink, holdings: Holdings, atTarget?: Holdings): Holdings {
  const onDisk = new Map(changes.map((change) => [change.path, change]));
  const inHead = new Map(committed.map((change) => [change.path, change]));
  const changed = new Map<string, Holding>();
  for (const [path, { before }] of new Map([...inHead, ...onDisk])) {
    const [change, commit] = [onDisk.get(path), inHead.get(path)];
    const was: Holding = holdings.get(path) ?? { committed: before, disk: before };
    const now = { ...was, ...(change && { disk: change.after }), ...(commit && { committed: commit.after }) };
    if (isClean(now)) {
      // Their work may only be in a stash, unless it has been committed or they have dropped it themselves.
      const isSettled = (commit && !isClean(was)) || author.kind === "nobody";
      const isChecks = !now.disk && was.isChecks;
      changed.set(path, {
        committed: now.committed,
        disk: now.disk,
        isChecks,
        theirs: isSettled ? undefined : was.theirs,
      });
    } else if (change || isClean(was)) {
      const source = holdings.get(change?.renamedFrom ?? "");
      const theirs = now.theirs ?? (change?.isRevealed ? USERS : source?.theirs && { owner: source.theirs.owner });
      const isFound = change?.isRevealed && author.kind !== "step";
      changed.set(path, written({ ...now, theirs }, was, isFound ? { kind: "nobody" } : author, atTarget?.get(path)));
    } else changed.set(path, now);
  }
  return changed;
}

function written(now: Holding, was: Holding, author: Author, atTarget: Holding | undefined): Holding {
  const { committed, disk, theirs, accepted } = now;
  const base = { committed, disk, theirs, accepted };
  const theirsAlone = (owner: "user" | "setUp"): Holding => ({ ...base, theirs: { owner, alone: { entry: disk } } });
  switch (author.kind) {
    case "nobody":
      return was.isSteps ? { ...base, isSteps: true, theirs: USERS } : theirsAlone("user");
    case "setUp":
      return theirsAlone("setUp");
    case "arrival":
      return { ...base, isSteps: true, theirs: USERS };
    case "git":
      return theirs && isTheirsAlone(was) ? theirsAlone(theirs.owner) : now;
    case "check":
      // A formatter leaves a step's file the step's.
      return { ...base, isSteps: was.isSteps || author.shared, isChecks: was.isChecks || !was.isSteps };
    case "restore":
      if (atTarget?.isChecks && !isClean(atTarget)) return { ...base, isChecks: true, isSteps: atTarget.isSteps };
      if (theirs && atTarget && isTheirsAlone(atTarget)) return theirsAlone(theirs.owner);
  }
  return { ...base, isSteps: !isTheirsAlone(now) };
}

function taken(holding: Holding, { kind }: Author): Holding {
  if (kind === "approval") return { ...holding, theirs: undefined, accepted: holding.disk };
  if (kind === "check" || kind === "step") return { ...holding, isChecks: kind === "check", isSteps: kind === "step" };
  return { ...holding, theirs: holding.theirs ?? USERS };
}

function isClean({ committed, disk }: Holding): boolean {
  return isSameEntry(committed, disk);
}

function isTheirsAlone({ theirs, disk }: Holding): boolean {
  return theirs?.alone !== undefined && isSameEntry(theirs.alone.entry, disk);
}
