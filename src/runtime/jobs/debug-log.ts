import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { firstAsking, hasEnded, type Run } from "../../engine/run.ts";
import { ensureScratch } from "../../support/scratch.ts";
import type { Settings } from "../../support/settings.ts";
import { metadataOf } from "../work/block-records.ts";

/** Writes every block's inputs, outputs and metadata to a private file, which goes when the run is deleted. */
export function writeDebugLog(run: Run, status: string, settings: Settings): string {
  // The folder is the workflow's own, so the name is one that no workflow would choose.
  const file = join(ensureScratch(settings, run.id), `.debug-${run.id}.json`);
  const blocks = run.steps.flatMap((step) => {
    if (step.status === "pending") return [];
    const outputs = step.loop ? { iterations: step.loop.items.map(({ output }) => output ?? {}) } : (step.output ?? {});
    return [[step.plan.id, { inputs: step.inputs ?? {}, outputs, metadata: metadataOf(run, step, step.loop) }]];
  });
  const asking = firstAsking(run);
  const log = {
    status,
    outputs: run.ending?.outputs ?? {},
    error: run.ending?.reason ?? null,
    pause_data: asking && !hasEnded(run.phase) ? { block: asking.plan.id, prompt: asking.question?.text } : null,
    blocks: Object.fromEntries(blocks),
    metadata: {
      workflow_name: run.plan.name,
      run_id: run.id,
      started_at: run.startedAt ?? null,
      completed_at: run.ending?.at ?? null,
    },
  };
  writeFileSync(file, `${JSON.stringify(log, null, 2)}\n`, { mode: 0o600 });
  return file;
}
