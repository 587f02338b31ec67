// Where testimony comes from: the store, what deleted runs have left, and a file.
import { mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isJsonObject } from "../../base/json.ts";
import { parseJson } from "../../base/parse-json.ts";
import { recordsFolderOf } from "../../checks/folders.ts";
import type { Run } from "../../engine/run.ts";
import { summarize } from "../../engine/summary.ts";
import { endingsOf } from "../../engine/testimony.ts";
import { dependsOnCommit } from "../../proof/kept-files.ts";
import { RECORD_FORMAT, type Testimony } from "../../proof/testimony.ts";
import { type HistoryRecord, replayWhole } from "../../store/history.ts";
import { eventsIn } from "../../store/older-formats.ts";
import { allEvents, allRuns, type RunStore } from "../../store/run-store.ts";
import { parseLine } from "../../store/transfer.ts";
import { messageOf } from "../../support/errors.ts";
import type { Settings } from "../../support/settings.ts";
import { type Witness, type WitnessSource, witnessOf } from "./witnesses.ts";

export async function storedWitnesses(store: RunStore, gitFolder: string, settings: Settings): Promise<WitnessSource> {
  const folder = proofsFolderOf(gitFolder, settings);
  const others = readdirSync(folder).flatMap((name) => {
    const kept = name.endsWith(".json") && parseJson(readFileSync(join(folder, name), "utf8"));
    return isJsonObject(kept) && kept.format === RECORD_FORMAT ? (kept.witnesses as unknown as Witness[]) : [];
  });
  return {
    summaries: await allRuns(store, { kind: "steps" }),
    load: (id) => store.load(id),
    events: (id) => allEvents(store, id),
    others,
  };
}

/** For a run that is about to be deleted, since a commit that it proved stays proved. */
export function keepTestimony(run: Run, settings: Settings): void {
  const witnesses = endingsOf(run)
    .filter(({ steps }) => steps.some(({ plan }) => plan.verify || plan.tests))
    .map(witnessOf)
    .flatMap(({ testimony, plan }) => (testimony.gaps.every(dependsOnCommit) ? { testimony, plan } : []));
  if (!run.repository || witnesses.length === 0) return;
  const file = join(proofsFolderOf(run.repository.gitFolder, settings), run.id);
  writeFileSync(`${file}.draft`, JSON.stringify({ format: RECORD_FORMAT, witnesses }), { mode: 0o600 });
  renameSync(`${file}.draft`, `${file}.json`);
}

/** Each line is a proof's record or an exported run. Nothing in it says which commands are run. */
export function witnessesIn(text: string): WitnessSource {
  const [runs, others] = [new Map<string, { run: Run; history: HistoryRecord[] }>(), [] as Witness[]];
  const whole = parseJson(text);
  for (const [at, line] of (isJsonObject(whole) ? [JSON.stringify(whole)] : text.split("\n")).entries()) {
    try {
      const value = parseJson(line);
      if (isJsonObject(value) && "proof_record" in value) others.push({ testimony: readRecord(value) });
      else if (line.trim()) {
        const { history } = parseLine(line.trim());
        const run = replayWhole(history);
        runs.set(run.id, { run, history });
      }
    } catch (error) {
      throw new Error(`Line ${at + 1} cannot be read: ${messageOf(error)}.`);
    }
  }
  return {
    summaries: [...runs.values()].map(({ run }) => summarize(run)).reverse(),
    load: async (id) => runs.get(id)?.run,
    events: async (id) => runs.get(id)?.history.flatMap((record) => [...eventsIn(record)]) ?? [],
    others,
  };
}

function readRecord({ proof_record: format, run }: Record<string, unknown>): Testimony {
  if (format !== RECORD_FORMAT) throw new Error(`it is a record in format ${format}, which this release does not know`);
  const testimony = run as Testimony | undefined;
  const lists = ["trees", "patches", "gaps", "steps", "showings", "waivers", "approvals", "reviews", "agents"] as const;
  const isWhole = lists.every((key) => Array.isArray(testimony?.[key])) && Array.isArray(testimony?.outline?.steps);
  if (!testimony || !isWhole || /(^|\/)\.\.(\/|$)/.test(testimony.folder)) throw new Error("the record is not whole");
  return testimony;
}

function proofsFolderOf(gitFolder: string, settings: Settings): string {
  const folder = join(recordsFolderOf(gitFolder, settings), "proofs");
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return folder;
}
