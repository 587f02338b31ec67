// `resume`: this process takes over unattended runs whose carrier has gone.
import { commonFaultsOf } from "../../engine/carrying.ts";
import { type Refusal, refuse } from "../../engine/refusal.ts";
import { activeWork, type Owner, type Person, type Run } from "../../engine/run.ts";
import { loadAll, oldestFirst } from "../landing/lineage.ts";
import type { Runtime } from "../runtime.ts";

/** Refuses them all if this process may not carry one of them. */
export async function namedToResume(runtime: Runtime, ids: string[]): Promise<Run[] | Refusal> {
  const runs: Run[] = [];
  for (const id of new Set(ids)) {
    const { run, refusal } = await runtime.read(id);
    if (refusal) return refusal;
    runs.push(run);
  }
  await runtime.store.roster.settleDoubts(carriersOf(runs));
  const objection = runs.map((run) => runtime.carrier.againstAdopting(run)).find(Boolean);
  return objection ? refuse("invalid_arguments", objection) : runs;
}

/** Every unattended run of this machine that no process carries, or that is held up in another, oldest first. */
export async function leftToResume({ housekeeping, store, carrier }: Runtime): Promise<Run[]> {
  const unfinished = await housekeeping.all({ kind: "steps", statuses: ["queued", "running", "waiting"] });
  const runs = await loadAll(
    store,
    unfinished.filter(({ unattended }) => unattended),
  );
  await store.roster.settleDoubts(carriersOf(runs));
  return runs
    .filter((run) => !carrier.againstAdopting(run) || (carrier.isTakenHere(run) && commonFaultsOf(run).length > 0))
    .sort(oldestFirst);
}

/** Gives them as they then are. Another process may have been quicker to take one. */
export async function resume(runtime: Runtime, runs: Run[], by: Person): Promise<Run[]> {
  // A person who resumes has usually just mended the sign-in, or knows that the limit has passed.
  for (const { id } of runs.filter(isRetriable)) {
    // It may have been retried with another of its batch.
    const { run } = await runtime.read(id);
    if (run && isRetriable(run)) await runtime.send(id, { type: "retry", by });
  }
  return runtime.carrier.adopt(
    runs.map(({ id }) => id),
    { evenIfAttended: true },
  );
}

function isRetriable(run: Run): boolean {
  return activeWork(run).some(({ obstacle }) => obstacle && obstacle.cause !== "budget");
}

function carriersOf(runs: Run[]): Owner[] {
  return runs.flatMap(({ carrier }) => carrier ?? []);
}
