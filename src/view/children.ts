// A child run completes even if its blocks fail, so its parent's step says nothing of them.
import { findStep, type Run, type Step, type Work } from "../engine/run.ts";
import type { RunStore } from "../store/run-store.ts";
import type { StepState } from "./detail.ts";

/** A completed child never changes, and a loop is read again after each of its items. */
const hidesFailure = new WeakMap<Work, boolean>();

export async function withFailingChildren<View extends { steps: StepState[] }>(
  store: RunStore,
  run: Run,
  view: View,
): Promise<View> {
  const steps: StepState[] = [];
  for (const state of view.steps) {
    const step = findStep(run, state.id);
    const failing = step ? await failingChildren(store, step) : [];
    steps.push(failing.length > 0 ? { ...state, failing_children: failing } : state);
  }
  return { ...view, steps };
}

/** The completed children of a step, or of its items, in which a block failed, however deep down. */
export async function failingChildren(store: RunStore, step: Step): Promise<string[]> {
  const failing: string[] = [];
  for (const work of step.loop?.items ?? [step]) {
    if (!work.child || work.status !== "completed") continue;
    if (!hidesFailure.has(work)) hidesFailure.set(work, await holdsFailure(store, work.child));
    if (hidesFailure.get(work)) failing.push(work.child);
  }
  return failing;
}

async function holdsFailure(store: RunStore, id: string): Promise<boolean> {
  // A damaged child does not keep its parent from being read.
  const run = await store.load(id).catch(() => undefined);
  for (const step of run?.steps ?? []) {
    if (step.status === "failed" || (await failingChildren(store, step)).length > 0) return true;
  }
  return false;
}
