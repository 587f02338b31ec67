import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { hasCode } from "../../support/errors.ts";

/** Enough to keep an id inside the folder. The store's stricter check would load node:crypto into every hook. */
const WORD = /^\w+$/;

/**
 * The runs that one conversation drives. A tie is a file named `<run>.<conversation>`, so finding them reads no file
 * and hooks that fire together share none. It holds the run's count of changes when a stop was last blocked.
 */
export class Ties {
  readonly #folder: string;
  readonly #suffix: string;

  constructor(runsDir: string, conversation: string) {
    this.#folder = join(runsDir, ".conversations");
    this.#suffix = `.${encodeURIComponent(conversation)}`;
  }

  runIds(): string[] {
    return this.#names()
      .filter((name) => name.endsWith(this.#suffix))
      .map((name) => name.slice(0, -this.#suffix.length))
      .filter((id) => WORD.test(id));
  }

  /** A run has one driver, so whoever drove it before is let go. */
  take(id: string): void {
    if (!WORD.test(id)) return;
    this.release(id);
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    writeFileSync(this.#file(id), "", { mode: 0o600 });
  }

  release(id: string): void {
    for (const name of this.#names()) if (name.startsWith(`${id}.`)) rmSync(join(this.#folder, name), { force: true });
  }

  /** Notes a blocked stop, and says whether it is the first since the run last changed. */
  noteBlock(id: string, changes: number): boolean {
    if (readFileSync(this.#file(id), "utf8") === String(changes)) return false;
    writeFileSync(this.#file(id), String(changes));
    return true;
  }

  #file(id: string): string {
    return join(this.#folder, id + this.#suffix);
  }

  #names(): string[] {
    try {
      return readdirSync(this.#folder);
    } catch (error) {
      if (hasCode(error, "ENOENT")) return [];
      throw error;
    }
  }
}
