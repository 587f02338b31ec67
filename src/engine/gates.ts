// The gates that need the world, in the one order that the agent's steps and the server's both meet them in.

import type { Author } from "../proof/chain.ts";
import { approvalToActOn } from "./approvals.ts";
import { commitsAtEnd } from "./carrying.ts";
import { layoutOf } from "./plan.ts";
import { activeSteps, findStep, type Run, type Step, stepsOfStages, type Work } from "./run.ts";

export interface Gate {
  kind: "approvedFiles" | "schema" | "readOnly" | "protect" | "verify" | "tests" | "recheck";
  /** Whose gate it is: an earlier step's, in a recheck and for approved files. */
  step: Step;
}

/** What a step's output must pass before its approval. Its own gates come first, as the more useful news. */
export function gatesAfter(run: Run, step: Step): Gate[] {
  const { outputSchema, readOnly, protect, verify, tests, recheck, stage } = step.plan;
  const before = [outputSchema && "schema", readOnly && "readOnly", protect && "protect"] as const;
  const own = [...before, verify && "verify", tests && "tests"] as const;
  const gates = [...own.flatMap((kind): Gate | [] => (kind ? { kind, step } : [])), ...rechecks(run)];
  // Another agent of the group may change what it watches while its commands run, and be done before they are.
  if (recheck && stepsOfStages(run, stage).length > 1) gates.push({ kind: "recheck", step });
  // The commands run what the agent wrote, and that can rewrite a test as well as the agent can.
  return protect && gates.at(-1)?.kind !== "protect" ? [...gates, { kind: "protect", step }] : gates;
}

/** What the server does may not be undone, so all that was proved must still hold before it acts. */
export function gatesBeforeActing(run: Run, step: Step): Gate[] {
  const approval = approvalToActOn(run, step);
  return approval ? [{ kind: "approvedFiles", step: approval }, ...rechecks(run)] : rechecks(run);
}

/** The schema is held against a report as it arrives. The other gates take time, and so a claim. */
export function needsChecking(run: Run, step: Step): boolean {
  return gatesAfter(run, step).some(({ kind }) => kind !== "schema") || owesEvidence(run, step);
}

/** A run with a `tests` gate has its proof when it ends. An unattended one makes the evidence after its last commit. */
export function owesEvidence(run: Run, { plan }: Step): boolean {
  return run.plan.suite !== undefined && !commitsAtEnd(run) && stepsOfStages(run, plan.stage + 1).length === 0;
}

/** While another step of the group may be writing, nobody can tell its edits from those of this step's checks. */
export function authorOfChecks(run: Run, { plan: own }: Work): Author {
  const shared = activeSteps(run).some(({ plan }) => plan.id !== own.id && !plan.readOnly);
  return { kind: "check", shared: shared || undefined };
}

function rechecks(run: Run): Gate[] {
  return layoutOf(run.plan)
    .rechecked.flatMap((id) => findStep(run, id) ?? [])
    .filter((step) => step.status === "completed" && step.verdict?.kind !== "waived")
    .map((step) => ({ kind: "recheck", step }));
}
