import { type Json, mapStrings } from "../base/json.ts";
import { convertOutput, type OutputType } from "./convert.ts";
import { toJson } from "./data.ts";
import { blame } from "./errors.ts";
import { evaluate } from "./evaluate.ts";
import { execute } from "./execute.ts";
import { globalFrame } from "./globals.ts";
import { metered } from "./limits.ts";
import { jsonText, str } from "./print.ts";
import type { Scope } from "./scope.ts";
import { isLoneExpression, isTemplate, parse } from "./syntax/parse.ts";
import { Dict, Undefined, type Value } from "./values.ts";

export { TemplateError } from "./errors.ts";

/** Renders the strings of a value, at any depth. They share one work limit. Throws TemplateError. */
export function render(value: Json, scope: Scope): Json {
  return metered(() => mapStrings(value, (text) => renderString(text, scope, toJson)));
}

/**
 * Renders a declared output and converts it to its type. What cannot be converted is returned as it was.
 * `mask` comes between the two, since a secret that is trimmed or read as a number can no longer be recognised.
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

/** Writes data out while `2.0` can still be told from `2`. */
function keepingFloats(value: Value): Json {
  return typeof value === "boolean" || value instanceof Dict || Array.isArray(value) ? jsonText(value) : str(value);
}

function renderString(text: string, scope: Scope, finish: (value: Value) => Json): Json {
  if (!isTemplate(text)) return text;
  try {
    const trimmed = text.trim();
    const [lone, other] = isLoneExpression(trimmed) ? parse(trimmed) : [];
    if (lone?.kind !== "output" || other) return finish(execute(parse(text), globalFrame(scope)));
    const value = evaluate(lone.value, globalFrame(scope));
    return finish(value instanceof Undefined ? null : value);
  } catch (error) {
    throw blame(error, text);
  }
}
