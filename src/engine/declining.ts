// An agent may end a run by finding that its task should not be done. Such a run proves nothing, and keeps no branch.

import { asText } from "../base/json.ts";
import { quote } from "../base/text.ts";
import { checkpointOf } from "./code.ts";
import type { ReportStep } from "./commands.ts";
import type { Draft } from "./draft.ts";
import { type Refusal, refuse } from "./refusal.ts";
import { AGENT, type Run, type Step } from "./run.ts";
import { endRun } from "./starting.ts";

/** How a `command` agent declines. */
export const DECLINING_EXIT_CODE = 77;
export const WHEN_TO_DECLINE = "the task should not be done: it is no fault, it is done already, or it cannot be done";

type Report = Pick<ReportStep, "output" | "breaches">;

export function mayDecline(run: Run, { plan }: Step): boolean {
  return plan.mayEnd === true && !hasWorkToKeep(run);
}

export function refuseDecline(run: Run, step: Step, { output, breaches }: Report): Refusal | undefined {
  const { id, mayEnd } = step.plan;
  if (!mayDecline(run, step)) {
    const why = mayEnd
      ? "This run has work to keep, from a commit or an earlier ending"
      : `${quote(id)} has no may_end`;
    return refuse("invalid_arguments", `${why}, so you cannot decline. Do the step, or report a failure.`);
  }
  if (asText(output ?? "").trim() === "")
    return refuse("invalid_output", "To decline, give the reason as output: a person decides from your words.");
  // A decline ends every unfinished step, so the breaches of each one count.
  const [breach] = breaches?.values() ?? [];
  const again = { kind: "reportAgain", step: id, how: "afterPuttingBack" } as const;
  const rule = "Protected files have changed. You may decline once they are as they were";
  return breach && refuse("files_changed", `${rule}: ${breach.reason}`, [...(breach.advice ?? []), again]);
}

export function decline(draft: Draft, { plan }: Step, { output }: Report): void {
  endRun(draft, "cancelled", { by: AGENT, declined: true, step: plan.id, reason: asText(output).trim() });
}

/** Whether a declined run left changes in the user's own checkout. They may have met no gate. */
export function leavesChanges({ ending, unattended, code }: Run): boolean {
  return ending?.declined === true && !unattended?.worktree && checkpointOf(code)?.tree !== code?.start;
}

function hasWorkToKeep({ hasCommitted, completions }: Run): boolean {
  return hasCommitted === true || completions !== undefined;
}
