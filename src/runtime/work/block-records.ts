// Finished blocks as templates see them.
import { isJsonObject, type JsonObject } from "../../base/json.ts";
import { layoutOf } from "../../engine/plan.ts";
import { findStep, type Item, isActive, type Loop, type Run, type Step, type Work } from "../../engine/run.ts";
import type { BlockRecord, BlockTable } from "../../template/scope.ts";

/** What a record needs from outside its run. Either may be missing at first; see `withScope`. */
export interface Lookups {
  child(id: string): Run | undefined;
  emptyOutputs(type: string): JsonObject | undefined;
}

const NO_BLOCKS: BlockTable = { ids: () => [], get: () => undefined };
const itemsByKey = new WeakMap<Loop, Map<string, Item>>();

/** The blocks of the waves before `stage`. Those of the same wave stay unseen, however soon they end. */
export function blockTable(run: Run, lookups: Lookups, stage = Infinity): BlockTable {
  const isVisible = (step: Step): boolean => step.plan.stage < stage && step.status !== "pending" && !isActive(step);
  return {
    ids: () => run.steps.filter(isVisible).map(({ plan }) => plan.id),
    get(id) {
      const step = findStep(run, id);
      return step && isVisible(step) ? recordOf(run, step, step.loop, lookups) : undefined;
    },
  };
}

function recordOf(run: Run, work: Work, loop: Loop | undefined, lookups: Lookups): BlockRecord {
  return {
    inputs: work.inputs ?? {},
    get outputs() {
      if (!work.plan.task?.loop || work.address.item !== undefined) return outputsOf(work, lookups);
      const iterations = loop?.items.map((item) => (item.status === "skipped" ? {} : outputsOf(item, lookups))) ?? [];
      // A loop that did not run reads like any such block, whether or not it got as far as having items.
      return { ...((!loop || work.status === "skipped") && outputsOf(work, lookups)), iterations };
    },
    get metadata() {
      return metadataOf(run, work, loop);
    },
    get blocks() {
      if (loop) return itemTable(run, loop, lookups);
      const child = work.child === undefined ? undefined : lookups.child(work.child);
      return child ? blockTable(child, lookups) : NO_BLOCKS;
    },
  };
}

function outputsOf({ output, plan }: Work, lookups: Lookups): JsonObject {
  return isJsonObject(output) ? output : (lookups.emptyOutputs(plan.task?.type ?? "") ?? {});
}

function itemTable(run: Run, loop: Loop, lookups: Lookups): BlockTable {
  const items = itemsByKey.get(loop) ?? new Map(loop.items.map((item) => [item.key, item]));
  itemsByKey.set(loop, items);
  return {
    ids: () => [...items.keys()],
    get(key) {
      const item = items.get(key);
      return item && recordOf(run, item, undefined, lookups);
    },
  };
}

export function metadataOf(run: Run, work: Work, loop: Loop | undefined): JsonObject {
  const { plan, address, status, crashed, reason, startedAt, endedAt, output } = work;
  const parts: Work[] = loop?.items ?? [work];
  const countOf = (wanted: Work["status"]): number => parts.filter((part) => part.status === wanted).length;
  const [failed, skipped] = [status === "failed", status === "skipped"];
  const item = "key" in work ? (work as Item) : undefined;
  const exitCode = isJsonObject(output) ? output.exit_code : undefined;
  return {
    id: item?.key ?? plan.id,
    type: plan.task?.type ?? null,
    status,
    outcome: skipped ? "n/a" : crashed ? "crash" : failed ? "failure" : "success",
    succeeded: status === "completed" && countOf("skipped") === 0,
    failed,
    skipped,
    message: reason ?? null,
    started_at: pythonTime(startedAt ?? endedAt ?? run.createdAt),
    duration_ms: startedAt && endedAt ? Date.parse(endedAt) - Date.parse(startedAt) : 0,
    wave: plan.stage,
    execution_order: layoutOf(run.plan).stageStarts[plan.stage] ?? 0,
    index: address.item ?? 0,
    depth: (run.parent?.depth ?? 0) + (item ? 1 : 0),
    count: parts.length,
    count_failed: countOf("failed"),
    count_skipped: countOf("skipped"),
    mode: loop ? (plan.task?.loop?.sequential ? "sequential" : "parallel") : null,
    iterations: loop ? Object.fromEntries(loop.items.map(({ key, value }) => [key, value])) : null,
    value: item ? item.value : {},
    ...(plan.task?.type === "Shell" && !loop && { exit_code: exitCode === undefined ? 0 : exitCode }),
    ...(crashed && { error_type: "BlockError", error_traceback: reason ?? "" }),
  };
}

/** `2030-01-02T03:04:05.123000+00:00` */
export function pythonTime(instant: string): string {
  return instant.replace("Z", "000+00:00");
}
