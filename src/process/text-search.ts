import { stripVTControlCharacters } from "node:util";
import { tail } from "../base/text.ts";
import type { Stream } from "./command.ts";

/** Room for the colour codes inside a text that is looked for. */
const OVERLAP = 4096;

/** Looks through all of an output as it arrives, since only its end is kept. */
export class TextSearch {
  found = false;
  readonly #wanted: string;
  readonly #recent = { stdout: "", stderr: "" };

  constructor(wanted: string) {
    this.#wanted = wanted;
  }

  add(chunk: string, stream: Stream): void {
    if (this.found) return;
    const text = this.#recent[stream] + chunk;
    this.found = stripVTControlCharacters(text).replaceAll("\r\n", "\n").includes(this.#wanted);
    this.#recent[stream] = tail(text, this.#wanted.length + OVERLAP);
  }
}
