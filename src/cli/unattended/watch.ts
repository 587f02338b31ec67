// Stays with unattended runs until they have ended, and then says what became of each.

import { isatty } from "node:tty";
import { hasEnded, type Run } from "../../engine/run.ts";
import type { SharedDashboard } from "../../http/shared-dashboard.ts";
import { proveTipOf } from "../../runtime/proof/prove.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { messageOf } from "../../support/errors.ts";
import { type ProofView, proofView } from "../../view/proof.ts";
import { withBench } from "../bench.ts";
import { setExitCode } from "../exit-code.ts";
import { EXIT } from "../main.ts";
import { printNote } from "../terminal.ts";
import { resultOf, whatNext } from "./ending.ts";
import { Watch } from "./following.ts";
import { hasReader, stayForReader } from "./staying.ts";

/** `begin` has this process carry the runs. Without `waits`, it stops once only a person can move any of them. */
export async function watchRuns(runtime: Runtime, begin: () => Promise<Run[]>, waits: boolean): Promise<void> {
  const watch = new Watch(runtime, waits);
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => watch.interrupt());
  // Node undoes `nohup`, so a hang-up is heeded only if it takes a terminal away from this process.
  process.on("SIGHUP", [0, 1, 2].some(isatty) ? () => watch.interrupt() : () => {});
  process.stderr.on("error", () => {});
  const dashboard = await dashboardOf(runtime);
  try {
    const followed = await watch.follow(withoutTaken(runtime, await begin()), dashboard?.url);
    const stays = waits && !watch.isInterrupted && (await hasReader(dashboard));
    // Stops the runs, so that the lines printed below stay true. A command that stays has none left, and its page may start more.
    if (!stays) await runtime.carrier.stop();
    const remaining = await asTheyStand(runtime, followed);
    if (remaining.length < followed.length) process.exitCode = EXIT.refused;
    const runs = withoutTaken(runtime, remaining);
    if (runs.length === 0) return;
    const proofs = await proofsOf(runtime, runs, watch.isInterrupted);
    printNote(`\n${runs.map((run) => whatNext(run, proofs.get(run))).join("\n")}`);
    if (runs.filter(({ phase }) => !hasEnded(phase)).length > 1)
      printNote("To carry on with them all, which also retries any that is held up: stepgate resume --all");
    for (const run of runs) console.log(JSON.stringify(resultOf(run, proofs.get(run))));
    setExitCode(runs, waits);
    if (stays && !watch.isInterrupted) await stayForReader(dashboard);
    // The link that was printed above stops working when this command ends.
    else if (dashboard && process.stderr.isTTY) printNote("\nTo open the dashboard later: stepgate viewer");
  } finally {
    await dashboard?.close();
  }
}

/** For a command that has more to do once this run, which it carries, has ended. */
export async function stayWith(runtime: Runtime, run: Run, waits: boolean, signal: AbortSignal): Promise<Run> {
  const [watch, dashboard] = [new Watch(runtime, waits), await dashboardOf(runtime)];
  signal.addEventListener("abort", () => watch.interrupt());
  if (signal.aborted) watch.interrupt();
  try {
    return (await watch.follow(await asTheyStand(runtime, [run]), dashboard?.url))[0] ?? run;
  } finally {
    await dashboard?.close();
  }
}

async function dashboardOf(runtime: Runtime): Promise<SharedDashboard | undefined> {
  if (!runtime.settings.http.dashboard) return undefined;
  return (await import("../../http/shared-dashboard.ts")).shareDashboard(runtime);
}

/** If two commands resume a run at once, only the one that carries it reports on it. */
function withoutTaken({ carrier }: Runtime, runs: Run[]): Run[] {
  const taken = new Set(runs.filter((run) => carrier.isTaken(run)));
  for (const run of taken) printNote(`${run.id} is carried by process ${run.carrier?.pid}.`);
  return runs.filter((run) => !taken.has(run));
}

/** A run that has been deleted is kept in the list only if it was seen to end. */
async function asTheyStand({ store }: Runtime, seen: Run[]): Promise<Run[]> {
  const runs: Run[] = [];
  for (const last of seen) {
    const run = await store.load(last.id).catch(() => last);
    if (run || hasEnded(last.phase)) runs.push(run ?? last);
    else printNote(`${last.id} was deleted.`);
  }
  return runs;
}

/** This runs no check unless a branch has moved since its run made the evidence. */
async function proofsOf(
  { settings, store, log }: Runtime,
  runs: Run[],
  isInHurry: boolean,
): Promise<Map<Run, ProofView>> {
  const proofs = new Map<Run, ProofView>();
  for (const run of runs.filter(({ phase, repository }) => phase === "completed" && repository)) {
    try {
      const proof = await withBench(settings, isInHurry ? "kept" : undefined, (bench) => proveTipOf(run, store, bench));
      proofs.set(run, proofView({ ...proof, run: undefined }, []));
    } catch (error) {
      log.warn(`Could not judge the commit of ${run.id}: ${messageOf(error)}`);
    }
  }
  return proofs;
}
