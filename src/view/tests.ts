// Tests, and what a gate or a comparison made of them, in words.

import { clip, listNames } from "../base/text.ts";
import type { SandboxUsed } from "../checks/sandbox.ts";
import type { Failure } from "../engine/failures.ts";
import type { BaseFault } from "../proof/base-trial.ts";
import type { ListedTest } from "../proof/comparing.ts";
import { type Comparison, type SuiteFault, TEST_KINDS, type TestKind } from "../proof/comparison.ts";
import type { CleanRun } from "../proof/lab.ts";
import type { TestsSeen } from "../proof/seen.ts";
import type { Suite } from "../proof/suite.ts";
import { withoutStack } from "../proof/tallies.ts";
import { describeEnding, withOutput } from "./endings.ts";

const MOST_LISTED = 20;
const MOST_MESSAGES = 5;

export const HEADINGS: Record<TestKind | "failing", string> = {
  failing: "Failing with the old code",
  shown: "Shown (they fail without the change, and pass with it)",
  broken: "Broken (they fail, and did not before)",
  changed: "Changed (as they were written, they do not pass with the new code)",
  lost: "Lost (they are skipped or gone, or lines of them are gone)",
  known: "Known (they failed before too)",
  flaky: "Flaky (they gave two results, and count neither way)",
};

const NO_PROOF = {
  unrunnable: "The tests cannot run on its base.",
  nothingPasses: "No test passes.",
  otherCopy: "The tests seem to run some other copy of the code.",
};

const STANDINGS = { passes: "rewritten", fails: "fails", skipped: "skipped", gone: "no longer run" };

export function nameOfTest({ file, name, unloaded, edited, now }: ListedTest): string {
  const marks = [
    unloaded && "new, and could not load with the old code",
    edited && "its file or a shared one was edited after it was seen to fail",
    now && STANDINGS[now],
  ].filter(Boolean);
  const what = name
    ? [file, name].filter(Boolean).join(": ")
    : `${file || "The suite"} does not load, or does not finish`;
  return clip(what, 300) + (marks.length > 0 ? ` (${marks.join("; ")})` : "");
}

/** A failure on one line, without its stack. */
export function gistOf(message = ""): string {
  return clip(withoutStack(message).replace(/\s+/g, " ").trim(), 200);
}

export function listTests(heading: string, tests: ListedTest[], more = 0, words = (text: string) => text): string[] {
  const lines = tests.slice(0, MOST_LISTED).flatMap((test, at) => {
    const message = test.message && at < MOST_MESSAGES ? words(test.message.trim()).replace(/^/gm, "      ") : [];
    return [`  ${nameOfTest(test)}`, message].flat();
  });
  const others = Math.max(0, tests.length - MOST_LISTED) + more;
  return tests.length > 0 ? [`${heading}:`, ...lines, ...(others > 0 ? [`  and ${others} more`] : [])] : [];
}

export function countTests(count: number): string {
  return `${count} test${count === 1 ? "" : "s"}`;
}

export function describePassing({ passed, isByExitCode }: Pick<Comparison, "passed" | "isByExitCode">): string {
  if (isByExitCode) return `The suite ${passed > 0 ? "passes" : "fails"} in a clean checkout, by exit code`;
  return `${countTests(passed)} ${passed === 1 ? "passes" : "pass"} in a clean checkout`;
}

export function describeSettings(settings: string[]): string[] {
  return settings.length > 0 ? [`Manifests or runner settings that the change touches: ${listNames(settings)}.`] : [];
}

export function describeComparison(comparison: Comparison): string[] {
  return [
    ...(comparison.fault ? [describeSuiteFault(comparison.fault)] : []),
    ...TEST_KINDS.flatMap((kind) =>
      listTests(HEADINGS[kind], comparison[kind], 0, kind === "broken" ? undefined : gistOf),
    ),
    `${describePassing(comparison)}.`,
    ...describeSettings(comparison.settings),
  ];
}

