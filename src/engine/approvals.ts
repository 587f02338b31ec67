// An approval lets the server act once. To have it act again, an agent must go back through the approval.

import { quote } from "../base/text.ts";
import { standingApproval } from "../proof/chain.ts";
import { lastDoneBefore } from "./loops.ts";
import type { PlanStep } from "./plan.ts";
import { idsOf, type Run, type Step, stepsOfStages } from "./run.ts";

/**
 * Says why repeating these steps would use an approval twice, if it would. A way back that the workflow declares may
 * repeat a server's step that follows more agent work, such as a test run. It may not repeat a step that directly
 * follows the approval.
 */
export function reusedApproval(run: Run, repeated: Step[], isDeclared: boolean): string | undefined {
  const again = new Set(idsOf(repeated));
  const actions = repeated.filter(hasActed);
  // Two stages with an action are enough: any later approval is among the steps that are repeated.
  const earliest = [actions[0], actions.find(({ plan }) => plan.stage !== actions[0]?.plan.stage)];
  for (const { plan: action } of earliest.flatMap((step) => step ?? [])) {
    // Earlier items are ignored, so that a loop's way back is judged alike for every item.
    const earlier = stepsOfStages(run, 0, action.stage).filter(
      ({ plan }) => !(isDeclared && isOfOtherItem(plan, action)),
    );
    const approvedAt = earlier.findLast(isApproved)?.plan.stage ?? Infinity;
    const used = stepsOfStages(run, approvedAt).find((step) => isApproved(step) && !again.has(step.plan.id));
    const followsAgentsWork = earlier.some(
      ({ plan, status }) => plan.stage > approvedAt && isAgents(plan) && status === "completed",
    );
    if (!used || (isDeclared && followsAgentsWork)) continue;
    const approval = quote(used.plan.id);
    return `The server would do ${quote(action.id)} again on an approval of ${approval} that it has already used. Go back to ${approval} or earlier, to have it approved again.`;
  }
  return undefined;
}

/** Says why these steps may not start, if the server would act without an approval that a jump skipped. */
export function skippedApproval(run: Run, starting: Step[]): string | undefined {
  const action = starting.find(({ plan, status }) => status === "skipped" && beginsWithAction(plan))?.plan;
  const previous =
    action && stepsOfStages(run, 0, action.stage).findLast(({ plan }) => plan.approval || isAgents(plan))?.plan;
  const approval =
    previous && stepsOfStages(run, previous.stage).find(({ plan, status }) => plan.approval && status === "skipped");
  return (
    approval &&
    `The server would do ${quote(action.id)} without the approval of ${quote(approval.plan.id)}, which was skipped.`
  );
}

/**
 * The approval just before a server's step, if the files must still be as approved. They may differ after a person's
 * rewind. They may also differ once the step has begun, or if it has siblings, since the server may have changed them.
 */
export function approvalToActOn(run: Run, { plan, attempt, wasReleased }: Step): Step | undefined {
  const isUntried = attempt === 1 && !wasReleased;
  if (!standingApproval(run.code?.links ?? []) || !isUntried || stepsOfStages(run, plan.stage).length > 1)
    return undefined;
  const previous = lastDoneBefore(run, plan.stage);
  const isApproval = ({ verdict, plan }: Step): boolean => verdict?.kind === "approved" && !plan.commit;
  return previous && stepsOfStages(run, previous.plan.stage).every(isApproval) ? previous : undefined;
}

function hasActed({ plan, attempt, wasClaimed }: Step): boolean {
  return isAction(plan) && (wasClaimed === true || attempt > 1);
}

/** Asking a question changes nothing. */
function isAction({ task }: PlanStep): boolean {
  return task !== undefined && task.type !== "Prompt";
}

function beginsWithAction(plan: PlanStep): boolean {
  return (plan.forEach?.steps.filter(({ stage }) => stage === 0) ?? [plan]).some(isAction);
}

function isAgents({ task, forEach }: PlanStep): boolean {
  return !task && !forEach;
}

function isOfOtherItem({ ofItem }: PlanStep, other: PlanStep): boolean {
  return ofItem?.loop === other.ofItem?.loop && ofItem?.number !== other.ofItem?.number;
}

function isApproved({ plan, status }: Step): boolean {
  return plan.approval === true && status === "completed";
}
