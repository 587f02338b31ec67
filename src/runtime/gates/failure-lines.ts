// Some test runners tell of a failure where it happens and never again, so the end of their output does not show it.
import { stripVTControlCharacters } from "node:util";
import { clip, head } from "../../base/text.ts";

const KEPT_CHARACTERS = 2000;
const LINE_CHARACTERS = 200;
const LINES_OF_A_FAILURE = 12;
/** As TAP, Go, unittest, pytest, Cargo, Jest and Node write it. This only chooses feedback, and never decides a check. */
const FAILURE =
  /^\s*(?:not ok\b(?!.*# TODO)|(?:--- )?FAIL(?:ED)?\b|ERROR:|[✖✗✕×] )|(?:\.\.\.|::\S+) (?:FAIL|FAILED|ERROR)\b/;

type Stream = "stdout" | "stderr";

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
    for (const line of lines) this.#read(stripVTControlCharacters(head(line, KEPT_CHARACTERS)).trimEnd(), stream);
  }

  get found(): string[] {
    return this.#failures.map((lines) => lines.join("\n"));
  }

  #read(line: string, stream: Stream): void {
    if (this.#room <= 0) return;
    let failure = this.#growing[stream];
    if (failure && (failure.length === LINES_OF_A_FAILURE || indentOf(line) <= indentOf(failure[0] ?? "")))
      failure = undefined;
    if (!failure && FAILURE.test(line)) {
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

function indentOf(line: string): number {
  return line.search(/\S/);
}
