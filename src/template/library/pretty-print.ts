import { hasItems } from "../coerce.ts";
import { sortedEntries } from "../compare.ts";
import { joinText, nested, repeatText } from "../limits.ts";
import { repr } from "../print.ts";
import { Dict, isTuple, tuple, type Value } from "../values.ts";

const PAGE_WIDTH = 80;

/** Python's `pprint.pformat()`. */
export function prettyPrint(value: Value): string {
  return fitted(withSortedKeys(value), 0, 0);
}

function withSortedKeys(value: Value): Value {
  if (value instanceof Dict)
    return nested(() => Dict.of(sortedEntries(value.data()).map(([key, item]) => [key, withSortedKeys(item)])));
  if (!Array.isArray(value)) return value;
  const items = nested(() => value.map(withSortedKeys));
  return isTuple(value) ? tuple(items) : items;
}

/** `reserved` is the room that closing brackets will take on the last line. */
function fitted(value: Value, column: number, reserved: number): string {
  const flat = repr(value);
  if (flat.length <= PAGE_WIDTH - column - reserved || !hasItems(value)) return flat;
  const rows = Array.isArray(value)
    ? value.map((item) => ({ label: "", item }))
    : value.entries().map(([key, item]) => ({ label: `${repr(key)}: `, item }));
  const close = flat.slice(isTuple(value) && rows.length === 1 ? -2 : -1);
  const printed = nested(() =>
    rows.map(
      ({ label, item }, index) =>
        label + fitted(item, column + 1 + label.length, index === rows.length - 1 ? reserved + close.length : 1),
    ),
  );
  return flat[0] + joinText(printed, `,\n${repeatText(" ", column + 1)}`) + close;
}
