// An approval lets the server act once. To have it act again, an agent must go back through the approval.
import { quote } from "../base/text.ts";
import { idsOf, type Run, type Step, stepsOfStages } from "./run.ts";

/**
 * Why doing these steps again would reuse an approval, if it would. A way back that the workflow declares may repeat
 * what the server does after more of the agent's work, such as a test run, but not what follows straight on an approval.
 */
export function reusedApproval(run: Run, repeated: Step[], isDeclared: boolean): string | undefined {
  const again = new Set(idsOf(repeated));
  const actions = repeated.filter((step) => step.plan.task && !isStillToAct(step));
  // Those of later stages rest on the same approval as these two, or on one that is repeated as well.
  const earliest = [actions[0], actions.find(({ plan }) => plan.stage !== actions[0]?.plan.stage)];
  for (const { plan: action } of earliest.flatMap((step) => step ?? [])) {
    const earlier = stepsOfStages(run, 0, action.stage);
    const approvedAt = earlier.findLast(isApproved)?.plan.stage ?? Infinity;
    const used = stepsOfStages(run, approvedAt).find((step) => isApproved(step) && !again.has(step.plan.id));
    const followsAgentsWork = earlier.some(({ plan }) => plan.stage > approvedAt && !plan.task);
    if (!used || (isDeclared && followsAgentsWork)) continue;
    const approval = quote(used.plan.id);
    return `The server would do ${quote(action.id)} again on an approval of ${approval} that it has already used. Go back to ${approval} or earlier, to have it approved again.`;
  }
  return undefined;
}

function isStillToAct({ status, attempt, wasClaimed }: Step): boolean {
  return status === "running" && attempt === 1 && !wasClaimed;
}

function isApproved({ plan, status }: Step): boolean {
  return plan.approval === true && status === "completed";
}
