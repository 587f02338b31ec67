// The budgets that an agent draws on, as they now stand. A batch's is shared with runs that the engine does not see.
import { costOf } from "../../engine/agents.ts";
import { type Pool, poolOf, type Use } from "../../engine/budget.ts";
import { activeWork, type Run } from "../../engine/run.ts";
import { type RunSummary, summarize } from "../../engine/summary.ts";
import { allRuns, type RunStore } from "../../store/run-store.ts";
import type { Surroundings } from "../work/assignment.ts";
import { spentByDeleted } from "./batch-spending.ts";
import { lostCallOf } from "./meter.ts";

type Books = Pick<Surroundings, "store" | "settings">;

export async function poolsOf(books: Books, { id, parent }: Run): Promise<Pool[]> {
  const { store } = books;
  const [run, root] = [await store.load(id), parent && (await store.load(parent.root))];
  if (!run) return [];
  const top = root ?? run;
  // The root hears of a child's agent only once that has ended.
  const own = await unrecordedIn(store, run);
  const ofTop = root ? together([own, await unrecordedIn(store, root)]) : own;
  const pools = [poolOf(run, own), root && poolOf(root, ofTop)];
  if (top.batchBudget) {
    const use = together([recorded(top), ofTop, ...(await useOfOthers(books, top))]);
    pools.push({ scope: "batch", run: top.id, budget: top.batchBudget, ...use });
  }
  return pools.filter((pool) => pool !== undefined);
}

export async function batchOf(store: RunStore, run: Run): Promise<RunSummary[]> {
  const { workflow, server, batch } = summarize(run);
  const alike = batch ? await allRuns(store, { workflow, serverCwd: server.cwd }) : [];
  return alike.filter((other) => other.batch === batch);
}

async function useOfOthers({ store, settings }: Books, run: Run): Promise<Use[]> {
  const others = (await batchOf(store, run)).filter(({ run_id }) => run_id !== run.id);
  const uses: Use[] = [];
  for (const other of others) {
    const busy = other.agents_since && (await store.load(other.run_id));
    uses.push(...(busy ? [recorded(busy), await unrecordedIn(store, busy)] : [recorded(other)]));
  }
  const stored = new Set([run.id, ...others.map(({ run_id }) => run_id)]);
  return [...uses, { spent: spentByDeleted(run.unattended?.batch?.id ?? "", stored, settings), working: [] }];
}

function recorded({ spent = {} }: Pick<Run, "spent">): Use {
  return { spent: [spent], working: [] };
}

/** A killed process's claims stand until their runs are resumed, but its agents no longer count as working. */
async function unrecordedIn(store: RunStore, run: Run): Promise<Use> {
  const use: Use = { spent: [], working: [] };
  for (const { claim } of activeWork(run)) {
    if (!claim?.agentSince) continue;
    const isAlive = store.roster.isAlive(claim.owner);
    const lost = !isAlive && (await lostCallOf(store, run.id, claim));
    if (isAlive) use.working.push(claim.agentSince);
    if (lost) use.spent.push(costOf(lost));
  }
  return use;
}

function together(uses: Use[]): Use {
  return { spent: uses.flatMap(({ spent }) => spent), working: uses.flatMap(({ working }) => working) };
}
