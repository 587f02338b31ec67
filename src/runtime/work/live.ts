// Short-lived facts for the dashboard, kept in the store because another process may be serving it.
import type { Claim } from "../../engine/run.ts";
import type { RunStore } from "../../store/run-store.ts";
import type { Secrets } from "../../support/secrets.ts";
import { OutputTail } from "./output-tail.ts";

const SHOWN_CHARACTERS = 16_000;
/** A command that ends sooner than this writes nothing. */
const PUBLISH_EVERY_MS = 250;
const AGENT_WAITING = "agent-waiting";

const outputKey = (claim: Claim): string => `output-${claim.number}`;

/** Publishes the end of a running command's output. Failing to is never the command's fault. */
export class LiveOutput {
  readonly #tail: OutputTail;
  readonly #publish: (text: string | undefined) => void;
  #timer: NodeJS.Timeout | undefined;
  #published = false;

  constructor(store: RunStore, secrets: Secrets, id: string, claim: Claim) {
    this.#tail = new OutputTail(secrets, SHOWN_CHARACTERS);
    this.#publish = (text) => void store.setLive(id, outputKey(claim), text).catch(() => {});
  }

  add(chunk: string, stream: "stdout" | "stderr"): void {
    this.#tail.add(chunk, stream);
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      this.#published = true;
      this.#publish(this.#tail.text);
    }, PUBLISH_EVERY_MS);
  }

  close(): void {
    clearTimeout(this.#timer);
    if (this.#published) this.#publish(undefined);
  }
}

export function readLiveOutput(store: RunStore, id: string, claim: Claim): Promise<string | undefined> {
  return store.getLive(id, outputKey(claim));
}

/** The note holds its own expiry, so that a killed agent is not shown as waiting for long. */
export async function whileAgentWaits<Value>(
  store: RunStore,
  id: string,
  timeoutMs: number,
  waiting: Promise<Value>,
): Promise<Value> {
  const noted = store.setLive(id, AGENT_WAITING, String(Date.now() + timeoutMs)).catch(() => {});
  try {
    return await waiting;
  } finally {
    await noted.then(() => store.setLive(id, AGENT_WAITING, undefined)).catch(() => {});
  }
}

export async function isAgentWaiting(store: RunStore, id: string): Promise<boolean> {
  return Number(await store.getLive(id, AGENT_WAITING)) > Date.now();
}
