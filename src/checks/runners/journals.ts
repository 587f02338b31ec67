// Reads the journals that runners wrote from within.
import { join } from "node:path";
import { isJsonObject, type Json } from "../../base/json.ts";
import { parseJson } from "../../base/parse-json.ts";
import { filesIn, readWithin } from "./files.ts";
import { CUT_SHORT, failureOf, type RawResult } from "./runner.ts";

export function readJournals(scratch: string): { results: RawResult[]; isPartial: boolean; isPicked: boolean } {
  const runs: { results: RawResult[]; owner: Json }[] = [];
  const excused = new Set<Json>();
  let isPartial = false;
  let isPicked = false;
  for (const journal of filesIn(join(scratch, "journals"), ["*"])) {
    const results: RawResult[] = [];
    let owner: Json = null;
    let unfinished: string | undefined;
    let reason = "";
    for (const line of readWithin(scratch, journal).split("\n")) {
      const entry = parseJson(line) ?? null;
      if (!isJsonObject(entry)) continue;
      if (typeof entry.began === "string") unfinished = entry.began;
      if (typeof entry.reason === "string") reason = entry.reason.trim();
      if (entry.ended) unfinished = undefined;
      if (entry.leftOut) isPartial = true;
      if (entry.picked) isPicked = true;
      if (entry.excused) excused.add(entry.excused);
      owner = entry.parent ?? entry.excused ?? owner;
      const result = resultOf(entry.test ?? null);
      if (result) results.push(result);
    }
    if (unfinished !== undefined) results.push(failureOf(unfinished, reason || CUT_SHORT));
    runs.push({ results, owner });
  }
  const results = runs.flatMap((run) => run.results.map((each) => ({ ...each, isExcused: excused.has(run.owner) })));
  return { results, isPartial, isPicked };
}

function resultOf(test: Json): RawResult | undefined {
  if (!isJsonObject(test)) return undefined;
  const { file, name, status, message, isInline } = test;
  if (typeof file !== "string" || typeof name !== "string") return undefined;
  if (status !== "passed" && status !== "failed" && status !== "skipped") return undefined;
  return {
    file,
    name,
    status,
    ...(typeof message === "string" && { message }),
    ...(isInline === true && { isInline }),
  };
}
