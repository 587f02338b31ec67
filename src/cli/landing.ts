// `stepgate land`, `pr` and `revise`. Progress goes to standard error, and a line of JSON for each run to standard output.
import { headlineOf } from "../base/text.ts";
import type { LandingOutcome } from "../engine/landing.ts";
import { isRefusal } from "../engine/refusal.ts";
import { type Run, statusOf } from "../engine/run.ts";
import { commonFolderOf } from "../git/repository.ts";
import type { FollowUpRequest } from "../runtime/landing/follow-ups.ts";
import type { LandingRequest } from "../runtime/landing/landings.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { shellWord } from "../support/shell-word.ts";
import { describeOutcome, hasArrived, isMendable, landingResult } from "../view/landing.ts";
import { gitHere } from "./bench.ts";
import { untilInterrupted } from "./lifetime.ts";
import { EXIT } from "./main.ts";
import { indent, MARKS, printNote } from "./terminal.ts";
import { whatNext } from "./unattended/ending.ts";
import { stayWith, watchRuns } from "./unattended/watch.ts";
import { accepted, personAtTerminal, refused } from "./with-runtime.ts";

interface Flags {
  onto?: string;
  agent?: string;
  wait: boolean;
}

/** With no `ids`, the proved runs of this repository that are still to land. */
export async function landRuns(runtime: Runtime, goal: "land" | "pr", ids: string[], flags: Flags): Promise<void> {
  const [{ onto, agent }, landings] = [flags, await runtime.landings()];
  const runs = ids.length > 0 ? await named(runtime, ids) : await provedHere(runtime, goal);
  if (runs.length === 0) return printNote("No proved run of this repository is left to land.");
  const outcomes = await untilInterrupted(async (signal) => {
    const request = { ...toldAtTerminal(runtime), onto, signal };
    if (agent === undefined) return landings.land(goal, runs, request);
    return landings.landAndMend(goal, runs, request, {
      agent,
      carry: (mend) => carryMend(runtime, mend, flags.wait, signal),
    });
  });
  for (const [at, run] of runs.entries())
    console.log(JSON.stringify(landingResult(goal, run, outcomes[at] as LandingOutcome)));

  const misfits = runs.filter((run, at) => isMendable(run, outcomes[at] as LandingOutcome));
  const again = ["stepgate", goal, ...misfits.map(({ id }) => id), ...(onto ? ["--onto", shellWord(onto)] : [])];
  if (misfits.length > 0 && agent === undefined)
    printNote(
      `To have an agent mend that: ${again.join(" ")} --agent ${shellWord(misfits[0]?.unattended?.agent ?? "claude")}\nOr rebase its branch yourself, and prove that with: stepgate revise RUN`,
    );
  if (!outcomes.every(hasArrived)) process.exitCode ||= EXIT.refused;
}

export async function reviseRun(
  runtime: Runtime,
  id: string,
  flags: Flags & Pick<FollowUpRequest, "comment">,
): Promise<void> {
  const [run, landings] = [accepted(await runtime.read(id)), await runtime.landings()];
  const { by, onProgress } = toldAtTerminal(runtime);
  const { agent, comment, wait } = flags;
  const started = await untilInterrupted((signal) =>
    landings.followUp(run, { by, onProgress, signal, agent, comment }),
  );
  if (isRefusal(started)) throw refused(started);
  await watchRuns(runtime, async () => [(await runtime.store.load(started.id)) ?? started], wait);
}

function named(runtime: Runtime, ids: string[]): Promise<Run[]> {
  return Promise.all([...new Set(ids)].map(async (id) => accepted(await runtime.read(id))));
}

async function provedHere(runtime: Runtime, goal: "land" | "pr"): Promise<Run[]> {
  const gitFolder = commonFolderOf(gitHere(runtime.settings).root) as string;
  const landings = await runtime.landings();
  const { proved, leftOut } = await landings.candidatesFor(goal, await landings.runsIn(gitFolder, { kind: "steps" }));
  for (const { run, reason } of leftOut) printNote(`${MARKS.skipped} ${nameOf(run)}: ${headlineOf(reason, 1000)}`);
  return proved;
}

async function carryMend(runtime: Runtime, mend: Run, waits: boolean, signal: AbortSignal): Promise<Run> {
  const now = await stayWith(runtime, mend, waits, signal);
  if (now.phase !== "completed") printNote(whatNext(now, undefined));
  if (!waits && statusOf(now) === "waiting") process.exitCode = EXIT.waiting;
  return now;
}

function toldAtTerminal({ settings }: Runtime): LandingRequest {
  let last: string | undefined;
  return {
    by: personAtTerminal(settings),
    onProgress(run, text) {
      if (run.id !== last) printNote(`${MARKS.running} ${nameOf(run)}`);
      last = run.id;
      printNote(indent(text, 4));
    },
    onOutcome(run, outcome) {
      if (outcome.kind !== "followedUp")
        printNote(
          `${MARKS[hasArrived(outcome) ? "completed" : "failed"]} ${nameOf(run)}\n${indent(describeOutcome(outcome), 4)}`,
        );
      last = undefined;
    },
  };
}

function nameOf({ id, title, plan }: Run): string {
  return `${id}  ${title ?? plan.name}`;
}
