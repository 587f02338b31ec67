// Putting written steps into a plan, as an include and a loop both do: under a prefix, with their references filled in.
import { asText, type Json, type JsonObject, mapStrings } from "../base/json.ts";
import { merged } from "../base/merged.ts";
import type { PlanStep } from "./plan.ts";

export const REFERENCE = /\{\{ *(inputs\.[^{}\s]+|item(?:\.[^{}\s]+)?) *\}\}/g;
export const ONLY_A_REFERENCE = new RegExp(`^${REFERENCE.source}$`);
const MOST_CHARACTERS = 16 * 1024 * 1024;

/** The value of `inputs.NAME`, `item` or `item.KEY`. Undefined leaves the reference as it was typed. */
export type Lookup = (reference: string) => Json | undefined;

export function inputsLookup(inputs: JsonObject): Lookup {
  const values = new Map(Object.entries(inputs).map(([name, value]) => [`inputs.${name}`, value]));
  return (reference) => values.get(reference);
}

/** Replaces references in one pass, so that a value is never read as one. It stops once it has added 16 MiB. */
export class Filler {
  #added = 0;

  get isOverLimit(): boolean {
    return this.#added > MOST_CHARACTERS;
  }

  /** Counts text that is copied as it stands. */
  count(characters: number): void {
    this.#added += characters;
  }

  fill(step: PlanStep, lookup: Lookup): PlanStep {
    const textOf = (value: Json | undefined): string | undefined => {
      const text = value === undefined || this.isOverLimit ? undefined : asText(value);
      this.count(text?.length ?? 0);
      return text;
    };
    const inText = (text: string): string =>
      text.replace(REFERENCE, (found, reference: string) => textOf(lookup(reference)) ?? found);
    // A list that is handed on whole stays a list.
    const inValue = (text: string): Json => {
      const whole = lookup(ONLY_A_REFERENCE.exec(text)?.[1] ?? "");
      return whole !== undefined && textOf(whole) !== undefined ? whole : inText(text);
    };
    return merged(step, {
      instruction: step.instruction && inText(step.instruction),
      args: step.args && inText(step.args),
      with: step.with && (mapStrings(step.with, inValue) as JsonObject),
    });
  }
}

/** Prefixes these steps, their groups and includes, and references to them. References to outer steps stay. */
export function underPrefix(steps: PlanStep[], prefix: string): PlanStep[] {
  const own = namesOf(steps);
  const rename = (name: string): string => (own.has(name) ? prefix + name : name);
  return steps.map((step) => {
    const { id, group, prefixes = [] } = step;
    return merged(withReferences(step, rename), {
      id: prefix + id,
      group: group && prefix + group,
      prefixes: [...prefixes.map((inner) => prefix + inner), prefix],
    });
  });
}

/** Changes each name of a step or group that this step refers to. */
export function withReferences(step: PlanStep, rename: (name: string) => string): PlanStep {
  const { uses, next, route, onFailure, forEach } = step;
  const inner = namesOf(forEach?.steps ?? []);
  const renameOuter = (name: string): string => (inner.has(name) ? name : rename(name));
  const targets = Object.entries(route?.to ?? {}).map(([value, target]) => [value, rename(target)]);
  return merged(step, {
    uses: uses?.map(rename),
    next: next?.map(rename),
    route: route && { ...route, to: Object.fromEntries(targets) },
    onFailure: onFailure && rename(onFailure),
    forEach: forEach && {
      list: forEach.list.from === "step" ? { ...forEach.list, name: rename(forEach.list.name) } : forEach.list,
      steps: forEach.steps.map((each) => withReferences(each, renameOuter)),
    },
  });
}

/** All that can be named among these steps: each of them, their groups, and the includes that they come from. */
export function namesOf(steps: PlanStep[]): Set<string> {
  return new Set(
    steps.flatMap(({ id, group = id, prefixes = [] }) => [id, group, ...prefixes.map((each) => each.slice(0, -1))]),
  );
}
