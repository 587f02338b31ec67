// Moves runs between stores as lines of JSON: one run, with its whole history, to a line.
import { isDeepStrictEqual } from "node:util";
import { isJsonObject, type Json } from "../base/json.ts";
import { parseJson } from "../base/parse-json.ts";
import type { Run } from "../engine/run.ts";
import { messageOf } from "../support/errors.ts";
import { type HistoryRecord, replayWhole } from "./history.ts";
import { allRuns, type Listing, type RunStore, wholeHistory } from "./run-store.ts";

const EXPORT_FORMAT = 1;
const INSTANT = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/;

/** One line cannot be imported, which says nothing of the others. */
export class BadLine extends Error {}

export type Imported = "added" | "updated" | "unchanged";

/** A child means nothing without its parent, so naming one exports its whole family. */
export function rootsOf(named: Run[]): string[] {
  return [...new Set(named.map(({ id, parent }) => parent?.root ?? id))];
}

/** The histories that an export of every run must leave out. */
export async function damagedRuns(store: RunStore): Promise<Listing["unreadable"]> {
  const { unreadable } = await store.list({}, { limit: 1 });
  return unreadable.filter(({ file }) => /^run_\w+\.jsonl$/.test(file));
}

/** Of the top-level runs, or of one run's children. Oldest first. */
export async function idsToExport(store: RunStore, parent?: string): Promise<string[]> {
  return (await allRuns(store, { parent }, "created_at")).map(({ run_id }) => run_id).reverse();
}

/** Children come first, so that no server sees an imported parent without them and starts them afresh. */
export async function* exportRun(store: RunStore, id: string): AsyncGenerator<string> {
  const history = await wholeHistory(store, id);
  if (history.length === 0) return;
  if (history.some(({ events }) => events.some(({ type }) => type === "childStarted"))) {
    for (const child of await idsToExport(store, id)) yield* exportRun(store, child);
  }
  const line = JSON.stringify({ stepgate_export: EXPORT_FORMAT, run_id: id, history });
  // JSON allows these two raw, and many readers of lines, Node's among them, would break the line there.
  yield `${line.replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029")}\n`;
}

/** A run that is here already is replaced only by a history that continues its own. */
export async function importRun(store: RunStore, line: string): Promise<Imported> {
  const { id, history } = parseLine(line);
  const present = await wholeHistory(store, id);
  if (present.slice(0, history.length).some((record, index) => !isDeepStrictEqual(record, history[index])))
    throw new BadLine(`${id} has gone another way here, and is left as it is`);
  if (present.length >= history.length) return "unchanged";
  // Adding the new records one by one would show servers the states between, whose blocks they would run again.
  if (present.length > 0) await store.delete(id);
  await store.restore(history);
  return present.length > 0 ? "updated" : "added";
}

export function parseLine(line: string): { id: string; history: HistoryRecord[] } {
  const parsed = parseJson(line);
  if (parsed === undefined) throw new BadLine("it is not JSON, or was cut short");
  const { stepgate_export: format, history: records } = isJsonObject(parsed) ? parsed : {};
  if (typeof format === "number" && format > EXPORT_FORMAT)
    throw new BadLine("it was exported by a later release of Stepgate");
  if (format !== EXPORT_FORMAT || !Array.isArray(records) || !records.every(isRecord))
    throw new BadLine("it is not a run that `stepgate export` wrote");
  const history = records as unknown as HistoryRecord[];
  try {
    return { id: replayWhole(history).id, history };
  } catch (error) {
    throw new BadLine(messageOf(error));
  }
}

function isRecord(record: Json): boolean {
  const events = isJsonObject(record) && record.events;
  return Array.isArray(events) && events.every((event) => isJsonObject(event) && INSTANT.test(String(event.at)));
}
