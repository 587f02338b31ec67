const SETTLE_MS = 20;

/** Tells a store's watchers which runs have changed. A burst of writes to one run is announced once. */
export class Announcer {
  readonly #listeners = new Set<(id: string) => void>();
  readonly #unannounced = new Set<string>();

  watch(listener: (id: string) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  announce(changed: string): void {
    if (this.#listeners.size === 0) return;
    if (this.#unannounced.size === 0) {
      setTimeout(() => {
        const ids = [...this.#unannounced];
        this.#unannounced.clear();
        for (const id of ids) for (const listener of this.#listeners) listener(id);
      }, SETTLE_MS).unref();
    }
    this.#unannounced.add(changed);
  }

  close(): void {
    this.#listeners.clear();
  }
}
