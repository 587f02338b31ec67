// That the names of a step workflow are unique, and that its references lead somewhere.
import { didYouMean, quote } from "../base/text.ts";
import type { ForEach } from "../engine/plan.ts";
import type { Path, Problem } from "../support/schema.ts";
import { listOf } from "./schema-parts.ts";
import { stagesOf, type Written } from "./written-steps.ts";

/** Suggesting a spelling compares with every id, so a file of nothing but mistakes gets only the first few. */
const MOST_HINTS = 50;

export function readListPlace(text: string): ForEach["list"] | undefined {
  const [, input, step, keys = ""] = /^(?:inputs\.([^.]+)|steps\.(.+?)\.output)((?:\.[^.]+)*)$/.exec(text.trim()) ?? [];
  const name = input ?? step;
  return name === undefined ? undefined : { from: input ? "input" : "step", name, keys: keys.split(".").slice(1) };
}

export function checkReferences(steps: Written[], inputs: string[]): Problem[] {
  const problems: Problem[] = [];
  new StepList(steps, problems, inputs).check();
  return problems;
}

/** One list of steps: the workflow's, or a loop's. */
class StepList {
  readonly #steps: Written[];
  readonly #problems: Problem[];
  readonly #inputs: string[];
  readonly #around: { names: StepList; loop: Written } | undefined;
  /** The stage of each id, and of the first group with each name. */
  readonly #named = new Map<string, { stage: number; isGroup: boolean }>();
  readonly #stages = new Map<Written, number>();
  readonly #containers: Written[];

  constructor(steps: Written[], problems: Problem[], inputs: string[], around?: { names: StepList; loop: Written }) {
    [this.#steps, this.#problems, this.#inputs, this.#around] = [steps, problems, inputs, around];
    this.#containers = steps.filter(({ step, body }) => step.id !== undefined && (body || step.include));
    const stages = stagesOf(steps.map(({ step }) => step));
    for (const [at, written] of steps.entries()) {
      const { id, group } = written.step;
      const stage = stages[at] ?? 0;
      this.#stages.set(written, stage);
      if (group && !this.#named.has(group)) this.#named.set(group, { stage, isGroup: true });
      if (id === undefined) continue;
      if (this.#named.get(id)?.isGroup === false)
        this.#add([...written.path, "id"], `Duplicate step id ${quote(id)}: each step needs its own.`);
      else this.#named.set(id, { stage, isGroup: false });
    }
  }

  check(): void {
    for (const written of this.#steps) {
      this.#checkId(written);
      this.#checkJumps(written);
      this.#checkEarlier(written);
      this.#checkList(written);
      if (written.body)
        new StepList(written.body, this.#problems, this.#inputs, { names: this, loop: written }).check();
    }
  }

  #checkId({ step: { id = "" }, path }: Written): void {
    const owner = this.#containers.find(({ step, body }) => id.startsWith(step.id + (body ? "[" : ".")));
    if (owner)
      this.#add([...path, "id"], `An id that begins like this is kept for the steps of ${quote(owner.step.id ?? "")}.`);
  }

  #checkJumps(from: Written): void {
    const { next, route, group, id } = from.step;
    const jumps = [
      ...(listOf(next) ?? []).map((name, at) => ({ name, path: ["next", at] })),
      ...Object.entries(route?.to ?? {}).map(([value, name]) => ({ name, path: ["route", "to", value] })),
    ];
    for (const { name, path } of jumps) {
      const found = this.#find(name, from);
      const fault = !found
        ? `which is no step or group.${this.#hint(name)}`
        : found.isOutside && found.distance > 0
          ? "which comes after the loop. Every item must be done first."
          : path[0] === "route" && group && !found.isOutside && found.distance === 0 && name !== id
            ? "which is of the same group, and so may still be at work. Route to an earlier step."
            : undefined;
      if (fault) this.#add([...from.path, ...path], `${path[0]} names ${quote(name)}, ${fault}`);
    }
  }

  #checkEarlier(from: Written): void {
    const { uses, on_failure } = from.step;
    const complain = (name: string, path: Path): void =>
      this.#add(
        [...from.path, ...path],
        `${path[0]} names ${quote(name)}, which is not an earlier step.${this.#hint(name)}`,
      );
    for (const [at, name] of listOf(uses)?.entries() ?? []) {
      const found = this.#find(name, from);
      if (!found || found.distance >= 0 || found.isGroup) complain(name, ["uses", at]);
    }
    if (on_failure === undefined) return;
    const found = this.#find(on_failure, from);
    // A step's own loop began before it did.
    if (!found || found.distance >= (found.isOutside ? 1 : 0)) complain(on_failure, ["on_failure"]);
  }

  #checkList(from: Written): void {
    const { for_each: text } = from.step;
    if (text === undefined || this.#around) return;
    const list = readListPlace(text);
    const complain = (message: string): void => this.#add([...from.path, "for_each"], `for_each ${message}`);
    if (!list) complain("must be inputs.NAME or steps.ID.output, followed by any .keys, with no braces.");
    else if (list.from === "step") {
      const found = this.#find(list.name, from);
      if (!found || found.distance >= 0 || found.isGroup)
        complain(`names ${quote(list.name)}, which is not an earlier step.${this.#hint(list.name)}`);
      else if (this.#containers.some(({ step }) => step.id === list.name))
        complain(`names ${quote(list.name)}, which has no output of its own.`);
    } else if (!this.#inputs.includes(list.name))
      complain(`names ${quote(list.name)}, which is no declared input.${didYouMean(list.name, this.#inputs)}`);
  }

  /** `distance` is in stages from the step, or from its loop. The steps of an include are checked once it is read. */
  #find(name: string, from: Written): { distance: number; isGroup: boolean; isOutside: boolean } | undefined {
    const include = (): string =>
      this.#containers.find(({ step }) => step.include && name.startsWith(`${step.id}.`))?.step.id ?? name;
    const own = this.#named.get(name) ?? this.#named.get(include());
    if (own) return { distance: own.stage - (this.#stages.get(from) ?? 0), isGroup: own.isGroup, isOutside: false };
    if (!this.#around) return undefined;
    const outer = this.#around.names.#find(name, this.#around.loop);
    return outer && { ...outer, isOutside: true };
  }

  #hint(name: string): string {
    if (this.#problems.length >= MOST_HINTS || this.#named.has(name)) return "";
    const loop = this.#containers.find(({ body }) => body?.some(({ step }) => step.id === name));
    if (loop) return ` From outside its loop, name ${quote(loop.step.id ?? "")}.`;
    return didYouMean(name, this.#named.keys()) || (this.#around ? this.#around.names.#hint(name) : "");
  }

  #add(path: Path, message: string): void {
    this.#problems.push({ path, message });
  }
}
