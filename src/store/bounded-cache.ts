const MOST_ENTRIES = 256;
const MOST_BYTES = 64 * 1024 * 1024;

/** Keeps the most recently used runs. The latest is kept whatever its size, since it is being worked on. */
export class BoundedCache<Entry extends { size: number }> {
  readonly #entries = new Map<string, Entry>();

  get(id: string): Entry | undefined {
    const entry = this.#entries.get(id);
    if (entry && this.#entries.delete(id)) this.#entries.set(id, entry);
    return entry;
  }

  set(id: string, entry: Entry): void {
    this.#entries.delete(id);
    let bytes = 0;
    for (const { size } of this.#entries.values()) bytes += size;
    for (const [oldest, { size }] of this.#entries) {
      if (this.#entries.size < MOST_ENTRIES && bytes <= MOST_BYTES) break;
      this.#entries.delete(oldest);
      bytes -= size;
    }
    this.#entries.set(id, entry);
  }

  delete(id: string): void {
    this.#entries.delete(id);
  }
}
