/** Within one process, the actions on one thing wait their turn rather than race. */
export class Turns {
  readonly #latest = new Map<string, Promise<unknown>>();

  take<Value>(key: string, action: () => Promise<Value>): Promise<Value> {
    const result = (this.#latest.get(key) ?? Promise.resolve()).then(action);
    const leave = (): void => {
      if (this.#latest.get(key) === turn) this.#latest.delete(key);
    };
    const turn = result.then(leave, leave);
    this.#latest.set(key, turn);
    return result;
  }

  /** Resolves when nobody is waiting or acting any more. */
  async drain(): Promise<void> {
    while (this.#latest.size > 0) await Promise.all(this.#latest.values());
  }
}
