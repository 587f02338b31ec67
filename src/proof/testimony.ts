// What a run says for the change that it ended on. A proof's record is this, without what an agent wrote.

import type { Json, JsonObject } from "../base/json.ts";
import type { Showing } from "./comparison.ts";
import type { Gap } from "./gaps.ts";
import type { Outline } from "./outline.ts";
import type { TestId } from "./results.ts";
import { idOf } from "./tallies.ts";

/** Of a proof's record, and of the testimony that a deleted run leaves. */
export const RECORD_FORMAT = 1;

export interface Testimony {
  run_id: string;
  workflow: string;
  title?: string;
  /** The run's own, from the top of the repository. */
  folder: string;
  /** A commit is the run's change if it has one of these trees, or one of these patches. */
  trees: string[];
  patches: string[];
  /** Those of `patches` that also take in the commits between `base` and `began`. */
  squashes?: string[];
  /** The commit that the change was made on. */
  began?: string;
  /** Where its branch had then left the default one. */
  base?: string;
  /** `start` is what the run began with and has pulled. It may hold untracked files, so it is compared only with these `trees`. */
  compared?: { start: string; trees: string[] };
  /** Those that no evidence can close. */
  gaps: Gap[];
  outline: Outline;
  steps: StepTestimony[];
  showings: Showing[];
  accepted?: Acceptance;
  waivers: Decision[];
  /** The rewinds with which a person accepted edits to protected files. */
  accepted_edits?: Decision[];
  approvals: (Decision & { on_tree: boolean })[];
  reviews: { step: string; by: string; is_author: boolean; on_tree: boolean }[];
  agents: string[];
  /** The later runs that revised or mended the change. `outline` and `steps` stay those of the first run, which `follows` names. */
  follow_ups?: { run_id: string; follows: string; kind: "revision" | "mend"; by: string; comment?: string }[];
}

export interface StepTestimony {
  id: string;
  status: string;
  /** Of a step that a loop inserted: the loop, and its id there. */
  written?: { loop: string; id: string };
  waived?: true;
  commit?: string;
  changed_files?: true;
  /** None of its checks lasts. */
  lapsed?: true;
  /** What the checks that the workflow spells out are given. */
  given?: { inputs: JsonObject; item?: Json; output?: Json };
}

export interface Decision {
  step: string;
  by: string;
  comment?: string;
}

/** Of changed and lost tests. */
export interface Acceptance extends Decision {
  tests: TestId[];
  /** Present if there were too many to list: the two trees between which all of them are accepted. */
  between?: [string, string];
  /** The agent's report. */
  reasons?: string;
}

/** What may leave the machine. A clone lacks the trees of the run's steps, so what they showed stays behind too. */
export function recordOf(testimony: Testimony, isSquash = false): Testimony {
  const { steps, accepted, showings, patches, squashes = [] } = testimony;
  const edited = showings.map(({ tree, tests }) => ({
    tree,
    tests: tests.flatMap((test) => (test.edited ? { ...idOf(test), edited: test.edited } : [])),
  }));
  return {
    ...testimony,
    // A clone lacks the commits that were squashed in. So a squash's patch is kept only if this proof judged them.
    patches: patches.filter((patch) => isSquash || !squashes.includes(patch)),
    squashes: undefined,
    steps: steps.map(({ given, ...step }) => ({ ...step, given: given && { inputs: given.inputs } })),
    accepted: accepted && { ...accepted, reasons: undefined },
    showings: edited.filter(({ tests }) => tests.length > 0),
  };
}
