import { isJsonObject, type Json } from "../base/json.ts";
import { wouldBeRounded } from "../base/long-integers.ts";
import { parseData } from "../base/parse-json.ts";
import { parseDecimal } from "./numbers.ts";
import { printValue, spacedJson } from "./print.ts";

export type OutputType = "str" | "num" | "bool" | "list" | "dict";

/** A value as the declared type of an output, or undefined if it cannot be one. */
export function convertOutput(value: Json, type: OutputType): Json | undefined {
  const given = typeof value === "string" ? value.trim() : value;
  switch (type) {
    case "str":
      return typeof given === "string" || given === null ? printValue(given) : spacedJson(given);
    case "num":
      return typeof given === "string" && wouldBeRounded(given) ? given : toNumber(given);
    case "bool":
      return toBoolean(given);
    default: {
      const data = typeof given === "string" ? parseData(given) : given;
      return (type === "list" ? Array.isArray(data) : isJsonObject(data)) ? data : undefined;
    }
  }
}

function toNumber(value: Json): number | undefined {
  if (typeof value === "number" || typeof value === "boolean") return Number(value);
  const number = typeof value === "string" ? parseDecimal(value) : undefined;
  return Number.isFinite(number) ? number : undefined;
}

function toBoolean(value: Json): boolean | undefined {
  if (typeof value === "object") return undefined;
  if (/^(true|1|yes)$/i.test(String(value))) return true;
  return /^(false|0|no)$/i.test(String(value)) ? false : undefined;
}
