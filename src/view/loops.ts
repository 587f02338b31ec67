// A loop as people and agents are shown it: at work for as long as its items are.
import { currentLoop, outputOf, stepsOfLoop } from "../engine/loops.ts";
import { findStep, hasEnded, type Run, type Step } from "../engine/run.ts";

/** To the engine, a loop's own step is over once it has inserted the others. Any other step is shown as it is. */
export function asShown(run: Run, step: Step): Step {
  if (!step.inserted) return step;
  if (currentLoop(run) !== step)
    return { ...step, output: undefined, endedAt: stepsOfLoop(run, step).at(-1)?.endedAt ?? step.endedAt };
  return { ...step, output: undefined, status: hasEnded(run.phase) ? run.phase : "running", endedAt: run.ending?.at };
}

/** As `asShown`, with a loop's output, which repeats those of its steps. */
export function withWholeOutput(run: Run, step: Step): Step {
  return step.inserted ? { ...asShown(run, step), output: outputOf(run, step) } : step;
}

/** `2 of 3: Export as CSV`, on the first step of each item. */
export function itemHeading(run: Run, at: number): string | undefined {
  const [item, before] = [run.steps[at]?.plan.ofItem, run.steps[at - 1]?.plan.ofItem];
  if (!item || item.number === before?.number) return undefined;
  return `${item.number} of ${findStep(run, item.loop)?.inserted?.list.length}: ${item.label}`;
}
