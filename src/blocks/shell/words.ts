import type { ValuePart } from "../../template/parts.ts";
import { str } from "../../template/print.ts";
import { MARK, type Marked } from "../values.ts";

/**
 * Splits a command by the quoting rules of a POSIX shell. Nothing is expanded, and `#` starts no comment.
 * A bare value is split at its blanks, and its quotes are text.
 */
export function splitWords(marked: Marked): [program: string, ...args: string[]] {
  const words: string[] = [];
  let word: string | undefined;
  const add = (text: string): void => {
    word = (word ?? "") + text;
  };
  const end = (): void => {
    if (word !== undefined) words.push(word);
    word = undefined;
  };
  const addBareValue = (): void => {
    const { kind, text, value } = marked.take();
    if (kind === "word") add(str(value));
    else for (const [, field] of text.matchAll(/([^ \t\r\n]+)|./gs)) field ? add(field) : end();
  };
  for (const [piece, single, double, escaped, bare] of marked.text.matchAll(
    /'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|([^ \t\r\n'"\\\0]+)|./gs,
  )) {
    if (escaped === "\n") continue;
    const text = single ?? double?.replace(/\\(?:(["\\$`])|\n)/g, "$1") ?? escaped ?? bare;
    if ((escaped ?? piece) === MARK) addBareValue();
    else if (text !== undefined) add(marked.fill(text));
    else if (piece === "\\") throw new Error("The command ends in a backslash that escapes nothing.");
    else if (piece.trim()) throw new Error(`The command has a ${piece} that is never closed.`);
    else end();
  }
  end();
  const [program, ...args] = words;
  if (!program) throw new Error("The command names no program.");
  return [program, ...args];
}

/** What a shell makes of a bare `| quote`: the value itself. */
export function unquoted(part: ValuePart): ValuePart {
  return part.kind === "word" ? { ...part, kind: "value", text: str(part.value) } : part;
}

export function withoutLineEnds(text: string): string {
  let end = text.length;
  while (text[end - 1] === "\n" || text[end - 1] === "\r") end--;
  return text.slice(0, end);
}