/** What a gate saw, for a person. All that they would accept is named. */
export function describeSeen(seen: TestsSeen): string {
  const { gate, changed, lost, more = {}, patch } = seen;
  const toAccept = (["changed", "lost"] as const).flatMap((kind) => [
    ...listTests(HEADINGS[kind], seen[kind].slice(0, MOST_LISTED), 0, gistOf),
    ...seen[kind].slice(MOST_LISTED).map((test) => `  ${nameOfTest(test)}`),
    ...(more[kind] ? [`  and ${more[kind]} more`] : []),
  ]);
  const others = (["failing", "shown", "broken", "known", "flaky"] as const).flatMap((kind) =>
    listTests(HEADINGS[kind], seen[kind], more[kind], gistOf),
  );
  return [
    ...(changed.length + lost.length > 0
      ? ["Approving accepts these changes to tests that used to pass.", ...toAccept]
      : []),
    ...others,
    ...(gate === "green" ? [`${describePassing(seen)}.`, ...describeSettings(seen.settings)] : []),
    ...(patch ? ["What the change does to their files:", patch.trimEnd()] : []),
  ].join("\n");
}

/** The last green step may pass and still find something that will keep the change from being proved. */
export function warningOfNoProof({ base, broken, fault }: TestsSeen): string[] {
  const why = fault
    ? NO_PROOF[fault]
    : `Tests that pass where the branch left the default one now fail: ${listNames(broken.map(nameOfTest))}.`;
  return base && (fault || broken.length > 0)
    ? [`This change will have no proof. ${why} \`stepgate proof\` says more.`]
    : [];
}

/** For the agent. The first line also stands alone. */
export function describeUnmetTests(failure: Failure & { kind: "tests" }): string {
  const { seen, leftOut } = failure;
  return [
    ...whyUnmet(failure),
    ...listTests("These failed before the run began, and are not held against you", seen.known, seen.more?.known),
    ...listTests(HEADINGS.flaky, seen.flaky, seen.more?.flaky),
    ...(leftOut.length > 0
      ? [
          `The clean checkout lacks these uncommitted files, which are the user's, look like secrets or are too large: ${listNames(leftOut)}. If a test needs one, have it make the file itself, or ask the user to commit it.`,
        ]
      : []),
  ].join("\n");
}

export function describeSuiteFault(fault: SuiteFault): string {
  switch (fault.kind) {
    case "unrunnable":
      return describeUnrunnable(fault.run, fault.on === "base" ? " of the base" : "");
    case "nothingPasses":
      return "No test passes in a clean checkout.";
    case "otherCopy":
      return "The tests end just the same without the project's code files, so they show nothing. They may be running some other copy of it, such as an editable install, a container or a stale build.";
  }
}

export function describeBaseFault(fault: BaseFault, suite: Suite, commit: string): string {
  const where = ` of ${commit.slice(0, 12)}`;
  const mend = `A clean checkout has only committed files, those that \`copy\` names and what \`setup\` makes${suite.setup ? "" : ", and this project has no `setup`"}. They are set in stepgate.yaml, as in \`commands: { setup: COMMAND, test: COMMAND }\` and \`copy: [.env]\`.`;
  switch (fault.kind) {
    case "unrunnable":
      return `${describeUnrunnable(fault.run, where, suite)}\n${mend}`;
    case "failsAsWhole": {
      const verdict = `\`${suite.test.run}\` already fails in a clean checkout${where}. It gives no result by test, so no new failure could be told from that one.`;
      return `${withOutput(verdict, fault.run)}\n${mend} \`results\` there can name JUnit XML that it writes.`;
    }
    case "sandbox": {
      const line = fault.needsOnlyNetwork ? "sandbox: { network: true }" : "sandbox: off";
      const why = fault.needsOnlyNetwork
        ? "They need the network."
        : "There they write only their own folder, and cannot see your checkout, from which they may be loading some other copy of the code. `sandbox: { write: [PATH], read: [PATH] }` allows single paths, and `sandbox: { env: [NAME] }` a variable that looks like a secret.";
      const tests = listTests("They are", fault.tests, 0, gistOf);
      return [
        `Tests${where} fail only inside the sandbox. ${why}`,
        ...tests,
        `To let them run, add \`${line}\` to stepgate.yaml.`,
      ].join("\n");
    }
  }
}

