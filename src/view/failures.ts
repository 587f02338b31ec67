// Failures, held commits and advice, in words.
import { clip, head, listNames, quote } from "../base/text.ts";
import type { Advice } from "../engine/advice.ts";
import type { ChangedFile, CommitHold, Failure } from "../engine/failures.ts";
import { passed } from "../engine/run.ts";
import type { Stake } from "../proof/candidate.ts";
import { DETACHED } from "../proof/chain.ts";
import { hasFailedItself, whatNeverRan } from "../proof/expected-failure.ts";
import { describeEnding, withOutput } from "./endings.ts";
import { describeUnmetTests } from "./tests.ts";

const BROKEN_PIPE = 141;

const STAKES: Record<Stake["kind"], string> = {
  user: "what may be work of your own",
  setUp: "what the set-up wrote",
  secret: "what looks like a secret",
  link: "a link that leads out of the repository",
};

/** The first line also stands alone, as a headline. */
export function describeFailure(failure: Failure): string {
  switch (failure.kind) {
    case "schema":
      return failure.mismatch;
    case "protect":
    case "readOnly": {
      const rule = failure.kind === "protect" ? "must leave its protected files as they were" : "must change no file";
      const how = failure.isByChecks ? "its checks changed" : "these differ:";
      return `This step ${rule}, but ${how} ${describeChanged(failure.files)}`;
    }
    case "check":
      return describeCheck(failure);
    case "tests":
      return describeUnmetTests(failure);
    case "recheck":
      return `Files that ${quote(failure.step)} watches have changed since it passed, and it no longer does. ${describeFailure(failure.failure)}`;
    case "unapproved":
      return `These files changed after ${quote(failure.step)} was approved, and before the server could act on it: ${listNames(failure.paths)}. It must be approved again.`;
    case "uncompared":
      return `The files could not be compared with those that were approved, so ${quote(failure.step)} must be approved again. ${failure.cause}`;
    case "unsettled":
      return `Nothing was committed: the checks change ${listNames(failure.paths)} each time that they run.`;
    case "hook": {
      const { name, ran, timeoutSeconds } = failure;
      return withOutput(`Nothing was committed: the ${name} hook ${describeEnding(ran, timeoutSeconds)}.`, ran);
    }
    case "hookChanged":
      return `Nothing was committed: a hook of the repository changed ${listNames(failure.paths)}. Look over that, and report again.`;
  }
}

export function describeChanged(files: ChangedFile[]): string {
  return `${listNames(files.map(({ path, how }) => `${path} (${how})`))}.`;
}

export function describeCommitHold(hold: CommitHold): string {
  switch (hold.kind) {
    case "git":
      return `The commit could not be made. ${hold.cause}`;
    case "changedSinceApproval":
      return "The files have changed since they were approved.";
    case "otherBranch": {
      const [own, current] = [hold.own, hold.current].map((name) =>
        name === DETACHED ? "a detached HEAD" : quote(name),
      );
      const or = hold.isOffered ? ` If you approve without that, the run's commits go to ${current}.` : "";
      return `The run commits on ${own}, but ${current} is checked out. Check out ${own} again, then approve.${or}`;
    }
    case "stakes": {
      const each = Object.entries(STAKES).flatMap(([kind, what]) => {
        const paths = hold.stakes.flatMap((stake) => (stake.kind === kind ? stake.path : []));
        return paths.length > 0 ? `The commit would take in ${what}: ${listNames(paths)}.` : [];
      });
      return `${each.join(" ")} Approving commits that. To keep a file out, first move it away, stash it or have Git ignore it.`;
    }
  }
}

export function withAdvice<Text extends string | undefined>(text: Text, advice: Advice[] = []): string | Text {
  return advice.length > 0 ? [text, ...advice.map(describeAdvice)].join("\n") : text;
}

function describeAdvice(advice: Advice): string {
  if (advice.kind === "putBack") {
    const { byHand, byGit, command } = advice;
    const sentences = [
      "If the user made a change, and not you, leave it and tell them: their own rewind of this step, with --accept, allows it.",
      byGit.length > 0 &&
        `Git changed ${listNames(byGit)} when HEAD moved. Unless that was your own edit, leave it and tell the user too.`,
      byHand.length > 0 && `There is no copy of ${listNames(byHand)}, so undo that by hand.`,
      command &&
        `This puts ${byHand.length + byGit.length > 0 ? "the rest" : "them"} back exactly, and prints how to undo that:\n\`${command}\``,
    ];
    return sentences.filter(Boolean).join(" ");
  }
  const step = quote(advice.step);
  return {
    fitting: "No attempt was used: report it again with an output that fits.",
    withoutNext: `Nothing was recorded: report ${step} again without that next_step_id.`,
    afterPuttingBack: `Nothing was recorded: report ${step} again after that.`,
    afterMending: `Mend that, then report ${step} again. No attempt was used.`,
  }[advice.how];
}

function describeCheck({ evidence, timeoutSeconds, message }: Failure & { kind: "check" }): string {
  const { command, expect, contains = "", exitCode } = evidence;
  const ending = describeEnding(evidence, timeoutSeconds);
  const exitedWell = passed({ ...evidence, met: undefined });
  const unrun = whatNeverRan(command, evidence);
  const causes = { program: "a program could not be run", pytest: "pytest could not start or collect its tests" };
  const cause = unrun ? `, as ${causes[unrun]}` : "";
  const [expected, found] = (expect ? hasFailedItself(command, evidence) : exitedWell)
    ? [`The text ${quote(contains)}`, "did not print it"]
    : expect
      ? ["A failure", exitedWell ? "passed" : `${ending}${cause}. That does not count as a failure`]
      : ["A success", exitCode === BROKEN_PIPE ? `${ending}, as when a pipe is cut short` : ending];
  // Headlines keep only the first line, which must say how the check ended.
  const [line = "", ...more] = command.trim().split(/\r?\n/);
  const named = more.length > 0 ? `${head(line, 100)} …` : clip(command, 500);
  const verdict = `${message ? `${message.trim()}\n` : ""}${expected} was expected, but the check \`${named}\` ${found}.`;
  return withOutput(verdict, evidence);
}
