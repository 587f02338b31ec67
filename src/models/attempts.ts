import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../support/errors.ts";
import { HopelessRequest } from "../support/http-request.ts";
import { ApiError, type Connection } from "./api.ts";

/** A provider that asks for a longer wait has run out of quota. The block then fails instead of hanging. */
const LONGEST_WAIT_SECONDS = 300;

/** The attempts at one call: how many have been made, and the waits between them. */
export class Attempts {
  count = 1;
  readonly #connection: Connection;
  readonly #began = Date.now();

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  get isLast(): boolean {
    return this.count >= this.#connection.max_retries;
  }

  /** Repeats a request until it is answered, the attempts run out, or the error is one that a retry cannot cure. */
  async untilAnswered<Reply>(request: () => Promise<Reply>): Promise<Reply> {
    const { max_retries, patience = Infinity, signal } = this.#connection;
    for (;;) {
      try {
        return await request();
      } catch (error) {
        if (signal?.aborted || error instanceof HopelessRequest) throw error;
        const { isTransient, waitSeconds } = error instanceof ApiError ? error : { isTransient: true, waitSeconds: 0 };
        if (!isTransient) throw error;
        const nextBegins = (Date.now() - this.#began) / 1000 + this.#delay(waitSeconds);
        if (this.isLast || waitSeconds > LONGEST_WAIT_SECONDS || nextBegins > patience) {
          const asked = waitSeconds > 0 ? ` It was asked to wait ${Math.ceil(waitSeconds)} seconds.` : "";
          throw new Error(
            `The model call failed on attempt ${this.count} of ${max_retries}.${asked} ${messageOf(error)}`,
            { cause: error },
          );
        }
        await this.waitForNext(waitSeconds);
      }
    }
  }

  async waitForNext(leastSeconds = 0): Promise<void> {
    await sleep(this.#delay(leastSeconds) * 1000, undefined, { signal: this.#connection.signal });
    this.count++;
  }

  #delay(leastSeconds: number): number {
    return Math.max(leastSeconds, this.#connection.retry_delay * 2 ** (this.count - 1));
  }
}
