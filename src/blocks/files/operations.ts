import { listNames } from "../../base/text.ts";
import type { Schema } from "../../support/schema.ts";
import { applyPatch } from "./apply-patch.ts";
import { MAX_BYTES, MAX_SIZE } from "./disk.ts";
import { splitLines, withFinalNewline } from "./lines.ts";
import { REGEX_FLAGS, type RegexFlag } from "./python-pattern.ts";
import { REGEX_SECONDS, regexReplace } from "./regex-replace.ts";

export type Operation =
  | { type: "replace_text"; old_text: string; new_text: string; count: number }
  | { type: "replace_lines"; line_start: number; line_end: number; content: string }
  | { type: "insert_lines"; line_start: number; content: string }
  | { type: "delete_lines"; line_start: number; line_end: number }
  | { type: "regex_replace"; pattern: string; replacement: string; flags?: RegexFlag[] }
  | { type: "patch"; patch: string };

const NEEDS: Record<Operation["type"], string[]> = {
  replace_text: ["old_text", "new_text"],
  replace_lines: ["line_start", "line_end", "content"],
  insert_lines: ["line_start", "content"],
  delete_lines: ["line_start", "line_end"],
  regex_replace: ["pattern", "replacement"],
  patch: ["patch"],
};

export const operationSchema: Schema = {
  type: "object",
  required: ["type"],
  additionalProperties: false,
  properties: {
    type: {
      type: "string",
      enum: Object.keys(NEEDS),
      description: Object.entries(NEEDS)
        .map(([type, fields]) => `\`${type}\` needs ${listNames(fields).replaceAll('"', "`")}.`)
        .join(" "),
    },
    old_text: { type: "string", description: "The exact text to find. No match is not an error." },
    new_text: { type: "string", description: "What takes its place." },
    count: { type: "integer", default: -1, description: "How many matches of `old_text` to replace; -1 for all." },
    line_start: { type: "integer", description: "The first line, from 1. Insertion is before it; last + 1 appends." },
    line_end: { type: "integer", description: "The last line, inclusive." },
    content: { type: "string", description: "The new lines. A final newline is added unless the file is empty." },
    pattern: { type: "string", description: `A Python regular expression, given ${REGEX_SECONDS} s to match.` },
    replacement: { type: "string", description: "Replaces every match. `\\1` and `\\g<name>` stand for groups." },
    flags: {
      type: "array",
      items: { type: "string", enum: Object.keys(REGEX_FLAGS) },
      description: "Any of `IGNORECASE`, `MULTILINE` and `DOTALL`.",
    },
    patch: { type: "string", description: "A unified diff of this file, with exact positions and context." },
  },
  allOf: Object.entries(NEEDS).map(([type, required]) => ({
    if: { not: { required: ["type"], properties: { type: { const: type } } } },
    else: { required },
  })),
};

export function applyOperation(text: string, operation: Operation): string {
  const result = edited(text, operation);
  checkSize(Buffer.byteLength(result));
  return result;
}

function edited(text: string, operation: Operation): string {
  switch (operation.type) {
    case "replace_text":
      return replaceText(text, operation.old_text, operation.new_text, operation.count);
    case "regex_replace":
      return regexReplace(text, operation, checkSize);
    case "patch":
      return applyPatch(text, operation.patch);
    default:
      return editLines(text, operation);
  }
}

function checkSize(size: number): void {
  if (size > MAX_BYTES) throw new Error(`The result would be larger than the limit of ${MAX_SIZE}.`);
}

function replaceText(text: string, from: string, to: string, count: number): string {
  // As in Python, the empty text is found at both ends and between characters.
  const parts = from === "" ? ["", ...text, ""] : text.split(from);
  const replaced = count < 0 ? parts.length - 1 : Math.min(count, parts.length - 1);
  checkSize(text.length + replaced * (to.length - from.length));
  return [parts.slice(0, replaced + 1).join(to), ...parts.slice(replaced + 1)].join(from);
}

function editLines(text: string, operation: Extract<Operation, { line_start: number }>): string {
  const lines = splitLines(text);
  const start = operation.line_start;
  const inserting = operation.type === "insert_lines";
  const end = inserting ? start - 1 : operation.line_end;
  if (!inserting && end < start) throw new Error(`line_end (${end}) is before line_start (${start}).`);
  if (start < 1 || end > lines.length) {
    throw new Error(`Line ${start < 1 || inserting ? start : end} is out of range: the file has ${lines.length}.`);
  }
  const [before, after] = [lines.slice(0, start - 1).join(""), lines.slice(end).join("")];
  if (operation.type === "delete_lines") return before + after;
  if (text === "") return operation.content;
  return (before && withFinalNewline(before)) + withFinalNewline(operation.content) + after;
}
