import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { hasCode } from "../../support/errors.ts";

/** Enough to keep an id inside the folder. The store's stricter check would load node:crypto into every hook. */
const WORD = /^\w+$/;
/** Stands in for a run's id in a fork whose ties are still to be found. */
const FORKED = "forked-";

/**
 * The runs that one conversation drives. A tie is a file named `<run>.<conversation>`, so finding them reads no file
 * and hooks that fire together share none. It holds where the run stood when a stop was last blocked.
 */
export class Ties {
  readonly #folder: string;
  readonly #name: string;

  /** A subagent has ties of its own only to the runs that it started. Its conversation has them too. */
  constructor(runsDir: string, conversation: string, subagent?: string) {
    this.#folder = join(runsDir, ".conversations");
    this.#name = [conversation, subagent ?? []].flat().map(encodeURIComponent).join("+");
  }

  runIds(): string[] {
    return this.#all().flatMap(({ id, holder }) => (holder === this.#name ? id : []));
  }

  /** A run has one driver, so any other conversation that drove it is let go. */
  take(id: string): void {
    if (!WORD.test(id)) return;
    this.release(id, (holder) => holder.split("+")[0] !== this.#name.split("+")[0]);
    this.#add(id);
  }

  release(id: string, from: (holder: string) => boolean = () => true): void {
    for (const tie of this.#all())
      if (tie.id === id && from(tie.holder)) rmSync(this.#file(id, tie.holder), { force: true });
  }

  noteFork(): void {
    if (this.#all().length > 0) this.#add(FORKED);
  }

  /**
   * A fork shares the runs of the conversation that it came from, until one of the two reports. No event names that
   * conversation, but the fork's transcript does, which Claude Code writes only some time after the start.
   */
  inherit(transcript: string, isWritten: boolean): void {
    if (!existsSync(this.#file(FORKED))) return;
    const text = existsSync(transcript) ? readFileSync(transcript) : "";
    const inherited = this.#all().filter(({ holder }) => text.includes(`"${holder}"`));
    for (const { id } of inherited) this.#add(id);
    if (isWritten || inherited.length > 0) rmSync(this.#file(FORKED), { force: true });
  }

  /** Where the run stood when a stop was last blocked. */
  lastBlock(id: string): string {
    return readFileSync(this.#file(id), "utf8");
  }

  noteBlock(id: string, position: string): void {
    writeFileSync(this.#file(id), position);
  }

  #add(id: string): void {
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    writeFileSync(this.#file(id), "", { mode: 0o600, flag: "a" });
  }

  #file(id: string, holder: string = this.#name): string {
    return join(this.#folder, `${id}.${holder}`);
  }

  #all(): { id: string; holder: string }[] {
    try {
      return readdirSync(this.#folder).flatMap((name) => {
        const [, id, holder] = /^(\w+)\.(.*)$/.exec(name) ?? [];
        return id && holder ? { id, holder } : [];
      });
    } catch (error) {
      if (hasCode(error, "ENOENT")) return [];
      throw error;
    }
  }
}
