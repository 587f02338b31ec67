// A person who has mended what holds up one run has mended it for the rest of its batch.
import { commonFaultsOf } from "../engine/carrying.ts";
import type { RetryNow } from "../engine/commands.ts";
import { isRefusal } from "../engine/refusal.ts";
import type { Run } from "../engine/run.ts";
import { batchOf } from "./agents/pools.ts";
import { withMendedSuite } from "./proof/retrying.ts";
import type { Receipt } from "./receipt.ts";
import type { Runs } from "./runs.ts";
import type { Surroundings } from "./work/assignment.ts";

export async function retryWithBatch(
  run: Run,
  asked: RetryNow,
  runs: Runs,
  { store, settings }: Pick<Surroundings, "store" | "settings">,
): Promise<Receipt> {
  const command = await withMendedSuite(run, asked, settings);
  if (isRefusal(command)) return { run, refusal: command };
  const faults = commonFaultsOf(run);
  const others = faults.length > 0 ? (await batchOf(store, run)).filter(({ run_id }) => run_id !== run.id) : [];
  // These go first, since they may start as soon as a hold is lifted.
  for (const { run_id, status } of others)
    if (command.mended && status === "queued") await runs.submit(run_id, command);
  const isHeldAlike = (other: Run): boolean => commonFaultsOf(other).some((fault) => faults.includes(fault));
  for (const { run_id, needs_person } of others.toReversed())
    if (needs_person) await runs.submit(run_id, async (other) => (isHeldAlike(other) ? command : undefined));
  return runs.submit(run.id, command);
}
