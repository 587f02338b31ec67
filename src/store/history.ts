import { randomUUID } from "node:crypto";
import type { RunEvent } from "../engine/events.ts";
import { Evolution, newRun } from "../engine/evolve.ts";
import type { Run } from "../engine/run.ts";
import { eventsIn, FORMAT, isReadable } from "./older-formats.ts";
import { isRunId } from "./run-id.ts";
import { StorageError } from "./storage-error.ts";

/** A page of history ends with the record that takes it past this size. */
export const PAGE_BYTES = 8 * 1024 * 1024;

/** The events of one revision, which are stored together or not at all. */
export interface HistoryRecord {
  format: number;
  revision: number;
  events: RunEvent[];
}

/** Folds records into a run, or into nothing to replay one from its start. Stops at what a later release wrote. */
export function replay(run: Run | undefined, records: HistoryRecord[]): Run {
  if (run?.isFromLaterRelease) return run;
  const firstUnknown = records.findIndex((record) => !isReadable(record));
  const known = firstUnknown < 0 ? records : records.slice(0, firstUnknown);
  if (!run && firstUnknown === 0) throw new StorageError("it was written by a later release of Stepgate");

  const evolution = new Evolution(run ?? begin(known[0]?.events[0]));
  for (const record of known) for (const event of eventsIn(record, evolution.run)) evolution.apply(event);
  const next = evolution.run;
  next.revision += known.length;
  if (firstUnknown >= 0) next.isFromLaterRelease = true;
  return next;
}

export function recordAfter(run: Run | undefined, events: RunEvent[]): HistoryRecord {
  if (run?.isFromLaterRelease) {
    throw new StorageError(`${run.id} was changed by a later release of Stepgate, so this one can only read it`);
  }
  return { format: FORMAT, revision: (run?.revision ?? 0) + 1, events };
}

/** The run that a whole history leads to, if it is fit to be stored. */
export function replayWhole(records: HistoryRecord[]): Run {
  const run = replay(undefined, records);
  if (!isRunId(run.id)) throw new StorageError("its id is malformed");
  if (run.isFromLaterRelease) throw new StorageError("it was changed by a later release of Stepgate");
  if (records.some(({ revision }, index) => revision !== index + 1))
    throw new StorageError("a record of its history is missing");
  return run;
}

/** Lets a writer tell its own record from a rival's for the same revision. */
export function newRecordId(): string {
  return randomUUID().slice(-12);
}

function begin(event: RunEvent | undefined): Run {
  if (event?.type !== "runCreated") throw new StorageError("its history does not begin with the run's creation");
  const { type: _, at, ...origin } = event;
  return newRun(origin, at);
}
