// What is said of an unattended run when the command that carried it ends.

import { clip, headlineOf } from "../../base/text.ts";
import { describeCost } from "../../engine/amounts.ts";
import { leavesChanges } from "../../engine/declining.ts";
import { keptBranchOf, rewindToRetry } from "../../engine/ended.ts";
import { describeHold } from "../../engine/guidance.ts";
import { activeSteps, type Run, statusAsTold, statusOf } from "../../engine/run.ts";
import { shellWord } from "../../support/shell-word.ts";
import { costView } from "../../view/agents.ts";
import type { ProofView } from "../../view/proof.ts";
import { nameOfTest } from "../../view/tests.ts";
import { duration, indent, MARKS } from "../terminal.ts";

/** For a program. */
export function resultOf(run: Run, proof: ProofView | undefined): object {
  const { id, cwd, spent, ending, issue } = run;
  return {
    run_id: id,
    status: statusOf(run),
    declined: ending?.declined,
    reason: ending?.reason,
    issue,
    cwd,
    branch: keptBranchOf(run) ?? null,
    cost: costView(spent),
    proved: proof?.proved ?? false,
  };
}

/** For a person. */
export function whatNext(run: Run, proof: ProofView | undefined): string {
  const { title, plan, startedAt, ending, spent } = run;
  const status = statusOf(run);
  const facts = [
    status === "running" ? "stopped" : statusAsTold(run),
    startedAt && ending && duration(Date.parse(ending.at) - Date.parse(startedAt)),
    describeCost(spent),
  ];
  const heading = `${MARKS[status === "queued" ? "pending" : status]} ${title ?? plan.name}: ${facts.filter(Boolean).join(", ")}`;
  return `${heading}\n${indent(adviceOn(run, proof).filter(Boolean).join("\n"), 4)}`;
}

function adviceOn(run: Run, proof: ProofView | undefined): (string | false | undefined)[] {
  const { id, phase, ending, code } = run;
  const [branch, resume] = [keptBranchOf(run), `stepgate resume ${id}`];
  if (phase === "completed") {
    const [gap] = proof?.missing ?? ["Its commit could not be judged."];
    if (!code) return [`To see it: stepgate show ${id}`];
    return [
      branch && `Branch:  ${branch}`,
      `Changes: stepgate diff ${id}`,
      ...(proof?.tests?.shown.slice(0, 3).map((test) => `Shown:   ${nameOfTest(test)}`) ?? []),
      gap && `It has no proof. ${headlineOf(gap, 1000)}`,
      `Proof:   stepgate proof ${branch ?? "HEAD"}`,
      branch && proof?.proved && `Next:    stepgate land ${id}, or pr, or revise`,
    ];
  }
  if (ending?.declined)
    return [
      clip(ending.reason ?? "", 1500),
      leavesChanges(run) && `It left changes that are not proved: stepgate diff ${id}`,
      `To see it: stepgate show ${id}`,
    ];
  if (ending) {
    const again = rewindToRetry(run);
    const rewind = again && `stepgate rewind ${id} ${shellWord(again.to)}${again.files ? " --files" : ""}`;
    return [
      ending.reason && clip(ending.reason, 1500),
      `To see it: stepgate show ${id}`,
      !run.isUnprepared && `Its files are in ${run.cwd}`,
      rewind && `To try again: ${rewind} (or an earlier step), and then ${resume}`,
      run.isUnprepared && "The run keeps the set-up that it began with. If you change stepgate.yaml, start a new run.",
      rewind &&
        code &&
        !run.isUnprepared &&
        "--files undoes the changes made since that step began. Without it they stay, even those to protected files.",
    ];
  }
  const waiting = activeSteps(run).filter(({ status }) => status === "waiting");
  return [
    ...waiting.map((step) => (step.obstacle ? describeHold(run, step) : `It waits for you: stepgate show ${id}`)),
    `To carry on: ${resume}`,
  ];
}
