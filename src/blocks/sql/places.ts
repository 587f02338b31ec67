// Finds the places where a template's bare text can only be meant as a string. Elsewhere it may be meant as a name, and
// a string there is a silent error: `DELETE FROM t WHERE 'name' IS NOT NULL` deletes every row.

import type { Engine } from "./driver.ts";
import type { Token } from "./tokens.ts";

/** Only `value` takes a string. `column` starts an expression, and `table` is a name that a list of columns may follow. */
export type Place = "value" | "column" | "table" | "other";

/** The items of a `SELECT` share a slot, because only a later `FROM` tells whether they can be columns. */
interface Slot {
  place: Place;
}

/** A statement, or what is in a pair of brackets. */
interface Level {
  afterComma: Slot;
  afterWhen: Place;
  selected?: Slot;
  inBetween?: boolean;
}

const LEADS_TO: [Place, RegExp][] = [
  ["value", /^([-+*/%=<>|&~^!?@#]+|I?LIKE|GLOB|REGEXP|RLIKE|MATCH|ESCAPE|IS|BETWEEN|THEN|ELSE|DEFAULT|RETURN)$/],
  ["value", /^(IN|VALUES|ARRAY|INTERVAL|ZONE)$/],
  ["column", /^(WHERE|HAVING|ON|AND|OR|CASE|CHECK|BY|RETURNING)$/],
  ["table", /^(INTO|TABLE|EXISTS)$/],
];
const STARTS_LIST = /^(BY|RETURNING|FROM|SET|LIMIT)$/;
/** As in `DATE '2030-01-02'`. Each is also the name of a function. */
const TYPES = /^(DATE|TIME|TIMESTAMP)$/;

export function placesOf(tokens: Token[], engine: Engine): Map<Token, Place> {
  const read = tokens.filter(({ kind }) => kind !== "blank");
  const words = read.map(({ text }) => text.toUpperCase());
  const [openers, closers] = engine === "postgresql" ? ["([", ")]"] : ["(", ")"];
  const slots: Slot[] = [{ place: "column" }];
  const outer: Level[] = [];
  let level = levelOf("value");
  for (const [at, word] of words.entries()) {
    const [previous = { place: "other" }, here] = [slots[at - 1], slots[at] as Slot];
    if (openers.includes(word)) {
      // The first item in brackets inherits the place of the brackets, or of the function name before them.
      const owner = here.place === "other" ? previous : here;
      outer.push(level);
      level = levelOf(owner.place === "table" ? "column" : "value");
      slots.push(owner.place === "table" || owner.place === "other" ? level.afterComma : owner);
    } else if (closers.includes(word) || word === ";") {
      level = outer.pop() ?? levelOf("value");
      slots.push({ place: "other" });
    } else if (word === ".") slots.push(previous);
    else if (word === "NOT" || word === "DISTINCT") slots.push(here);
    else slots.push(slotAfter(word, words[at + 1], words[at - 1], level));
  }
  return new Map(read.map((token, at) => [token, slots[at]?.place ?? "other"]));
}

function levelOf(afterComma: Place): Level {
  return { afterComma: { place: afterComma }, afterWhen: "column" };
}

function slotAfter(word: string, next: string | undefined, previous: string | undefined, level: Level): Slot {
  if (word === ",") return level.afterComma;
  if (word === "WHEN") return { place: level.afterWhen };
  if (word === "FROM" && previous === "DISTINCT") return { place: "value" };
  if (TYPES.test(word)) return { place: next === "(" ? "other" : "value" };
  if (word === "AND" && level.inBetween) {
    level.inBetween = false;
    return { place: "value" };
  }
  if (word === "SELECT") {
    level.selected = level.afterComma = { place: "value" };
    return level.selected;
  }
  if (word === "FROM" && level.selected) level.selected.place = "column";
  if (word === "BETWEEN") level.inBetween = true;
  if (word === "CASE") level.afterWhen = next === "WHEN" ? "column" : "value";
  const slot: Slot = { place: LEADS_TO.find(([, pattern]) => pattern.test(word))?.[0] ?? "other" };
  if (STARTS_LIST.test(word)) level.afterComma = slot;
  return slot;
}
