import { messageOf } from "../support/errors.ts";
import type { Log } from "../support/log.ts";
import type { RunStore } from "./run-store.ts";
import { TokenLock } from "./token-lock.ts";

const RETRY_MS = 1000;
const REPLACED =
  "WORKFLOWS_ADMIN_TOKEN replaces another token that guarded these runs. A process that was started with that one demands it until it is restarted.";

/**
 * The admin token that a process demands: its own if it was started with one, and otherwise the store's. So once a
 * token is set, no process serves the runs without one.
 */
export class AdminToken {
  /** As `lock` last found it. */
  lastLock: TokenLock | undefined;
  readonly #store: RunStore;
  readonly #own: string | undefined;
  readonly #log: Log;
  #latest: { stored: string | undefined; lock: Promise<TokenLock | undefined> } | undefined;
  #retry: NodeJS.Timeout | undefined;
  #closed = false;

  constructor(store: RunStore, own: string | undefined, log: Log) {
    this.#store = store;
    this.#own = own;
    this.#log = log;
  }

  /** Undefined if no token guards the runs. If the store fails, it gives the last known lock, or else throws. */
  async lock(): Promise<TokenLock | undefined> {
    const stored = await this.#store.getTokenLock().catch((error) => {
      if (this.#own === undefined && !this.lastLock) throw error;
      return this.#latest?.stored;
    });
    return this.#lockFor(stored);
  }

  /** Makes this process's token the store's. If the store fails, it goes on trying in the background. */
  async keep(): Promise<void> {
    if (this.#own === undefined) return;
    try {
      const stored = await this.#store.getTokenLock();
      const text = (await this.#lockFor(stored))?.text;
      if (text === stored) return;
      await this.#store.setTokenLock(text);
      if (stored !== undefined) this.#log.warn(REPLACED);
    } catch (error) {
      if (!this.#retry) this.#log.warn(`The admin token guards only this process so far. ${messageOf(error)}`);
      await this.#lockFor(this.#latest?.stored);
      if (!this.#closed) this.#retry = setTimeout(() => this.keep(), RETRY_MS).unref();
    }
  }

  close(): void {
    this.#closed = true;
    clearTimeout(this.#retry);
  }

  async #lockFor(stored: string | undefined): Promise<TokenLock | undefined> {
    if (!this.#latest || this.#latest.stored !== stored) {
      const ofStore = stored === undefined ? undefined : new TokenLock(stored);
      const lock = this.#own ? TokenLock.of(this.#own, ofStore ?? this.lastLock) : Promise.resolve(ofStore);
      this.#latest = { stored, lock };
    }
    this.lastLock = await this.#latest.lock;
    return this.lastLock;
  }
}
