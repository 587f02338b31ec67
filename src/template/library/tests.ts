import { calculate } from "../arithmetic.ts";
import { isIterable, isNumeric } from "../coerce.ts";
import { compare, equal } from "../compare.ts";
import { isLower, isUpper } from "../strings.ts";
import { Dict, Opaque, Undefined, type Value } from "../values.ts";
import { builtins } from "./builtin.ts";
import { onPrinted } from "./text-filters.ts";

export const valueTests = new Map([
  ...onPrinted(builtins<string>({ lower: isLower, upper: isUpper })),
  ...builtins({
    defined: (value) => !(value instanceof Undefined),
    undefined: (value) => value instanceof Undefined,
    none: (value) => value === null,
    true: (value) => value === true,
    false: (value) => value === false,
    boolean: (value) => typeof value === "boolean",
    integer: (value) => typeof value === "bigint",
    float: (value) => typeof value === "number",
    number: isNumeric,
    string: (value) => typeof value === "string",
    mapping: (value) => value instanceof Dict,
    iterable: isIterable,
    sequence: (value) => isIterable(value) && !(value instanceof Undefined),
    callable: (value) => value instanceof Opaque && value.traits.call !== undefined,
    escaped: () => false,
    odd: (value) => leaves(value, 2n, 1n),
    even: (value) => leaves(value, 2n, 0n),
    "divisibleby(num)": (value, divisor) => leaves(value, divisor, 0n),
    "sameas(other)": (value, other) => (typeof value === "string" ? equal(value, other) : value === other),
    "in(seq)": comparing("in"),
    "eq|equalto|==(other)": comparing("=="),
    "ne|!=(other)": comparing("!="),
    "lt|lessthan|<(other)": comparing("<"),
    "le|<=(other)": comparing("<="),
    "gt|greaterthan|>(other)": comparing(">"),
    "ge|>=(other)": comparing(">="),
  }),
]);

function leaves(value: Value, divisor: Value, remainder: bigint): boolean {
  return equal(calculate("%", value, divisor), remainder);
}

function comparing(operator: string): (value: Value, other: Value) => boolean {
  return (value, other) => compare(operator, value, other);
}
