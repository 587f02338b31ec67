import { getItem, slice } from "./access.ts";
import { calculate } from "./arithmetic.ts";
import { asDict, asNumber, copyOf, isTruthy } from "./coerce.ts";
import { compare } from "./compare.ts";
import type { Frame } from "./frame.ts";
import { findBuiltin } from "./library/builtin.ts";
import { getAttribute } from "./library/library.ts";
import { call, findMethod } from "./library/methods.ts";
import { checkItemCount, nested } from "./limits.ts";
import type { Application, Argument, Call, Expression } from "./syntax/tree.ts";
import { Dict, tuple, Undefined, type Value } from "./values.ts";

export function evaluate(expression: Expression, frame: Frame): Value {
  return nested(() => valueOfNode(expression, frame));
}

export function apply(kind: "filter" | "test", { name, args }: Application, value: Value, frame: Frame): Value {
  return findBuiltin(frame.library[kind], kind, name)(value, ...argumentsOf(args, frame));
}

/** `caller` is the body of a `{% call %}` statement. */
export function evaluateCall({ target, args }: Call, frame: Frame, caller?: Value): Value {
  const callee =
    target.kind === "attribute" ? method(evaluate(target.target, frame), target.name) : evaluate(target, frame);
  const [positional, named] = argumentsOf(args, frame);
  if (caller) named.set("caller", caller);
  return call(callee, positional, named);
}

function valueOfNode(node: Expression, frame: Frame): Value {
  switch (node.kind) {
    case "literal":
      return node.value;
    case "name":
      return frame.get(node.name);
    case "list":
      return evaluateAll(node.items, frame);
    case "tuple":
      return tuple(evaluateAll(node.items, frame));
    case "dict":
      return Dict.of(node.entries.map(([key, value]) => [evaluate(key, frame), evaluate(value, frame)]));
    case "attribute":
      return getAttribute(evaluate(node.target, frame), node.name);
    case "item":
      return getItem(evaluate(node.target, frame), evaluate(node.key, frame));
    case "slice":
      return slice(evaluate(node.target, frame), evaluateAll(node.bounds, frame));
    case "call":
      return evaluateCall(node, frame);
    case "filter":
    case "test":
      return apply(node.kind, node, evaluate(node.target, frame), frame);
    case "unary": {
      const value = evaluate(node.target, frame);
      if (node.operator === "not") return !isTruthy(value);
      return node.operator === "-" ? -asNumber(value) : asNumber(value);
    }
    case "binary": {
      const left = evaluate(node.left, frame);
      if (node.operator === "and") return isTruthy(left) ? evaluate(node.right, frame) : left;
      if (node.operator === "or") return isTruthy(left) ? left : evaluate(node.right, frame);
      return calculate(node.operator, left, evaluate(node.right, frame));
    }
    case "compare": {
      let right = evaluate(node.first, frame);
      return node.rest.every(({ operator, operand }) => {
        const left = right;
        right = evaluate(operand, frame);
        return compare(operator, left, right);
      });
    }
    case "choice":
      if (isTruthy(evaluate(node.condition, frame))) return evaluate(node.chosen, frame);
      return node.otherwise ? evaluate(node.otherwise, frame) : new Undefined(() => 'the "if" has no "else"', true);
  }
}

function evaluateAll(expressions: Expression[], frame: Frame): Value[] {
  return expressions.map((expression) => evaluate(expression, frame));
}

/** Where a name is called, a method comes before a key. */
function method(owner: Value, name: string): Value {
  return findMethod(owner, name) ?? getAttribute(owner, name);
}

function argumentsOf(args: Argument[], frame: Frame): [Value[], Dict] {
  const positional: Value[] = [];
  const named = new Dict();
  for (const { name, value: expression } of args) {
    const value = evaluate(expression, frame);
    if (name === undefined) positional.push(value);
    else if (name === "*") for (const item of copyOf(value)) checkItemCount(positional.push(item));
    else if (name === "**") for (const [key, item] of asDict(value).entries()) named.set(key, item);
    else named.set(name, value);
  }
  return [positional, named];
}
