// A loop of a step workflow. Its own step only reads the list, and inserts ordinary steps for each item after itself.
import { asText, isJsonObject, type Json, type JsonObject, sizeOf } from "../base/json.ts";
import { merged } from "../base/merged.ts";
import { readJson, valueAt } from "../base/parse-json.ts";
import { clip, fitsVariable, quote } from "../base/text.ts";
import { Filler, inputsLookup, type Lookup, underPrefix } from "./placing.ts";
import { type ForEach, layoutOf, type PlanStep, runsCommands } from "./plan.ts";
import { findStep, type Run, type Step, stepsOfStages } from "./run.ts";

const MOST_ITEMS = 200;
const MOST_STEPS = 10_000;
const LONGEST_LABEL = 80;

export interface Insertion {
  list: Json[];
  steps: PlanStep[];
}

/** The steps that a loop would insert now, or why it cannot. */
export function insertionOf(run: Run, loop: PlanStep): Insertion | string {
  const source = loop.forEach?.list.from === "step" ? findStep(run, loop.forEach.list.name) : undefined;
  return insertionFrom(source?.output, loop, run.inputs);
}

/** Says why a loop over this step's output could not use it, if so. */
export function faultInList(run: Run, { id }: PlanStep, output: Json): string | undefined {
  const insertions = layoutOf(run.plan)
    .loopsOver.get(id)
    ?.map((loop) => insertionFrom(output, loop, run.inputs));
  return insertions?.find((each) => typeof each === "string");
}

/** `output` is that of the step that gives the list, if a step gives it. */
export function insertionFrom(output: Json | undefined, loop: PlanStep, inputs: JsonObject): Insertion | string {
  const { list: place, steps: body } = loop.forEach as ForEach;
  const { from, name, keys } = place;
  const source = from === "step" ? output : valueAt(loop.with ?? inputs, [name]);
  // An optional input that was left out has no items. An include receives it as empty text.
  const found = from === "input" && (source ?? "") === "" ? [] : valueAt(source, keys);
  const list = readJson(found ?? null);
  const where = `${keys.length > 0 ? `${quote(keys.join("."))} in ` : ""}the ${from === "step" ? "output of" : "input"} ${quote(name)}`;
  const subject = `The loop ${quote(loop.id)} runs over ${where}`;
  if (!Array.isArray(list)) return `${subject}, which ${found === undefined ? "is missing" : "is not a list"}.`;
  const most = Math.min(MOST_ITEMS, Math.floor(MOST_STEPS / body.length));
  if (list.length > most) return `${subject}, which has ${list.length} items and may have ${most}.`;
  const unfit = body.some(runsCommands) ? list.findIndex((item) => !fitsVariable(asText(item))) : -1;
  if (unfit >= 0)
    return `${subject}. Item ${unfit + 1} reaches commands as a variable, so it is limited to 100 KiB with no NUL.`;

  const filler = new Filler();
  filler.count(sizeOf(body) * list.length);
  const steps = list.flatMap((item, at) => (filler.isOverLimit ? [] : stepsFor(loop, at + 1, item, inputs, filler)));
  return filler.isOverLimit ? `${subject}, whose items would give it over 16 MiB of text.` : { list, steps };
}

/** The steps that a loop has inserted, in order. */
export function stepsOfLoop(run: Run, { plan, inserted }: Step): Step[] {
  const first = (layoutOf(run.plan).positions.get(plan.id) ?? 0) + 1;
  return run.steps.slice(first, first + (inserted?.steps ?? 0));
}

/** The loop that the run is in, or ended in without completing. */
export function currentLoop(run: Run): Step | undefined {
  const item = run.phase === "completed" ? undefined : stepsOfStages(run, run.stage)[0]?.plan.ofItem;
  return item && findStep(run, item.loop);
}

export function itemOf(run: Run, { ofItem }: PlanStep): Json | undefined {
  return ofItem && findStep(run, ofItem.loop)?.inserted?.list[ofItem.number - 1];
}

/** What a later step is handed. For a loop, that is each item with the outputs of its steps. */
export function outputOf(run: Run, step: Step): Json | undefined {
  if (!step.inserted) return step.output;
  const outputs = step.inserted.list.map((): [string, Json][] => []);
  for (const { plan, output } of stepsOfLoop(run, step)) {
    if (plan.ofItem && output !== undefined) outputs[plan.ofItem.number - 1]?.push([plan.ofItem.plainId, output]);
  }
  return step.inserted.list.map((item, at) => ({ item, outputs: Object.fromEntries(outputs[at] ?? []) }));
}

/** The last step before a stage that did some work. */
export function lastDoneBefore(run: Run, stage: number): Step | undefined {
  for (let at = (layoutOf(run.plan).stageStarts[stage] ?? run.steps.length) - 1; at >= 0; at--) {
    const step = run.steps[at];
    if (step?.status === "completed" && !step.inserted) return step;
  }
  return undefined;
}

function stepsFor(loop: PlanStep, number: number, item: Json, inputs: JsonObject, filler: Filler): PlanStep[] {
  const body = loop.forEach?.steps ?? [];
  const stages = (body.at(-1)?.stage ?? 0) + 1;
  const [ofInputs, label] = [inputsLookup(inputs), labelOf(item)];
  const lookup: Lookup = (reference) => {
    const [root, ...keys] = reference.split(".");
    return root === "item" ? (valueAt(item, keys) ?? "") : ofInputs(reference);
  };
  return underPrefix(body, `${loop.id}[${number}].`).map((step, at) =>
    merged(filler.fill(step, lookup), {
      stage: loop.stage + 1 + (number - 1) * stages + step.stage,
      prefixes: [...(step.prefixes ?? []), ...(loop.prefixes ?? [])],
      ofItem: { loop: loop.id, number, label, plainId: body[at]?.id ?? "" },
    }),
  );
}

function labelOf(item: Json): string {
  const name = isJsonObject(item) ? (item.title ?? item.name ?? item.id) : undefined;
  return clip(
    asText(name ?? item)
      .slice(0, 10 * LONGEST_LABEL)
      .replace(/\s+/g, " "),
    LONGEST_LABEL,
  );
}
