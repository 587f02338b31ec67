import { tail } from "../../base/text.ts";
import type { Stream } from "../../process/command.ts";
import type { Secrets } from "../../support/secrets.ts";

/** The end of a command's output, however much it prints. Masking comes before cutting, so no half secret is left. */
export class OutputTail {
  readonly #length: number;
  readonly #maskers: Record<Stream, ReturnType<Secrets["maskChunks"]>>;
  #text = "";
  #dropped = false;

  constructor(secrets: Secrets, length: number) {
    this.#length = length;
    this.#maskers = { stdout: secrets.maskChunks(), stderr: secrets.maskChunks() };
  }

  /** Gives what it has added, with the secrets masked. */
  add(chunk: string, stream: Stream): string {
    const masked = this.#maskers[stream](chunk);
    this.#text += masked;
    if (this.#text.length > this.#length) {
      this.#text = tail(this.#text, this.#length);
      this.#dropped = true;
    }
    return masked;
  }

  get text(): string {
    return this.#dropped ? `…${this.#text}` : this.#text;
  }

  finish(): string {
    this.#text += this.#maskers.stdout("", true) + this.#maskers.stderr("", true);
    return this.text;
  }
}
