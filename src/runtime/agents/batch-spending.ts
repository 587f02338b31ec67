// What each run of a batch has spent, kept apart from the run so that deleting it gives no money back.
import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseJson } from "../../base/parse-json.ts";
import type { Amounts } from "../../engine/amounts.ts";
import type { Run } from "../../engine/run.ts";
import { isRunId } from "../../store/run-id.ts";
import { allRuns, type RunStore } from "../../store/run-store.ts";
import { namesIn, OWN_NUMBER } from "../../support/paths.ts";
import type { Settings } from "../../support/settings.ts";

const shelfOf = ({ runsDir }: Settings): string => join(runsDir, ".batches");
/** The name is cleaned, since an imported run may have any text as its batch id. */
const folderOf = (batch: string, settings: Settings): string => join(shelfOf(settings), nameOf(batch));
const nameOf = (batch: string): string => batch.replace(/\W/g, "_");

export function keepSpending({ id, unattended, spent }: Run, settings: Settings): void {
  if (!unattended?.batch) return;
  const folder = folderOf(unattended.batch.id, settings);
  const [file, draft] = [join(folder, id), join(folder, `${id}.${OWN_NUMBER}`)];
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  writeFileSync(draft, JSON.stringify(spent), { mode: 0o600 });
  renameSync(draft, file);
}

/** What the batch's deleted runs had spent. `stored` are the ids of the runs that remain. */
export function spentByDeleted(batch: string, stored: Set<string>, settings: Settings): Amounts[] {
  const folder = folderOf(batch, settings);
  return namesIn(folder)
    .filter((id) => isRunId(id) && !stored.has(id))
    .map((id) => (parseJson(readFileSync(join(folder, id), "utf8")) ?? {}) as Amounts);
}

/** Removes the notes of each batch that has no run left. */
export async function forgetBatches(store: RunStore, settings: Settings): Promise<void> {
  const kept = namesIn(shelfOf(settings));
  const runs = kept.length > 0 ? await allRuns(store, { kind: "steps" }) : [];
  const living = new Set(runs.map(({ batch = "" }) => nameOf(batch)));
  for (const name of kept) if (!living.has(name)) rmSync(folderOf(name, settings), { recursive: true, force: true });
}
