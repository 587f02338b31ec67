// Short-lived facts for the dashboard, kept in the store because another process may be serving it.

import type { Claim, Owner } from "../../engine/run.ts";
import type { Stream } from "../../process/command.ts";
import { isRunning, seesPidOf } from "../../process/identity.ts";
import type { RunStore } from "../../store/run-store.ts";
import type { Secrets } from "../../support/secrets.ts";
import { OutputTail } from "./output-tail.ts";

const SHOWN_CHARACTERS = 16_000;
/** A command that ends sooner than this writes nothing. */
const PUBLISH_EVERY_MS = 250;
const AGENT_WAITING = "agent-waits";
const RENEW_WAIT_EVERY_MS = 2000;
const WAIT_STANDS_MS = 6000;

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

  add(chunk: string, stream: Stream): void {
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

/** The note names its process, and expires unless it is renewed, since a killed server cannot remove it. */
export async function whileAgentWaits<Value>(
  store: RunStore,
  id: string,
  owner: Owner,
  waiting: Promise<Value>,
): Promise<Value> {
  let written = Promise.resolve();
  const write = (text?: string): Promise<void> => {
    written = written.then(() => store.setLive(id, AGENT_WAITING, text)).catch(() => {});
    return written;
  };
  const renew = (): void => void write(JSON.stringify({ owner, until: Date.now() + WAIT_STANDS_MS }));
  const renewing = setInterval(renew, RENEW_WAIT_EVERY_MS);
  renew();
  try {
    return await waiting;
  } finally {
    clearInterval(renewing);
    await write();
  }
}

export async function isAgentWaiting(store: RunStore, id: string): Promise<boolean> {
  const note = await store.getLive(id, AGENT_WAITING);
  if (!note) return false;
  const { owner, until }: { owner: Owner; until: number } = JSON.parse(note);
  return until > Date.now() && (!seesPidOf(owner) || isRunning(owner));
}
