// What a schema cannot say about a block workflow.
import { isJsonObject, type Json } from "../base/json.ts";
import { isLongInteger } from "../base/long-integers.ts";
import { didYouMean, quote } from "../base/text.ts";
import type { Path, Problem } from "../support/schema.ts";
import { alwaysGivesText, plainReferences } from "../template/inspect.ts";
import type { BlockDocument, BlocksDocument } from "./blocks-schema.ts";
import { typeOf } from "./workflow.ts";

const NAMESPACES = ["inputs", "blocks", "each", "secrets", "metadata", "tmp", "memory"];

export function checkBlocks({ blocks, inputs = {} }: BlocksDocument): Problem[] {
  const known = { inputs: new Set(Object.keys(inputs)), blocks: new Set(blocks.map(({ id }) => id)) };
  const defaults = Object.entries(inputs).flatMap(([name, { type, default: value }]) =>
    value === undefined ||
    typeOf(value) === type ||
    (type === "num" && typeof value === "string" && isLongInteger(value))
      ? []
      : { path: ["inputs", name, "default"], message: `The default of ${quote(name)} is not of its type, ${type}.` },
  );
  const references = blocks.flatMap((block, at) =>
    textsIn(block.inputs, ["blocks", at, "inputs"]).flatMap(({ path, text }) =>
      plainReferences(text).flatMap((reference) => {
        const fault = faultIn(reference, block, known);
        return fault ? { path, message: `{{${reference.join(".")}}} ${fault}` } : [];
      }),
    ),
  );
  return [...defaults, ...references];
}

export function findIgnoredOutputs({ blocks }: BlocksDocument): Problem[] {
  return blocks.flatMap(({ type, outputs = {} }, at) =>
    type === "Shell" || Object.keys(outputs).length === 0
      ? []
      : {
          path: ["blocks", at, "outputs"],
          message: "Only a Shell block can read outputs from files, so these are ignored.",
        },
  );
}

/** Only a warning, since such a condition fails the run only if it is reached. */
export function findTextConditions({ blocks }: BlocksDocument): Problem[] {
  return blocks.flatMap(({ condition }, at) =>
    condition !== undefined && alwaysGivesText(condition)
      ? {
          path: ["blocks", at, "condition"],
          message:
            "This condition gives text, not a boolean, and would fail the run. Put all of it in one {{ expression }}.",
        }
      : [],
  );
}

/** A warning, so that existing block workflows still load. The document is as written, with its empty keys. */
export function findEmptyConditions(written: Json): Problem[] {
  const blocks = isJsonObject(written) && Array.isArray(written.blocks) ? written.blocks : [];
  return blocks.flatMap((block, at) =>
    isJsonObject(block) && block.condition === null
      ? { path: ["blocks", at, "condition"], message: "condition is left empty, so this block always runs." }
      : [],
  );
}

export function findUnknownTypes({ blocks }: BlocksDocument, blockTypes: readonly string[]): Problem[] {
  return blocks.flatMap(({ type }, at) =>
    blockTypes.includes(type)
      ? []
      : { path: ["blocks", at, "type"], message: `Unknown block type ${quote(type)}.${didYouMean(type, blockTypes)}` },
  );
}

function faultIn(
  [namespace = "", name, field]: string[],
  block: BlockDocument,
  known: Record<"inputs" | "blocks", Set<string>>,
): string | undefined {
  if (!NAMESPACES.includes(namespace)) return `is in no known namespace.${didYouMean(namespace, NAMESPACES)}`;
  if (namespace === "each") return block.for_each === undefined ? "is only for a block with for_each." : undefined;
  if (name === undefined) return undefined;
  if (namespace === "inputs" && !known.inputs.has(name))
    return `names no declared input.${didYouMean(name, known.inputs)}`;
  if (namespace !== "blocks") return undefined;
  if (!known.blocks.has(name)) return `names no block.${didYouMean(name, known.blocks)}`;
  return field === undefined ? `needs a field, such as blocks.${name}.succeeded.` : undefined;
}

function textsIn(value: Json, path: Path): { path: Path; text: string }[] {
  if (typeof value === "string") return value.includes("{{") ? [{ path, text: value }] : [];
  const entries = Array.isArray(value) ? [...value.entries()] : isJsonObject(value) ? Object.entries(value) : [];
  return entries.flatMap(([key, item]) => textsIn(item, [...path, key]));
}
