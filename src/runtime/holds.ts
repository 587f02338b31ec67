// The commands that lift a hold. Each reaches the other runs that the same cause holds up: a batch, or a child's root.
import { commonFaultsOf } from "../engine/carrying.ts";
import type { RetryNow, SetBudget } from "../engine/commands.ts";
import { isRefusal } from "../engine/refusal.ts";
import type { Run } from "../engine/run.ts";
import type { RunStore } from "../store/run-store.ts";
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
  // Queued runs get the mended suite first, since they may start as soon as a hold is lifted.
  for (const { run_id, status } of others)
    if (command.mended && status === "queued") await runs.submit(run_id, command);
  const isHeldAlike = (other: Run): boolean => commonFaultsOf(other).some((fault) => faults.includes(fault));
  for (const { run_id, needs_person } of others.toReversed())
    if (needs_person) await runs.submit(run_id, async (other) => (isHeldAlike(other) ? command : undefined));
  return runs.submit(run.id, command);
}

export async function setBudget(run: Run, command: SetBudget, runs: Runs, store: RunStore): Promise<Receipt> {
  const receipt = await runs.submit(run.id, command);
  if (receipt.refusal) return receipt;
  // Only the root can set a child going again.
  if (run.parent) await runs.submit(run.parent.root, { type: "retry", by: command.by });
  // Each run of a batch keeps its own copy of the batch's budget.
  const batch = command.scope === "batch" ? await batchOf(store, run) : [];
  for (const { run_id } of batch) if (run_id !== run.id) await runs.submit(run_id, command);
  return receipt;
}
