// A child run completes even if its blocks fail, so its parent's step says nothing of them.
import { findStep, type Run, type Step } from "../engine/run.ts";
import type { RunStore } from "../store/run-store.ts";
import type { StepState } from "./detail.ts";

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

/** Those of a completed step in which a block failed, however deep down. */
export async function failingChildren(store: RunStore, step: Step): Promise<string[]> {
  const failing: string[] = [];
  for (const { child } of step.status === "completed" ? (step.loop?.items ?? [step]) : []) {
    if (child && (await holdsFailure(store, child))) failing.push(child);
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
