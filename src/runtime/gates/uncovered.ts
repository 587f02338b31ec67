import { allSteps } from "../../engine/plan.ts";
import { coversNothing } from "../../view/code.ts";
import type { Located } from "../../workflow/problems.ts";
import type { Workflow } from "../../workflow/workflow.ts";
import { resolvePatterns } from "../../workspace/patterns.ts";
import { findFiles } from "../../workspace/walk.ts";

/** A misspelt folder would leave a gate with nothing to guard, and nothing to fail on. */
export async function warnOfUncovered({ plan, locate }: Workflow, cwd: string): Promise<Located[]> {
  const counts = new Map<string, number>();
  const warnings: Located[] = [];
  for (const [at, step] of allSteps(plan).entries()) {
    for (const gate of ["protect", "recheck"] as const) {
      const entries = step[gate];
      if (!entries) continue;
      const key = JSON.stringify(entries);
      counts.set(key, counts.get(key) ?? (await findFiles(cwd, resolvePatterns(entries, cwd, cwd))).length);
      if (counts.get(key) === 0) warnings.push(locate(at, [gate], coversNothing(step, gate, cwd)));
    }
  }
  return warnings;
}
