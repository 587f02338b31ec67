// Which endings of a check meet `expect: failure`.
import type { Ran } from "./lab.ts";

type Ending = Pick<Ran, "exitCode" | "timedOut" | "output">;

const LAST_SIGNAL = 64;
/** As in `make: *** [Makefile:2: test] Error 127`, in any language. The innermost make prints its line first. */
const FAILED_RECIPE = /^g?make(?:\[\d+\])?: \*\*\* \[.*\] \S+ (\d+)\r?$/m;
const NAMES_PYTEST =
  /(^|[\s/`])pytest["`:]?($|[\s;&|)])|errors? during collection|no tests ran in|deselected in|loading conftest/;
const PYTEST_COUNT = /\b\d+ (passed|failed)\b.* in \d[\d.]*s/;

/** It ran, and it was the command itself that said no. A shell gives more than 128 for a signal. */
export function hasFailedItself(command: string, ending: Ending): boolean {
  const code = ending.exitCode ?? 0;
  const isSignal = code >= 128 && code <= 128 + LAST_SIGNAL;
  return !ending.timedOut && code > 0 && !isSignal && !whatNeverRan(command, ending);
}

export function whatNeverRan(command: string, { exitCode, output }: Ending): "program" | "pytest" | undefined {
  // make exits with 2, whatever its recipe gave.
  const code = exitCode === 2 ? Number(FAILED_RECIPE.exec(output)?.[1] ?? 2) : (exitCode ?? 0);
  if (code === 126 || code === 127) return "program";
  // If pytest has counted its tests, the code is that of another program in the line.
  if (PYTEST_COUNT.test(output)) return undefined;
  // pytest has the codes from 2 to 5 for a run that never came to its tests, and uv gives 2 if it has no pytest to start.
  const hasStopped = code >= 2 && code <= 5 && NAMES_PYTEST.test(`${command}\n${output}`);
  return hasStopped || (code === 1 && /: No module named pytest\r?$/m.test(output)) ? "pytest" : undefined;
}
