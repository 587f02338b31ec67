// Finds the changed protected files. They keep an agent from going back, since that would seal them afresh.
import type { Fault } from "../../engine/advice.ts";
import type { Breaches } from "../../engine/commands.ts";
import { isSealed, type Run } from "../../engine/run.ts";
import { messageOf } from "../../support/errors.ts";
import type { Settings } from "../../support/settings.ts";
import { describeChanged } from "../../view/failures.ts";
import { lookAtFiles } from "../../workspace/files.ts";
import { explainBreaches } from "../../workspace/protection.ts";

export async function breachesIn(run: Run, settings: Settings): Promise<Breaches> {
  const sealed = run.steps.filter(isSealed);
  const breaches = new Map<string, Fault>();
  if (sealed.length === 0) return breaches;
  const files = await lookAtFiles(run, settings);
  for (const step of sealed) {
    const found =
      (await explainBreaches(run, step, "readOnly", files, settings)) ??
      (await explainBreaches(run, step, "protect", files, settings));
    if (found) breaches.set(step.plan.id, { reason: describeChanged(found.files), advice: found.advice });
  }
  return breaches;
}

/** Never throws, since the outcome of finished work must be stored. Files that cannot be read count as changed. */
export function breachesAtWorst(run: Run, settings: Settings): Promise<Breaches> {
  return breachesIn(run, settings).catch((error) => {
    const reason = `they could not be read. ${messageOf(error)}`;
    return new Map(run.steps.filter(isSealed).map(({ plan }) => [plan.id, { reason }]));
  });
}
