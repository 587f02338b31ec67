// What a run's history keeps of a `tests` gate.
import { clip } from "../base/text.ts";
import type { ListedTest } from "./comparing.ts";
import type { Comparison, SuiteFault, TestKind } from "./comparison.ts";
import type { Verdict } from "./test-gates.ts";

type List = TestKind | "failing";

/** However many tests there are, the history stays small. */
const MOST_LISTED: Record<List, number> = {
  failing: 100,
  shown: 100,
  broken: 20,
  changed: 300,
  lost: 300,
  known: 20,
  flaky: 20,
};
const MOST_MESSAGES = 10;
const LONGEST_MESSAGE = 800;

/** What a gate saw, as the history keeps it. */
export interface TestsSeen
  extends Record<List, ListedTest[]>,
    Pick<Comparison, "passed" | "isByExitCode" | "settings">,
    Pick<Verdict, "areKnown"> {
  gate: "red" | "green";
  tree: string;
  /** Of a red step: the tree whose code the tests failed with. */
  found?: string;
  /** Of the last green step: the tree that the whole change is compared with. */
  base?: string;
  /** Of a green step: what the run began with. */
  start?: string;
  /** Why the whole change shows nothing. */
  fault?: SuiteFault["kind"];
  /** How many each list had no room for. */
  more?: Partial<Record<List, number>>;
  /** Of the files with changed or lost tests, from the base. */
  patch?: string;
}

/** A gate that was met. It outlasts a rewind, unless a person also puts the files back. */
export interface Testing extends TestsSeen {
  step: string;
  /** Of the checkpoint before it. */
  number: number;
}

export function seenIn(
  verdict: Verdict,
  trees: Pick<TestsSeen, "gate" | "tree" | "found" | "base" | "start">,
): TestsSeen {
  const { passed, isByExitCode, settings, areKnown } = verdict;
  const [lists, more] = [{} as Record<List, ListedTest[]>, {} as NonNullable<TestsSeen["more"]>];
  for (const [list, most] of Object.entries(MOST_LISTED) as [List, number][]) {
    lists[list] = verdict[list].slice(0, most).map(({ message, ...test }, at) => ({
      ...test,
      message: message && at < MOST_MESSAGES && list !== "known" ? clip(message, LONGEST_MESSAGE) : undefined,
    }));
    if (verdict[list].length > most) more[list] = verdict[list].length - most;
  }
  return {
    ...trees,
    ...lists,
    more,
    passed,
    isByExitCode,
    settings: settings.slice(0, MOST_MESSAGES),
    areKnown,
    fault: verdict.fault?.kind,
  };
}
