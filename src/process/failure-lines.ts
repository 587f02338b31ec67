// Some test runners tell of a failure where it happens and never again, so the end of their output does not show it.
import { stripVTControlCharacters } from "node:util";
import { clip, head } from "../base/text.ts";
import type { Stream } from "./command.ts";

const KEPT_CHARACTERS = 2000;
const LINE_CHARACTERS = 200;
const LINES_OF_A_FAILURE = 12;
/** These patterns choose what to show. They never decide whether a check passed. */
const FAILURES = [
  // TAP, Go, unittest, Jest and Node
  /^\s*(?:not ok\b(?!.*# TODO)|(?:--- )?FAIL(?:ED)?\b|ERROR:|[✖✗✕×] )/,
  // Cargo, and unittest and pytest when verbose
  /(?:\.\.\.|::\S+) (?:FAIL|FAILED|ERROR)\b/,
  // ESLint and compilers
  /^\s*\d+:\d+\s+error\s|[\d)]: error\b|^error(?:\[\w+\])?:/,
];

/** The first failures in a command's output, each with the lines that are indented under it. */
export class FailureLines {
  readonly #failures: string[][] = [];
  readonly #unfinished = { stdout: "", stderr: "" };
  readonly #growing: Partial<Record<Stream, string[]>> = {};
  #room = KEPT_CHARACTERS;

  add(chunk: string, stream: Stream): void {
    if (this.#room <= 0) return;
    const lines = (this.#unfinished[stream] + chunk).split("\n");
    this.#unfinished[stream] = head(lines.pop() ?? "", KEPT_CHARACTERS);
    for (const line of lines) this.#read(asRead(line), stream);
  }

  get found(): string[] {
    return this.#failures.map((lines) => lines.join("\n"));
  }

  #read(line: string, stream: Stream): void {
    if (this.#room <= 0) return;
    let failure = this.#growing[stream];
    if (failure && (failure.length === LINES_OF_A_FAILURE || indentOf(line) <= indentOf(failure[0] ?? "")))
      failure = undefined;
    if (!failure && FAILURES.some((pattern) => pattern.test(line))) {
      failure = [];
      this.#failures.push(failure);
    }
    this.#growing[stream] = failure;
    if (!failure) return;
    const kept = clip(line, LINE_CHARACTERS);
    failure.push(kept);
    this.#room -= kept.length;
  }
}

/** The failures that a reader of `shown`, which is a part of the same output, would miss. */
export function failuresNotIn(shown: string, failures: string[] = []): string[] {
  const lines = shown.split("\n").map((line) => clip(asRead(line), LINE_CHARACTERS));
  const text = `\n${lines.join("\n")}\n`;
  return failures.filter((failure) => !text.includes(`\n${failure}\n`));
}

export function withoutEscapes(text: string): string {
  return stripVTControlCharacters(text).replaceAll("\u001b", "");
}

function asRead(line: string): string {
  return withoutEscapes(head(line, KEPT_CHARACTERS)).trimEnd();
}

function indentOf(line: string): number {
  return line.search(/\S/);
}
