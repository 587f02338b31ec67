import { isJsonObject, type Json, type JsonObject, mapStrings } from "../base/json.ts";
import { convertOutput, type OutputType } from "./convert.ts";
import { toJson } from "./data.ts";
import { blame } from "./errors.ts";
import { evaluate } from "./evaluate.ts";
import { execute } from "./execute.ts";
import { globalFrame } from "./globals.ts";
import { libraryNotingQuotes } from "./library/library.ts";
import { metered } from "./limits.ts";
import { type Part, PartsPrinter, textOf } from "./parts.ts";
import { jsonText, str } from "./print.ts";
import type { Scope } from "./scope.ts";
import { isLoneExpression, isTemplate, parse } from "./syntax/parse.ts";
import type { Expression } from "./syntax/tree.ts";
import { Dict, Undefined, type Value } from "./values.ts";

export { TemplateError } from "./errors.ts";

/** Renders the strings of a value, at any depth. They share one work limit. Throws TemplateError. */
export function render(value: Json, scope: Scope): Json {
  return metered(() => mapStrings(value, (text) => renderString(text, scope, toJson)));
}

/**
 * Renders a block's inputs, as they are checked, stored and shown. A template whose path matches `code` is also given
 * in `parts`, which the block runs instead. A lone `{{ }}` has no parts, since all of it is code.
 */
export function renderInputs(
  written: JsonObject,
  code: RegExp | undefined,
  scope: Scope,
): { inputs: JsonObject; parts: Record<string, Part[]> } {
  const parts: Record<string, Part[]> = {};
  const renderAt = (path: string, value: Json): Json => {
    if (isJsonObject(value)) return renderMap(`${path}.`, value);
    const found = typeof value === "string" && code?.test(path) && renderParts(value, scope);
    if (!found) return mapStrings(value, (text) => renderString(text, scope, toJson));
    parts[path] = found;
    return textOf(found);
  };
  const renderMap = (prefix: string, map: JsonObject): JsonObject =>
    Object.fromEntries(Object.entries(map).map(([key, value]) => [key, renderAt(prefix + key, value)]));
  return { inputs: metered(() => renderMap("", written)), parts };
}

/**
 * Renders a declared output and converts it to its type. What cannot be converted is returned as it was.
 * `mask` runs before the conversion, since a secret that is trimmed or read as a number could not be recognised.
 */
export function renderOutput(
  template: Json,
  type: OutputType,
  scope: Scope,
  mask = (value: Json): Json => value,
): Json {
  const value = mask(
    type === "str" && typeof template === "string"
      ? metered(() => renderString(template, scope, keepingFloats))
      : render(template, scope),
  );
  return convertOutput(value, type) ?? value;
}

/** Turns a value into text before it becomes JSON, where `2.0` would become `2`. */
function keepingFloats(value: Value): Json {
  return typeof value === "boolean" || value instanceof Dict || Array.isArray(value) ? jsonText(value) : str(value);
}

function renderParts(text: string, scope: Scope): Part[] | undefined {
  try {
    if (!isTemplate(text) || loneExpressionOf(text)) return undefined;
    const statements = parse(text);
    const printer = new PartsPrinter(statements);
    const library = libraryNotingQuotes((word, value) => printer.noteQuoted(word, value));
    execute(statements, globalFrame(scope, printer, library));
    return printer.parts;
  } catch (error) {
    throw blame(error, text);
  }
}

function loneExpressionOf(text: string): Expression | undefined {
  const trimmed = text.trim();
  const [lone, other] = isLoneExpression(trimmed) ? parse(trimmed) : [];
  return lone?.kind === "output" && !other ? lone.value : undefined;
}

function renderString(text: string, scope: Scope, finish: (value: Value) => Json): Json {
  if (!isTemplate(text)) return text;
  try {
    const lone = loneExpressionOf(text);
    if (!lone) return finish(execute(parse(text), globalFrame(scope)));
    const value = evaluate(lone, globalFrame(scope));
    return finish(value instanceof Undefined ? null : value);
  } catch (error) {
    throw blame(error, text);
  }
}
