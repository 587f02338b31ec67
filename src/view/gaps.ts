// What keeps a commit from being proved, in words. The first line of each also stands alone.
import { clip, listNames, quote } from "../base/text.ts";
import type { Gap } from "../proof/gaps.ts";
import { shellWord } from "../support/shell-word.ts";
import { describeEnding, withOutput } from "./endings.ts";
import { countTests, describeSuiteFault, nameOfTest } from "./tests.ts";

export function describeGap(gap: Gap): string {
  const subject = "workflow" in gap && "step" in gap ? `${quote(gap.step)} of ${quote(gap.workflow)}` : "";
  switch (gap.kind) {
    case "noRun":
      return "No completed run made this commit's change.";
    case "otherCode":
      return "The commit is not the code that the run ended on.\nIf some of that is still uncommitted, commit it first. If you or a hook changed it since, rewind the run to its last step and have that reported again.";
    case "noChecks":
      return "No step of the run has checks that must pass on the final code.";
    case "unfinished":
      return `The run is ${gap.status}, not completed.`;
    case "noCheckpoint":
      return "The run has no checkpoint from its end.";
    case "missedCheckpoint":
      return `A checkpoint of the run is missing, so edits may have got past a gate.\n${gap.cause}\nTo accept the files as they are, and have a step reported again: stepgate rewind ${gap.run} STEP --accept`;
    case "waived":
      return `A person waived ${listNames(gap.steps)}.`;
    case "protectedEdits":
      return `${quote(gap.step)} protects ${listNames(gap.files)}, and no person has accepted the change there.\nTo accept it, and have the step reported again: stepgate rewind ${gap.run} ${shellWord(gap.step)} --accept`;
    case "dirtySubmodules":
      return `The submodule ${listNames(gap.files)} held uncommitted changes.`;
    case "unstored":
      return `The run changed ${listNames(gap.files)}, which Git neither tracks nor ignores, and no checkpoint holds.`;
    case "editedSinceAccepted":
      return `${listNames(gap.files)} changed after a person accepted the tests there.`;
    case "approvedOther":
    case "reviewedOther":
      return `The ${gap.kind === "approvedOther" ? "approval" : "review"} of ${quote(gap.step)} was of other files than the run ended on.`;
    case "noPolicy":
      return `The base's ${gap.file} does not load, so its policy is unknown.\n${gap.cause}\nMend it on the base, and push that mend with --no-verify.`;
    case "moreThanRun":
      return `The commit has the files that the run ended on, but ${gap.base ? `on top of ${gap.base.slice(0, 12)} ` : ""}its change is not the run's.\nIt undoes or takes in other commits, and needs a run of its own.`;
    case "unprovedEarlier":
      return [
        `It needs a proof of the earlier commit ${gap.commit.slice(0, 12)} too, and that has none.`,
        ...gap.gaps.map(describeGap),
      ].join("\n");
    case "otherProject":
      return `The run's checks are those of ${quote(gap.folder)}, but it also changed ${listNames(gap.files)}.\nThe policy asks for a run in a folder that holds the whole change.`;
    case "otherWorkflow":
      return `The run was of ${quote(gap.workflow)}, and did not have the gates of ${gap.allowed.map(quote).join(" or ")}.`;
    case "noWorkflow":
      return `The base does not say what ${quote(gap.workflow)} requires.\n${gap.cause}`;
    case "noStep":
      return `The run had no step ${subject}.`;
    case "otherGates":
      return `The run did not have the ${gap.gates.join(" and ")} of ${subject}.`;
    case "otherOrder":
      return `The run did not have ${subject} after ${quote(gap.after)}.`;
    case "skipped":
      return `The run skipped ${subject} by a jump that the workflow does not have.`;
    case "changedAfter":
      return `${quote(gap.step)} changed files after the last step of ${quote(gap.workflow)}.`;
    case "noEvidence":
      return "Some clean checks have not been run on this tree. Without --no-run, stepgate proof runs them.";
    case "untrusted":
      return "The proof needs commands that the run did not begin with, and nobody has trusted them.\nAsk the user to run stepgate proof, or to stepgate trust the workflow.";
    case "noCheckout":
      return `A clean checkout could not be made.\n${gap.cause}`;
    case "check":
      return describeFailedCheck(gap);
    case "suite":
      return gap.fault.kind === "unrunnable" && gap.fault.on === "base"
        ? `${describeSuiteFault(gap.fault)}\nWith --from or a policy, stepgate.yaml is read from the base, so a mend to it must be merged before this change. --base names another.`
        : describeSuiteFault(gap.fault);
    case "broken":
      return `The change breaks ${countTests(gap.tests.length)}: ${listNames(gap.tests.map(nameOfTest))}.`;
    case "unaccepted":
      return `No person has accepted what the change does to ${countTests(gap.tests.length)} that used to pass: ${listNames(gap.tests.map(nameOfTest))}.\nA run's last green step asks for that.`;
    case "nothingShown":
      return "No test shows the change: each one that passes with it also passes without it.";
  }
}

function describeFailedCheck({ step, command, contains, run }: Gap & { kind: "check" }): string {
  const ending = describeEnding(run, Math.floor(run.durationMs / 1000));
  const how = run.isSetup
    ? `the set-up ${ending}`
    : run.exitCode === 0
      ? `it did not print ${quote(contains ?? "")}`
      : `it ${ending}`;
  const advice = `A clean checkout has only the commit's files, those that \`copy\` names and what \`setup\` makes, under the \`sandbox\` of stepgate.yaml. A check that is true only for a while needs \`lasting: false\`. After mending the machine, give --fresh.`;
  const verdict = `The check ${quote(clip(command, 200))} of ${quote(step)} does not pass in a clean checkout: ${how}.`;
  return `${withOutput(verdict, run)}\n${advice}`;
}
