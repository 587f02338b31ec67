// One run of a project's tests in a clean checkout, with its results by test.
import { splitCommands } from "../base/joined-commands.ts";
import { isCutShort, type Ran, type SuiteRun } from "../proof/lab.ts";
import type { Suite } from "../proof/suite.ts";
import type { CleanCheckout } from "./clean-room.ts";
import { empty } from "./inventory.ts";
import { type Findings, startReading } from "./runners/reading.ts";
import type { ReadingRequest } from "./runners/runner.ts";

type Tests = Pick<Suite, "test" | "results" | "timeoutSeconds">;
export type Narrowing = Pick<ReadingRequest, "only" | "picked">;

/** With `picked`, a runner chose just those tests. */
export type NarrowedRun = SuiteRun & Pick<Narrowing, "picked">;

/** Each kind of a project's tests runs by itself, so that a red test of one cannot explain the exit code of another. */
export async function runSuite(checkout: CleanCheckout, suite: Tests, narrowing: Narrowing): Promise<NarrowedRun> {
  const runs: (Ran & Findings)[] = [];
  let durationMs = 0;
  for (const run of splitCommands(suite.test.run)) {
    if (runs.length > 0) await empty(checkout.scratch);
    const timeoutSeconds = Math.max(suite.timeoutSeconds - durationMs / 1000, 0.001);
    const ran = await runKind(checkout, { ...suite, test: { ...suite.test, run }, timeoutSeconds }, narrowing);
    runs.push(ran);
    durationMs += ran.durationMs;
    if (isCutShort(ran)) break;
  }
  const failed = runs.filter(({ exitCode }) => exitCode !== 0);
  const decisive = runs.find(isCutShort) ?? failed.find(({ isExitOwn }) => isExitOwn) ?? failed[0] ?? runs.at(-1);
  const { isPartial: _, isPicked: __, ...ending } = decisive as Ran & Findings;
  return {
    ...ending,
    durationMs,
    output: runs.flatMap((run) => (run === decisive ? [] : `${run.output.trimEnd()}\n`)).join("") + ending.output,
    tests: runs.flatMap(({ tests }) => tests),
    complaints: runs.flatMap(({ complaints }) => complaints),
    only: runs.some(({ isPartial }) => isPartial) ? narrowing.only : undefined,
    picked: runs.some(({ isPicked }) => isPicked) ? narrowing.picked : undefined,
  };
}

async function runKind(checkout: CleanCheckout, suite: Tests, narrowing: Narrowing): Promise<Ran & Findings> {
  const [{ top, scratch, env }, { test, results, timeoutSeconds }] = [checkout, suite];
  const reading = startReading({ top, scratch, env, folder: test.folder, junit: results, ...narrowing });
  const ran = await checkout.run({ ...test, timeoutSeconds, env: reading.env, onOutput: reading.onOutput });
  const findings = await reading.finish();
  const { tests, isExitOwn, isPartial, isPicked } = findings;
  // A script may count on a runner's failing, as with `!`. Only a run with the true exit codes can tell.
  const wasExcused = isExitOwn && tests.some(({ status }) => status === "failed");
  const isInDoubt = wasExcused && !isPartial && !isPicked && ran.exitCode !== 0 && !isCutShort(ran);
  const plain = isInDoubt ? await checkout.run({ ...test, timeoutSeconds, env }) : undefined;
  return { ...ran, ...findings, exitCode: plain?.exitCode === 0 && !plain.timedOut ? 0 : ran.exitCode };
}
