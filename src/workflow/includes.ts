// Puts the steps of included workflows in their places. The engine never sees an include.
import { asText, type JsonObject } from "../base/json.ts";
import { didYouMean, quote } from "../base/text.ts";
import { least } from "../engine/amounts.ts";
import {
  Filler,
  inputsLookup,
  namesOf,
  ONLY_A_REFERENCE,
  REFERENCE,
  underPrefix,
  withReferences,
} from "../engine/placing.ts";
import { allSteps, mapSteps, type PlanStep } from "../engine/plan.ts";
import { resolveInputs } from "./inputs.ts";
import { LIMITS, LimitExceeded } from "./limits.ts";
import { describe, InvalidDocument, type Located } from "./problems.ts";
import type { Workflow } from "./workflow.ts";

const STRICTNESS = ["any", "back", "none"];

/** Gives a named workflow with its own includes put in, or else says why not. */
export type FindIncluded = (name: string) => Workflow | string;

/** `written` is the index of the step in this document that it comes from. */
type Traced = PlanStep & { written?: number };

export function withIncludes(workflow: Workflow, find: FindIncluded): Workflow {
  return workflow.includes?.size ? new Including(workflow, find).whole() : workflow;
}

class Including {
  readonly #workflow: Workflow;
  readonly #find: FindIncluded;
  readonly #filler = new Filler();
  readonly #included: Workflow[] = [];
  readonly #problems: Located[] = [];
  readonly #warnings: Located[] = [];
  #count = 0;

  constructor(workflow: Workflow, find: FindIncluded) {
    this.#workflow = workflow;
    this.#find = find;
  }

