import { didYouMean, quote } from "../../base/text.ts";
import { fail } from "../errors.ts";
import { str } from "../print.ts";
import { Dict, tuple, type Value } from "../values.ts";

/** A filter, test, method or function. `self` is what it is applied to. */
export type Builtin<Self = Value> = (self: Self, args: Value[], named: Dict) => Value;
export type Builtins<Self = Value> = Map<string, Builtin<Self>>;

type Body<Self> = (self: Self, ...parameters: Value[]) => Value;

/**
 * Builds a table from bodies keyed by signature, such as `"default|d(default_value?, boolean?)"`. Arguments are bound
 * as in Python, `*args` and `**kwargs` included; one marked `?` and not given takes the body's own default.
 */
export function builtins<Self = Value>(bodies: Record<string, Body<Self>>): Builtins<Self> {
  return new Map(
    Object.entries(bodies).flatMap(([signature, body]) => {
      const [names = "", list = ""] = signature.split(/[()]/);
      const parameters = list === "" ? [] : list.split(", ");
      return names.split("|").map((name): [string, Builtin<Self>] => {
        const bind = binder(name, parameters);
        return [name, (self, args, named) => body(self, ...(bind(args, named) as Value[]))];
      });
    }),
  );
}

/** Lines arguments up with parameters. An optional one that was not given is `undefined`. */
export function binder(callee: string, parameters: string[]): (args: Value[], named: Dict) => (Value | undefined)[] {
  const names = parameters.filter((name) => !name.startsWith("*")).map((name) => name.replace("?", ""));
  const required = parameters.filter((name) => !/^\*|\?$/.test(name)).length;
  const isFixed = names.length === parameters.length;
  return (args, named) => {
    if (isFixed && named.isEmpty && args.length >= required && args.length <= names.length) return args;
    if (args.length > names.length && !parameters.includes("*args")) {
      fail(`${quote(callee)} takes at most ${names.length} argument${names.length === 1 ? "" : "s"}`);
    }
    const bound: (Value | undefined)[] = args.slice(0, names.length);
    const extra = new Dict();
    for (const [key, value] of named.entries()) {
      const name = str(key);
      const index = names.indexOf(name);
      if (index >= 0 && index < args.length) fail(`${quote(callee)} got ${quote(name)} twice`);
      if (index >= 0) bound[index] = value;
      else if (parameters.includes("**kwargs")) extra.set(key, value);
      else fail(`${quote(callee)} has no argument ${quote(name)}.${didYouMean(name, names)}`);
    }
    return parameters.map((parameter, index) => {
      if (parameter === "*args") return tuple(args.slice(names.length));
      if (parameter === "**kwargs") return extra;
      if (bound[index] === undefined && !parameter.endsWith("?")) fail(`${quote(callee)} needs ${quote(parameter)}`);
      return bound[index];
    });
  };
}

export function findBuiltin(table: Builtins, kind: "filter" | "test", name: string): Builtin {
  return table.get(name) ?? fail(`there is no ${kind} ${quote(name)}.${didYouMean(name, table.keys())}`);
}
