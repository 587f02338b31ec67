// A workflow's gates and jumps without its wording, and whether a run had those that are required.
import type { Gap } from "./gaps.ts";

export interface Outline {
  name: string;
  /** With the steps that each loop would insert. */
  steps: StepOutline[];
}

export interface StepOutline {
  id: string;
  stage: number;
  isInLoop?: true;
  /** Each as JSON, by the name that it has in a workflow. Absent for a step that is not gated. */
  gates?: Record<string, string>;
  group?: string;
  /** Its `next` and its `route`, as JSON. */
  jumps?: string;
}

interface Done {
  id: string;
  status: string;
  written?: { loop: string };
  changed_files?: true;
}

export function missingGates(had: Outline, done: Done[], required: Outline): Gap[] {
  const [workflow, top] = [required.name, required.steps.filter(({ isInLoop }) => !isInLoop)];
  const gated = top.filter(({ gates }) => gates);
  const own = new Map(had.steps.flatMap((step) => (step.isInLoop ? [] : [[step.id, step]])));
  const skipped = new Set(done.flatMap(({ id, status }) => (status === "skipped" ? id : [])));
  const hasOtherWays = waysOf(had, required) !== waysOf(required, had);
  const gaps = gated.flatMap(({ id: step, stage, gates: needed = {} }, at): Gap | [] => {
    const found = own.get(step);
    if (!found) return { kind: "noStep", workflow, step };
    const gates = Object.keys(needed).filter((key) => needed[key] !== found.gates?.[key]);
    if (gates.length > 0) return { kind: "otherGates", workflow, step, gates };
    const before = gated[at - 1];
    if (before && before.stage < stage && (own.get(before.id)?.stage ?? -1) >= found.stage)
      return { kind: "otherOrder", workflow, step, after: before.id };
    return skipped.has(step) && hasOtherWays ? { kind: "skipped", workflow, step } : [];
  });
  // Otherwise a copy with one more step could change the code after the last gate.
  const asked = new Set(top.map(({ id }) => id));
  const added = done.slice(done.findLastIndex(({ id, written }) => asked.has(written?.loop ?? id)) + 1);
  const late = gaps.length > 0 ? undefined : added.find(({ changed_files }) => changed_files);
  return late ? [{ kind: "changedAfter", workflow, step: late.id }] : gaps;
}

/** A workflow's jumps, among the steps that it shares with another. Which steps a jump passes depends on their order. */
function waysOf({ steps }: Outline, other: Outline): string {
  const shared = new Set(other.steps.map(({ id }) => id));
  const ways = steps.filter(({ id, jumps }) => jumps || shared.has(id));
  return JSON.stringify(ways.map(({ id, group, jumps }) => [id, group, jumps]));
}
