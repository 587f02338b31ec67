// The budgets that an agent draws on, as they now stand. A batch's is shared with runs that the engine does not see.
import { agentsSince, type Pool, poolOf } from "../../engine/budget.ts";
import type { Run } from "../../engine/run.ts";
import { type RunSummary, summarize } from "../../engine/summary.ts";
import { allRuns, type RunStore } from "../../store/run-store.ts";

export async function poolsOf(store: RunStore, { id, parent }: Run): Promise<Pool[]> {
  const [run, root] = [await store.load(id), parent && (await store.load(parent.root))];
  const top = root ?? run;
  const shared = [root && poolOf(root), top && (await batchPoolOf(store, top))].filter((pool) => pool !== undefined);
  // The root hears of a child's agent only once that has ended.
  const unheard = run && root ? agentsSince(run) : [];
  const pools = [run && poolOf(run), ...shared.map((pool) => ({ ...pool, working: [...pool.working, ...unheard] }))];
  return pools.filter((pool) => pool !== undefined);
}

async function batchPoolOf(store: RunStore, run: Run): Promise<Pool | undefined> {
  const { id, batchBudget: budget } = run;
  if (!budget) return undefined;
  const members = [summarize(run), ...(await batchOf(store, run)).filter(({ run_id }) => run_id !== id)];
  // The claims of a process that was killed stand until their runs are resumed.
  const atWork = members.filter(({ owners }) => owners.some((owner) => store.roster.isAlive(owner)));
  const working = atWork.flatMap(({ agents_since = [] }) => agents_since);
  return { scope: "batch", run: id, budget, spent: members.flatMap(({ spent }) => spent ?? []), working };
}

export async function batchOf(store: RunStore, run: Run): Promise<RunSummary[]> {
  const { workflow, server, batch } = summarize(run);
  const alike = batch ? await allRuns(store, { workflow, serverCwd: server.cwd }) : [];
  return alike.filter((other) => other.batch === batch);
}
