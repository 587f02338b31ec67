import { quote } from "../base/text.ts";
import { concatenate } from "./arithmetic.ts";
import { copyOf, isTruthy } from "./coerce.ts";
import { blame } from "./errors.ts";
import { apply, evaluate, evaluateCall } from "./evaluate.ts";
import type { Frame, Printer } from "./frame.ts";
import { binder } from "./library/builtin.ts";
import { nested, spend } from "./limits.ts";
import { loopVariable } from "./loop-variable.ts";
import { str } from "./print.ts";
import type { Branch, Loop, Macro, Statement } from "./syntax/tree.ts";
import { Opaque, Undefined, type Value } from "./values.ts";

export const PLAIN_PRINTER: Printer = {
  own: (text) => text,
  output: (statement, frame) => str(evaluate(statement.value, frame)),
  result: (value) => str(value),
  apart: (_, work) => work(),
};

/** Runs statements and returns the text that they print. */
export function execute(statements: Statement[], frame: Frame): string {
  let text = "";
  for (const statement of statements) {
    try {
      text = concatenate(
        text,
        nested(() => perform(statement, frame)),
      );
    } catch (error) {
      throw blame(error, statement.source);
    }
  }
  return text;
}

function perform(statement: Statement, frame: Frame): string {
  const { printer } = frame;
  switch (statement.kind) {
    case "text":
      return printer.own(statement.source);
    case "output":
      return printer.output(statement, frame);
    case "if":
      return execute(statement.branches.find((branch) => isTaken(branch, frame))?.body ?? [], frame);
    case "for":
      return repeat(statement, evaluate(statement.items, frame), frame, 0);
    case "set":
      frame.assign(statement.target, evaluate(statement.value, frame));
      return "";
    case "capture": {
      const { target, body } = statement;
      const name = target && !Array.isArray(target) ? target.name : undefined;
      let value: Value = printer.apart(name, () => execute(body, frame.inner()));
      for (const filter of statement.filters) value = apply("filter", filter, value, frame);
      if (!target) return printer.result(value, statement);
      frame.assign(target, value);
      return "";
    }
    case "with": {
      const inner = frame.inner();
      for (const [target, value] of statement.bindings) inner.assign(target, evaluate(value, frame));
      return execute(statement.body, inner);
    }
    case "macro":
      frame.set(statement.name, macro(statement, frame));
      return "";
    case "call":
      return printer.result(evaluateCall(statement.call, frame, macro(statement, frame)), statement, statement.call);
  }
}

function isTaken({ condition, source }: Branch, frame: Frame): boolean {
  try {
    return !condition || isTruthy(evaluate(condition, frame));
  } catch (error) {
    throw blame(error, source);
  }
}

function repeat(loop: Loop, collection: Value, frame: Frame, depth: number): string {
  function frameFor(item: Value): Frame {
    spend(2);
    const inner = frame.inner();
    inner.assign(loop.target, item);
    return inner;
  }

  const { condition } = loop;
  // With no condition a list is walked as it stands, so items that the body appends get their turn too.
  const all = Array.isArray(collection) ? collection : copyOf(collection);
  const items = condition ? all.filter((item) => isTruthy(evaluate(condition, frameFor(item)))) : all;
  if (items.length === 0) return execute(loop.otherwise, frame.inner());

  const descend = (children: Value): string =>
    frame.printer.apart("loop", () => repeat(loop, children, frame, depth + 1));
  const state = { items, index: 0, depth, descend: loop.recursive ? descend : undefined };
  const variable = loopVariable(state);
  let text = "";
  for (; state.index < items.length; state.index++) {
    const inner = frameFor(items[state.index] ?? null);
    inner.set("loop", variable);
    text = concatenate(text, execute(loop.body, inner));
  }
  return text;
}

function macro({ name, parameters, body }: Macro, frame: Frame): Opaque {
  spend(4 + parameters.length);
  const bind = binder(name, [...parameters.map((parameter) => `${parameter.name}?`), "*args", "**kwargs"]);
  return new Opaque("macro", {
    attribute: (attribute) => (attribute === "name" ? name : undefined),
    call(args, named) {
      spend(4 + parameters.length);
      const inner = frame.inner();
      const caller = named.get("caller");
      if (caller) inner.set("caller", caller);
      named.delete("caller");
      const values = bind(args, named);
      inner.set("kwargs", values.pop() ?? null);
      inner.set("varargs", values.pop() ?? null);
      for (const [index, { name: parameter, fallback }] of parameters.entries()) {
        const given = values[index];
        if (given !== undefined) inner.set(parameter, given);
        else if (fallback) inner.set(parameter, evaluate(fallback, inner));
        else inner.set(parameter, new Undefined(() => `${quote(name)} was not given ${quote(parameter)}`));
      }
      return frame.printer.apart(name, () => execute(body, inner));
    },
  });
}
