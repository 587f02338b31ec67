import type { Command } from "../engine/commands.ts";
import { activeSteps, type Run, type Step } from "../engine/run.ts";
import { hashFiles } from "./gates/file-hashes.ts";

/** The active steps whose protected files have not been hashed yet. */
export function unsealedSteps(run: Run): Step[] {
  return activeSteps(run).filter(({ plan, hashes }) => plan.protect && !hashes);
}

export function sealsFor(run: Run): Promise<Command[]> {
  return Promise.all(
    unsealedSteps(run).map(async ({ plan }) => ({
      type: "sealFiles",
      step: plan.id,
      hashes: await hashFiles(run.cwd, plan.protect ?? []),
    })),
  );
}
