// What the commands with which a person acts on a run have in common.
import { listNames } from "../base/text.ts";
import { activeSteps, idsOf, type Run, statusOf } from "../engine/run.ts";
import { summarize } from "../engine/summary.ts";
import type { Receipt } from "../runtime/receipt.ts";
import type { Runtime } from "../runtime/runtime.ts";
import type { Settings } from "../support/settings.ts";
import { lacksCarrier } from "../view/liveness.ts";
import { howToResume } from "./advice.ts";
import { print } from "./terminal.ts";
import { accepted, withRuntime } from "./with-runtime.ts";

/** Does one thing to a run, and says where it then stands. */
export function act(settings: Settings, id: string, action: (runtime: Runtime) => Promise<Receipt>): Promise<void> {
  return withRuntime(settings, async (runtime) => {
    const { isAgentWaiting } = await import("../runtime/work/live.ts");
    const wasWaiting = await isAgentWaiting(runtime.store, id);
    const receipt = await action(runtime);
    const run = accepted(receipt);
    for (const warning of receipt.warnings ?? []) print(warning);
    print(`${id} is ${statusOf(run)}${whereIs(run)}.`);
    const summary = summarize(run);
    if (lacksCarrier(summary, runtime.isAlive)) print(howToResume(id));
    if (!summary.unattended && summary.status === "running" && summary.kind === "steps" && !wasWaiting)
      print("No agent is waiting on it: tell yours to continue.");
  });
}

function whereIs(run: Run): string {
  const active = activeSteps(run);
  if (active.length === 0) return "";
  return `, at ${active.some(({ duty }) => duty === "commit") ? "the commit of " : ""}${listNames(idsOf(active))}`;
}
