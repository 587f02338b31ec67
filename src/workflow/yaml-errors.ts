// js-yaml says what its parser met. An author needs to hear what they typed, which is mostly text that lacks quotes.
import type { YAMLException } from "js-yaml";
import { quote } from "../base/text.ts";

/** What comes before a value on its line, and then a sign that YAML does not take for the start of a text. */
const SPECIAL_START = /^[ -]*(?:[\w-]+: +)?\[?(\{\{|[`@%*!&])/;

export function needsQuotes(start: string): string {
  return `A value that starts with ${start} must be put in quotes.`;
}

export function explainSyntax({ reason, mark }: YAMLException, text: string): { offset: number; message: string } {
  // An unquoted {{ is read as a map inside a map, and that is reported at the top of the file.
  const braces = /complex/.test(reason) ? /[:-][ \t]+\{\{/.exec(text) : null;
  if (braces) return { offset: braces.index + braces[0].length - 2, message: needsQuotes("{{") };

  const offset = mark?.position ?? 0;
  const line = text.slice(text.slice(0, offset).lastIndexOf("\n") + 1, offset + 200);
  const start = SPECIAL_START.exec(line)?.[1];
  const said = (advice: string) => ({ offset, message: `Not valid YAML: ${reason}. ${advice}`.trimEnd() });
  if (line.startsWith("```")) return said("Remove the Markdown fence around the document.");
  if (/duplicated/.test(reason)) return said(`${quote(text.slice(offset).split(":", 1)[0] ?? "")} is given twice.`);
  if (start) return said(needsQuotes(start));
  return said(text[offset] === ":" ? 'A text that contains ": " must be put in quotes.' : "");
}