  whole(): Workflow {
    const { plan, locate, warnings, tools = [] } = this.#workflow;
    const places = new Map(allSteps(plan).map((step, at) => [step, at]));
    const traced = mapSteps(plan.steps, (step): Traced => ({ ...step, written: places.get(step) }));
    const steps = this.#expand(traced, false);
    if (this.#problems.length > 0) throw new InvalidDocument(this.#problems);
    if (this.#filler.isOverLimit) throw new LimitExceeded("expandedCharacters");
    const written = allSteps({ steps }).map((step: Traced) => step.written ?? 0);
    // A run has one budget. If this workflow sets none, the tightest keeps each included step within its own.
    const budget = plan.budget ?? least(this.#included.map((each) => each.plan.budget));
    return {
      ...this.#workflow,
      plan: {
        ...plan,
        ...(Object.keys(budget).length > 0 && { budget }),
        steps: mapSteps(steps, ({ written: _, ...step }: Traced) => step),
      },
      includes: undefined,
      tools: [...new Set([...tools, ...this.#included.flatMap((each) => each.tools ?? [])])],
      includedFiles: [
        ...new Set(this.#included.flatMap(({ file, includedFiles = [] }) => [file ?? [], includedFiles].flat())),
      ],
      warnings: [...warnings, ...this.#warnings],
      locate: (at, keys, message) => locate(written[at] ?? 0, keys, message),
    };
  }

  #expand(steps: Traced[], isInLoop: boolean): Traced[] {
    const parts = new Map<string, Traced[]>();
    for (const step of steps) {
      const part = this.#stepsOf(step, isInLoop);
      if (part) parts.set(step.id, part);
    }
    const expanded: Traced[] = [];
    for (const [at, step] of steps.entries()) {
      const last = expanded.at(-1)?.stage ?? -1;
      const first = step.stage === steps[at - 1]?.stage ? last : last + 1;
      const own = parts.get(step.id) ?? [{ ...this.#linked(step, parts), stage: 0 }];
      for (const each of own) expanded.push({ ...each, stage: first + each.stage });
    }
    return expanded;
  }

  /** In `uses`, an include stands for all its steps. A jump to it needs no change, as its name leads to its first stage. */
  #linked(step: Traced, parts: Map<string, PlanStep[]>): Traced {
    if (++this.#count > LIMITS.steps) throw new LimitExceeded("steps");
    const check = (name: string): string => {
      const [, part] = [...parts].find(([id]) => name.startsWith(`${id}.`)) ?? [];
      const known = part && namesOf(part);
      if (known && !known.has(name))
        this.#complain(step, [], `${quote(name)} is no step of the included workflow.${didYouMean(name, known)}`);
      return name;
    };
    const linked: Traced = withReferences(step, check);
    const { forEach } = linked;
    const body = forEach ? this.#expand(forEach.steps, true) : [];
    const inBody = namesOf(body);
    const widen = (each: PlanStep): PlanStep => ({
      ...each,
      uses: each.uses?.flatMap((name) => (inBody.has(name) ? name : (stepsUnder(name, parts) ?? name))),
    });
    return forEach ? { ...linked, forEach: { ...forEach, steps: body.map(widen) } } : widen(linked);
  }

  /** Undefined unless the step is an include that can be read. */
  #stepsOf(step: Traced, isInLoop: boolean): Traced[] | undefined {
    const { includes, plan } = this.#workflow;
    const { name, given } = includes?.get(step.written ?? -1) ?? {};
    if (name === undefined || !given) return undefined;
    const included = this.#find(name);
    const fault = typeof included === "string" ? included : faultIn(included, isInLoop);
    if (fault) this.#complain(step, ["include"], fault);
    if (fault || typeof included === "string") return undefined;

    this.#included.push(included);
    this.#count += allSteps(included.plan).length;
    if (this.#count > LIMITS.steps) throw new LimitExceeded("steps");
    const warn = (message: string): void => this.#warn(step, ["include"], message);
    for (const warning of included.warnings) warn(`In ${included.file}, ${describe(warning)}`);
    if (STRICTNESS.indexOf(included.plan.jumps) > STRICTNESS.indexOf(plan.jumps))
      warn(
        `${quote(name)} has jumps: ${included.plan.jumps}, but here its steps follow this workflow's jumps: ${plan.jumps}.`,
      );

    this.#checkHandedOn(included, given, step);
    const inputs = this.#inputsFor(included, given, step);
    const lookup = inputsLookup({
      ...Object.fromEntries(Object.keys(included.inputs).map((each) => [each, ""])),
      ...inputs,
    });
    const filled = mapSteps(included.plan.steps, (each): Traced => {
      const own = this.#filler.fill(each, lookup);
      // To end the run is to pass the steps around it too, so their workflow must allow it.
      const mayEnd = own.mayEnd && step.mayEnd;
      return { ...own, mayEnd, with: own.with ?? inputs, written: step.written };
    });
    return underPrefix(filled, `${step.id}.`);
  }

  /** What a reference will hold is not known until the run starts, so it passes for any type. */
  #inputsFor(included: Workflow, given: JsonObject, step: Traced): JsonObject {
    const declared = Object.entries(included.inputs).map(([name, input]) => {
      const value = given[name];
      return [name, typeof value === "string" && value.search(REFERENCE) >= 0 ? { ...input, type: "str" } : input];
    });
    const { inputs, problems } = resolveInputs({ ...included, inputs: Object.fromEntries(declared) }, given);
    for (const problem of problems) this.#complain(step, ["with"], `For ${quote(included.plan.name)}: ${problem}`);
    return inputs;
  }

  /** Checks that an input which is passed on fits the included workflow's declaration. */
  #checkHandedOn(included: Workflow, given: JsonObject, step: Traced): void {
    for (const [name, inner] of Object.entries(included.inputs)) {
      const [, reference = ""] = ONLY_A_REFERENCE.exec(asText(given[name] ?? "")) ?? [];
      const outer = this.#workflow.inputs[reference.replace(/^inputs\./, "")];
      if (!outer || !reference.startsWith("inputs.")) continue;
      const subject = `${reference} is given as ${quote(name)} of ${quote(included.plan.name)}`;
      const mayBeAbsent = !outer.required && outer.default === undefined;
      if (mayBeAbsent && (inner.required || inner.default !== undefined))
        this.#complain(step, ["with"], `${subject}, which needs a value. Make it required, or give it a default.`);
      if (inner.type !== "str" && inner.type !== outer.type)
        this.#warn(step, ["with"], `${subject}, and is not checked unless it has type: ${inner.type} too.`);
    }
  }

  #warn({ written = 0 }: Traced, keys: string[], message: string): void {
    this.#warnings.push(this.#workflow.locate(written, keys, message));
  }

  #complain({ written = 0 }: Traced, keys: string[], message: string): void {
    this.#problems.push(this.#workflow.locate(written, keys, message));
  }
}

function faultIn({ plan }: Workflow, isInLoop: boolean): string | undefined {
  if (plan.kind !== "steps") return `${quote(plan.name)} is a block workflow. Run it with a step of type: Workflow.`;
  const hasLoop = isInLoop && plan.steps.some(({ forEach }) => forEach);
  return hasLoop ? `${quote(plan.name)} has a loop, and a loop cannot stand inside another.` : undefined;
}

/** The ids of an include's steps, or of those of an include within it. */
function stepsUnder(name: string, parts: Map<string, PlanStep[]>): string[] | undefined {
  const ids = [...parts.values()].flat().flatMap(({ id, prefixes }) => (prefixes?.includes(`${name}.`) ? id : []));
  return ids.length > 0 ? ids : undefined;
}
