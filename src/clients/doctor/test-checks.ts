// `stepgate doctor --tests`: what a checkup means for the `tests` gate, and what to do about it.
import type { Tally } from "../../proof/tallies.ts";
import type { Checkup } from "../../runtime/proof/checkup.ts";
import { withOutput } from "../../view/endings.ts";
import { countTests, describeBaseFault, describeSandbox, gistOf, listTests } from "../../view/tests.ts";
import { type Note, ok, problem, warning } from "./finding.ts";

export interface TestFigures {
  commit: string;
  command: string;
  /** The counts are of results by test, so all are 0 where there is only an exit code. */
  found: number;
  passed: number;
  skipped: number;
  failed: Pick<Tally, "file" | "name" | "message">[];
  exit_code: number | null;
  /** Of the test command, or of the set-up if that failed. */
  duration_ms: number;
  sandbox: string;
}

const NAME_RESULTS = "`results` in stepgate.yaml can name JUnit XML that it writes";

export function figuresOf({ commit, suite, sandbox, tallies }: Checkup): TestFigures {
  const all = (status: Tally["status"]): Tally[] => (tallies.hasResults ? tallies.all(status) : []);
  const failed = [...all("failed"), ...all("flaky")];
  const [passed, skipped] = [all("passed").length, all("skipped").length];
  return {
    commit,
    command: suite.test.run,
    found: passed + skipped + failed.filter((test) => test.name && !tallies.isExit(test)).length,
    passed,
    skipped,
    failed: failed.map(({ file, name, message }) => ({ file, name, message })),
    exit_code: tallies.ending.exitCode,
    duration_ms: tallies.ending.durationMs,
    sandbox: describeSandbox(sandbox),
  };
}

/** `took` is `duration_ms` in words. */
export function notesOnTests(checkup: Checkup, figures: TestFigures, took: string): Note[] {
  const { commit, suite, tallies, fault, hasTestFiles } = checkup;
  const { found, passed, skipped, failed } = figures;
  const ran = `\`${suite.test.run}\` took ${took} in a clean checkout of ${commit.slice(0, 12)}`;
  const counts = `${passed} passed, ${found - passed - skipped} failed and ${skipped} skipped`;
  const summary = `${ran}, and found ${countTests(found)}: ${counts}.`;
  if (fault) return [...(found > 0 ? [warning(summary)] : []), problem(describeBaseFault(fault, suite, commit))];
  if (!tallies.hasTests && !hasTestFiles) {
    const advice = `No test was found in ${commit.slice(0, 12)}. Commit one, or set \`commands.test\` and \`files.tests\` in stepgate.yaml.`;
    const { ending } = tallies;
    const subject = ending.isSetup ? `The set-up \`${suite.setup?.run}\`` : `\`${suite.test.run}\``;
    return [problem(ending.exitCode === 0 ? advice : withOutput(`${advice}\n${subject} failed too.`, ending))];
  }
  if (!tallies.hasResults)
    return [
      warning(
        `${ran}, and passed, but gave only an exit code. Either it ran no test, or Stepgate does not know its runner, and a gate will take the whole suite for one test. ${NAME_RESULTS}.`,
      ),
    ];
  const failing = listTests("These fail already", failed, 0, gistOf);
  const lacking =
    "If they pass for you, a clean checkout lacks what they need: see `setup`, `copy` and `sandbox` in stepgate.yaml. `--fresh` runs them again.";
  if (passed === 0)
    return [
      problem(
        [`${summary} No change is proved while none passes.`, ...failing, ...(failed.length > 0 ? [lacking] : [])].join(
          "\n",
        ),
      ),
    ];
  const known = [...failing, `A gate does not hold them against a change. ${lacking}`].join("\n");
  return [ok(summary), ...(failed.length > 0 ? [warning(known)] : [])];
}

export function noteOnTrust({ isTrusted, tallies, suite, sandbox, hasTestFiles }: Checkup): Note {
  if (isTrusted) return ok("Agents may have these tests run.");
  const advice =
    "Agents cannot have these tests run until you trust a workflow with them, as in `stepgate trust fix-bug`.";
  const hasFailures = (tallies.hasTests || hasTestFiles) && tallies.all("failed").length > 0;
  const mayBeSandbox = hasFailures && suite.sandbox === "auto" && sandbox.kind === "bubblewrap";
  const again = "Then run this again on the default branch, to try what failed outside the sandbox.";
  return warning(mayBeSandbox ? `${advice} ${again}` : advice);
}
