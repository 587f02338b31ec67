import { equal } from "./compare.ts";
import { fail } from "./errors.ts";
import { Opaque, type Value } from "./values.ts";

interface LoopState {
  items: Value[];
  index: number;
  depth: number;
  /** Runs a recursive loop again, one level down. */
  descend: ((items: Value) => string) | undefined;
}

/** The `loop` of a `{% for %}`. It follows `state` as the loop moves on. */
export function loopVariable(state: LoopState): Opaque {
  let remembered: Value[] | undefined;

  function cycle(choices: Value[]): Value {
    return choices.length > 0 ? (choices[state.index % choices.length] ?? null) : fail("there is nothing to cycle");
  }

  function changed(values: Value[]): boolean {
    const earlier = remembered;
    remembered = values;
    return !earlier || !equal(earlier, values);
  }

  function attribute(name: string): Value | undefined {
    const { items, index, depth } = state;
    switch (name) {
      case "index":
        return BigInt(index + 1);
      case "index0":
        return BigInt(index);
      case "revindex":
        return BigInt(items.length - index);
      case "revindex0":
        return BigInt(items.length - index - 1);
      case "first":
        return index === 0;
      case "last":
        return index === items.length - 1;
      case "length":
        return BigInt(items.length);
      case "depth":
        return BigInt(depth + 1);
      case "depth0":
        return BigInt(depth);
      case "previtem":
        return items[index - 1];
      case "nextitem":
        return items[index + 1];
      case "cycle":
        return new Opaque("method", { call: cycle });
      case "changed":
        return new Opaque("method", { call: changed });
      default:
        return undefined;
    }
  }

  return new Opaque("loop", {
    attribute,
    call: ([items = null]) => state.descend?.(items) ?? fail('only a loop marked "recursive" can be called'),
  });
}
