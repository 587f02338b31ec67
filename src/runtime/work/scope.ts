import { readFileSync, statSync } from "node:fs";
import type { Json, JsonObject } from "../../base/json.ts";
import { readJson } from "../../base/parse-json.ts";
import { emptyOutputs } from "../../blocks/execute.ts";
import { loadBlockType } from "../../blocks/registry.ts";
import { itemOf, outputOf } from "../../engine/loops.ts";
import { findNear, findStep, type Run, type Work } from "../../engine/run.ts";
import { ensureScratch, scratchPath } from "../../support/scratch.ts";
import { resolvePath, type Settings } from "../../support/settings.ts";
import type { Scope } from "../../template/scope.ts";
import type { Surroundings } from "./assignment.ts";
import { blockTable, type Lookups, pythonTime } from "./block-records.ts";

const READ_FILE_BYTES = 10 * 1024 * 1024;

/**
 * Evaluates templates for one piece of work, or without `work` for the run's outputs. Templates are synchronous but
 * loading a child run is not. So a template that reads a child is evaluated again once the child is loaded.
 */
export async function withScope<Value>(
  run: Run,
  work: Work | undefined,
  surroundings: Surroundings,
  use: (scope: Scope) => Value,
): Promise<Value> {
  const children = new Map<string, Run | undefined>();
  const empties = new Map<string, JsonObject | undefined>();
  const loading: Promise<unknown>[] = [];
  const lazily =
    <Found>(known: Map<string, Found | undefined>, load: (key: string) => Promise<Found | undefined> | undefined) =>
    (key: string): Found | undefined => {
      if (!known.has(key)) {
        known.set(key, undefined);
        loading.push(Promise.resolve(load(key)).then((found) => known.set(key, found)));
      }
      return known.get(key);
    };
  const scope = scopeOf(run, work, surroundings.settings, {
    child: lazily(children, (id) => surroundings.store.load(id)),
    emptyOutputs: lazily(empties, (type) => loadBlockType(type)?.then(emptyOutputs)),
  });
  for (;;) {
    try {
      const value = use(scope);
      if (loading.length === 0) return value;
    } catch (error) {
      if (loading.length === 0) throw error;
    }
    await Promise.all(loading.splice(0));
  }
}

function scopeOf(run: Run, work: Work | undefined, settings: Settings, lookups: Lookups): Scope {
  const { secrets } = settings;
  const tmp = (): string => ensureScratch(settings, run.id);
  const common = {
    secret: (name: string) => secrets.get(name),
    tmp,
    readFile: (path: string) => readText(resolvePath(path, { ...settings, cwd: run.cwd })),
  };
  if (run.plan.kind === "steps") {
    const output = (id: string): Json | undefined => {
      const step = findNear(run, id, work?.plan);
      if (!step || step.plan.stage >= run.stage) return undefined;
      if (step.inserted) return outputOf(run, step);
      return step.plan.outputSchema && step.plan.outputSchema.type !== "string"
        ? readJson(step.output ?? null)
        : (step.output ?? null);
    };
    const ids = (): string[] => run.plan.steps.filter(({ stage }) => stage < run.stage).map(({ id }) => id);
    const item = work && itemOf(run, work.plan);
    return { ...common, inputs: work?.plan.with ?? run.inputs, item, steps: { ids, output } };
  }

  const items = work && findStep(run, work.plan.id)?.loop?.items;
  const index = work?.address.item ?? -1;
  const item = items?.[index];
  return {
    ...common,
    inputs: usableInputs(run, settings),
    metadata: {
      workflow_name: run.plan.name,
      started_at: pythonTime(run.startedAt ?? run.createdAt),
      execution_id: `${run.plan.name}-${Buffer.from(run.id.slice(-4)).toString("hex")}`,
      depth: run.parent?.depth ?? 0,
    },
    each: items && item && { key: item.key, value: secrets.restore(item.value), index, count: items.length },
    blocks: blockTable(run, lookups, work?.plan.stage),
  };
}

const restoredInputs = new WeakMap<JsonObject, { usable: JsonObject; namesScratch: boolean }>();

/** Worked out once per run, or a loop over a long input would take quadratic time. */
function usableInputs({ id, inputs }: Run, settings: Settings): JsonObject {
  const known = restoredInputs.get(inputs) ?? {
    usable: settings.secrets.restore(inputs),
    namesScratch: Object.values(inputs).some(
      (value) => typeof value === "string" && value.includes(scratchPath(settings, id)),
    ),
  };
  restoredInputs.set(inputs, known);
  if (known.namesScratch) ensureScratch(settings, id);
  return known.usable;
}

function readText(path: string): string {
  const stats = statSync(path);
  if (!stats.isFile() || stats.size > READ_FILE_BYTES) throw new Error(`${path} is not a file of at most 10 MiB`);
  return readFileSync(path, "utf8");
}
