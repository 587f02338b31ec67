// What is said of an unattended run when the command that carried it ends.

import { clip, headlineOf } from "../../base/text.ts";
import { describeCost } from "../../engine/amounts.ts";
import { leavesChanges, statusAsTold } from "../../engine/declining.ts";
import { describeHold } from "../../engine/guidance.ts";
import { activeSteps, type Run, type Step, statusOf, stepsOfStages } from "../../engine/run.ts";
import { findTarget } from "../../engine/targets.ts";
import { shellWord } from "../../support/shell-word.ts";
import { costView } from "../../view/agents.ts";
import type { ProofView } from "../../view/proof.ts";
import { nameOfTest } from "../../view/tests.ts";
import { duration, indent, MARKS } from "../terminal.ts";

/** For a program. */
export function resultOf(run: Run, proof: ProofView | undefined): object {
  const { id, cwd, unattended, spent, ending, issue } = run;
  return {
    run_id: id,
    status: statusOf(run),
    declined: ending?.declined,
    reason: ending?.reason,
    issue,
    cwd,
    branch: (!ending?.declined && unattended?.worktree?.branch) || null,
    cost: costView(spent),
    proved: proof?.proved ?? false,
  };
}

/** What lets the command exit with 0. A script that goes on to commit must not take up what a declined run left. */
export function hasEndedWell(run: Run): boolean {
  return run.phase === "completed" || (run.ending?.declined === true && !leavesChanges(run));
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

/** A plain rewind would accept whatever the agent did to protected files, or keep a fix that came before its failing test. */
function needsFilesBack({ plan, lastChecks = [] }: Step): boolean {
  const cameEarly = lastChecks.some(({ expect, exitCode }) => expect && exitCode === 0);
  return Boolean(plan.protect || plan.readOnly) || cameEarly;
}

/** A rewind to one unfinished step of a group restarts the others too. */
function rewindOf(run: Run, { plan, start }: Step, unfinished: Step[]): string {
  if (!start || !unfinished.some(needsFilesBack)) return `stepgate rewind ${run.id} ${shellWord(plan.id)}`;
  // The work of the group's completed steps goes with the files, so they must be done again.
  const group = plan.group === undefined ? undefined : findTarget(run, plan.group, run.stage);
  return `stepgate rewind ${run.id} ${shellWord(group?.stage === plan.stage ? group.name : plan.id)} --files`;
}

function adviceOn(run: Run, proof: ProofView | undefined): (string | false | undefined)[] {
  const { id, phase, ending, code, unattended } = run;
  const [branch, resume] = [unattended?.worktree?.branch, `stepgate resume ${id}`];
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
    const unfinished = stepsOfStages(run, run.stage).filter(({ status }) => status !== "completed");
    const [step] = unfinished;
    return [
      ending.reason && clip(ending.reason, 1500),
      `To see it: stepgate show ${id}`,
      !run.isUnprepared && `Its files are in ${run.cwd}`,
      step && `To try again: ${rewindOf(run, step, unfinished)} (or an earlier step), and then ${resume}`,
      run.isUnprepared && "The run keeps the set-up that it began with. If you change stepgate.yaml, start a new run.",
      step &&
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
