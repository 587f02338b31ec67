import { nested } from "../limits.ts";
import type { Cursor } from "./cursor.ts";
import type { Application, Argument, Expression } from "./tree.ts";

const CONSTANTS = new Map(
  Object.entries({ true: true, True: true, false: false, False: false, none: null, None: null }),
);
const NONE: Expression = { kind: "literal", value: null };

type Rule = (cursor: Cursor) => Expression;

function leftToRight(operators: string[], operand: Rule): Rule {
  return (cursor) => {
    let left = operand(cursor);
    for (let operator = cursor.accept(...operators); operator; operator = cursor.accept(...operators)) {
      left = { kind: "binary", operator, left, right: operand(cursor) };
    }
    return left;
  };
}

// Tightest first. Unlike Python, Jinja groups ** from the left and lets a sign bind tighter than it.
const power = leftToRight(["**"], filtered);
const product = leftToRight(["*", "/", "//", "%"], power);
const concatenation = leftToRight(["~"], product);
const sum = leftToRight(["+", "-"], concatenation);
const conjunction = leftToRight(["and"], negation);
/** An expression that stops before an `if`. */
export const disjunction = leftToRight(["or"], conjunction);

export function expression(cursor: Cursor): Expression {
  // One level of brackets is a dozen calls deep, so it counts as several.
  return nested(() => {
    let chosen = disjunction(cursor);
    while (cursor.accept("if")) {
      const condition = disjunction(cursor);
      chosen = { kind: "choice", condition, chosen, otherwise: cursor.accept("else") ? expression(cursor) : undefined };
    }
    return chosen;
  }, 8);
}

/** One expression, or a tuple of several with no brackets of its own. */
export function expressions(cursor: Cursor, item: Rule = expression): Expression {
  const first = item(cursor);
  if (!cursor.at(",")) return first;
  const items = [first];
  while (cursor.accept(",") && cursor.peek() && !cursor.at(")")) items.push(item(cursor));
  return { kind: "tuple", items };
}

/** A filter's name and arguments. */
export function application(cursor: Cursor): Application {
  return { name: cursor.name(), args: cursor.accept("(") ? argumentList(cursor) : [] };
}

function negation(cursor: Cursor): Expression {
  if (!cursor.accept("not")) return comparison(cursor);
  return { kind: "unary", operator: "not", target: nested(() => negation(cursor)) };
}

function comparison(cursor: Cursor): Expression {
  const first = sum(cursor);
  const rest = [];
  for (;;) {
    const negated = cursor.peek(1)?.text === "in" && cursor.accept("not");
    const operator = cursor.accept("==", "!=", "<", "<=", ">", ">=", "in");
    if (!operator) return rest.length === 0 ? first : { kind: "compare", first, rest };
    rest.push({ operator: negated ? "not in" : operator, operand: sum(cursor) });
  }
}

function filtered(cursor: Cursor): Expression {
  let target = signed(cursor);
  for (;;) {
    if (cursor.accept("|")) target = { kind: "filter", target, ...application(cursor) };
    else if (cursor.accept("is")) target = test(cursor, target);
    else if (cursor.accept("(")) target = { kind: "call", target, args: argumentList(cursor) };
    else return target;
  }
}

function test(cursor: Cursor, target: Expression): Expression {
  const negated = cursor.accept("not");
  const { name, args } = cursor.peek(1)?.text === "(" ? application(cursor) : bareTest(cursor);
  const tested: Expression = { kind: "test", target, name, args };
  return negated ? { kind: "unary", operator: "not", target: tested } : tested;
}

/** A test may take one argument without brackets: `is divisibleby 3`. */
function bareTest(cursor: Cursor): Application {
  const name = cursor.name();
  const next = cursor.peek();
  const opensValue = next && (next.kind !== "symbol" || cursor.at("[", "{"));
  return { name, args: opensValue && !cursor.at("and", "or", "if", "else") ? [{ value: postfixed(cursor) }] : [] };
}

function signed(cursor: Cursor): Expression {
  const operator = cursor.accept("-", "+");
  return operator ? { kind: "unary", operator, target: nested(() => signed(cursor)) } : postfixed(cursor);
}

function postfixed(cursor: Cursor): Expression {
  let target = primary(cursor);
  for (;;) {
    if (cursor.accept(".")) target = dotted(cursor, target);
    else if (cursor.accept("[")) target = subscript(cursor, target);
    else if (cursor.accept("(")) target = { kind: "call", target, args: argumentList(cursor) };
    else return target;
  }
}

function dotted(cursor: Cursor, target: Expression): Expression {
  if (typeof cursor.peek()?.value === "bigint") return { kind: "item", target, key: primary(cursor) };
  return { kind: "attribute", target, name: cursor.name() };
}

function subscript(cursor: Cursor, target: Expression): Expression {
  const key = cursor.at(":") ? NONE : expressions(cursor);
  const bounds = [key];
  while (bounds.length < 3 && cursor.accept(":")) bounds.push(cursor.at(":", "]") ? NONE : expression(cursor));
  cursor.expect("]");
  return bounds.length === 1 ? { kind: "item", target, key } : { kind: "slice", target, bounds };
}

function argumentList(cursor: Cursor): Argument[] {
  return cursor.until(")", () => {
    if (cursor.peek(1)?.text !== "=") return { name: cursor.accept("*", "**"), value: expression(cursor) };
    const name = cursor.name();
    cursor.expect("=");
    return { name, value: expression(cursor) };
  });
}

function primary(cursor: Cursor): Expression {
  const token = cursor.peek();
  if (token?.kind === "name") {
    const name = cursor.name();
    const value = CONSTANTS.get(name);
    return value === undefined ? { kind: "name", name } : { kind: "literal", value };
  }
  if (token?.value !== undefined) {
    let { value } = token;
    cursor.next();
    while (typeof value === "string" && typeof cursor.peek()?.value === "string") value += String(cursor.next()?.value);
    return { kind: "literal", value };
  }
  if (cursor.accept("[")) return { kind: "list", items: cursor.until("]", () => expression(cursor)) };
  if (cursor.accept("{")) return { kind: "dict", entries: cursor.until("}", () => entry(cursor)) };
  if (!cursor.accept("(")) cursor.refuse("a value");
  const inside: Expression = cursor.at(")") ? { kind: "tuple", items: [] } : expressions(cursor);
  cursor.expect(")");
  return inside;
}

function entry(cursor: Cursor): [Expression, Expression] {
  const key = expression(cursor);
  cursor.expect(":");
  return [key, expression(cursor)];
}