export function describeSandbox(used: SandboxUsed): string {
  if (used.kind === "bubblewrap") return `bubblewrap, ${used.network ? "with" : "without"} the network`;
  if (used.kind === "command") return "the project's wrapper command";
  const why = {
    off: "stepgate.yaml switches it off",
    missing: "bubblewrap is not installed",
    broken: `bubblewrap does not work here${used.detail ? ` (${clip(used.detail, 200)})` : ""}`,
    platform: "bubblewrap needs Linux",
  };
  return `none, since ${why[used.why]}`;
}

function describeUnrunnable(run: CleanRun, where: string, suite?: Suite): string {
  const command = (run.isSetup ? suite?.setup : suite?.test)?.run;
  const subject = `${run.isSetup ? "The set-up" : "The test command"}${command ? ` \`${clip(command, 300)}\`` : ""}`;
  // Stepgate hides a runner's failure from the command, which may therefore exit with 0.
  const ending =
    run.exitCode === 0 && !run.timedOut ? "could load no test" : describeEnding(run, Math.floor(run.durationMs / 1000));
  const hint = run.timedOut && !run.isSetup ? " A test may hang, or the runner may be watching for changes." : "";
  return withOutput(`The tests cannot run in a clean checkout${where}. ${subject} ${ending}.${hint}`, run);
}

function whyUnmet({ unmet, seen, command }: Failure & { kind: "tests" }): string[] {
  const broken = listTests(HEADINGS.broken, seen.broken, seen.more?.broken);
  const inClean = `The server runs \`${command}\` in a clean checkout, which has no ignored file and no change to an installed package.`;
  switch (unmet.kind) {
    case "noTestChanged":
      return [
        "A failing test was expected, but this step has added or changed no test file that the old code could run.",
        "Put it among the project's other tests, in a file that Git does not ignore. `files.tests` in stepgate.yaml says which files are tests.",
      ];
    case "nothingFails":
      return [
        "A failing test was expected, but none that this step added or changed fails with the code as the step found it.",
        `Changes to the code or to the runner's settings do not count, so the test must be one that \`${command}\` runs already. If the fix is in the code from an earlier step, go back to that step and take it out.`,
      ];
    case "stillFailing": {
      const awaited = new Set(unmet.tests.map(({ file, name }) => `${file} ${name}`));
      const others = seen.broken.filter(({ file, name }) => !awaited.has(`${file} ${name}`));
      return [
        ...listTests(
          "The tests that were written to fail must now pass, under the same names, but these do not",
          unmet.tests,
        ),
        ...listTests(HEADINGS.broken, others, seen.more?.broken),
        ...(unmet.tests.some(({ now }) => now !== "fails")
          ? ["If a test asked for too much, go back to the step that wrote it, and take that out there."]
          : []),
        inClean,
      ];
    }
    case "givenUp":
      return [
        ...listTests(
          "These were written to fail, and have been cut down, skipped, renamed or deleted since",
          unmet.tests,
        ),
        "Put back what is gone, and make the code meet it. If a test had a slip, keep its name and correct the line instead of removing it. If it asked for too much, go back to the step that wrote it, and take that out there.",
      ];
    case "rewritten":
      return [
        ...listTests("These were written to fail, and pass only because they have been rewritten since", unmet.tests),
        "Make each pass as it was written, or mend it so that it still loads and fails with the old code. If they were the wrong tests, go back to the step that wrote them.",
      ];
    case "noLongerShown":
      return [
        ...listTests("The tests that showed the change must still show it, but these do not", unmet.tests),
        "Each must pass with the change, and fail without it. If what you were asked leaves no way to do that, decline.",
      ];
    case "broken":
      return [
        `The change breaks ${countTests(seen.broken.length + (seen.more?.broken ?? 0))}.`,
        ...broken,
        `Either the test or the code may be wrong. Mend the one that is, and say which and why. ${inClean}`,
      ];
    case "nothingShown":
      return [
        "No test shows the change: each one that passes now also passes with the old code.",
        "A test must fail without your change to the code, and pass with it. A change to a test's own helpers or fixtures is not one to the code.",
      ];
    default:
      return [describeSuiteFault(unmet), inClean];
  }
}
