import { viewBlocks } from "./block-view.ts";
import { asDict, asString } from "./coerce.ts";
import { fromJson } from "./data.ts";
import { execute, PLAIN_PRINTER } from "./execute.ts";
import { Frame } from "./frame.ts";
import { builtins } from "./library/builtin.ts";
import { addedFunctions, findFunction, stockFunctions } from "./library/functions.ts";
import { stockLibrary, workflowLibrary } from "./library/library.ts";
import { nested, spend, spendText } from "./limits.ts";
import type { Scope } from "./scope.ts";
import { parse } from "./syntax/parse.ts";
import { Dict, Opaque, type Value } from "./values.ts";

const STEPS_PER_FILE = 500;

const functions = new Map([
  ...stockFunctions,
  ...addedFunctions,
  ...builtins<Scope>({
    "read_file(path)": (scope, path) => {
      spend(STEPS_PER_FILE);
      const text = scope.readFile(asString(path));
      spendText(text.length);
      return text;
    },
    "render(text, vars?)": (_, text, given = null) => {
      const variables = asDict(given ?? new Dict());
      const frame = new Frame(stockLibrary, PLAIN_PRINTER, (name) => {
        const value = variables.get(name);
        return value === undefined ? findFunction(stockFunctions, null, name) : value;
      });
      spendText(asString(text).length);
      return nested(() => execute(parse(asString(text)), frame), 4);
    },
  }),
]);

/** The frame in which a workflow's template starts. */
export function globalFrame(scope: Scope, printer = PLAIN_PRINTER, library = workflowLibrary): Frame {
  const globals = new Dict({
    keys: () => [],
    get: (name) => namespace(scope, name) ?? findFunction(functions, scope, name),
  });
  return new Frame(library, printer, (name) => globals.get(name));
}

function namespace(scope: Scope, name: string): Value | undefined {
  switch (name) {
    case "inputs":
      return fromJson(scope.inputs);
    case "blocks":
      return scope.blocks && viewBlocks(scope.blocks);
    case "steps":
      return scope.steps && viewSteps(scope.steps);
    case "each":
      return scope.each && fromJson(scope.each);
    case "item":
      return scope.item === undefined ? undefined : fromJson(scope.item);
    case "secrets":
      return new Opaque("secrets", { attribute: (secret) => scope.secret(secret), dottedOnly: true });
    case "tmp":
      return scope.tmp();
    case "metadata":
      return viewMetadata(scope);
    case "memory":
      return new Dict();
    default:
      return undefined;
  }
}

function viewMetadata(scope: Scope): Dict {
  const given = asDict(fromJson(scope.metadata ?? {}));
  return new Dict({
    keys: () => Object.keys({ ...scope.metadata, scratch_dir: null }),
    get: (key) => (key === "scratch_dir" ? scope.tmp() : given.get(key)),
  });
}

function viewSteps(steps: NonNullable<Scope["steps"]>): Dict {
  return new Dict({
    keys: () => steps.ids(),
    get: (id) => {
      const output = steps.output(id);
      if (output !== undefined) return fromJson({ output });
      return steps.ids().includes(id) ? new Dict() : undefined;
    },
  });
}
