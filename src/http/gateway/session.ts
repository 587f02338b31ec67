import { randomUUID } from "node:crypto";
import type { ServerResponse } from "node:http";
import type { JSONRPCMessage, RequestId } from "@modelcontextprotocol/sdk/types.js";
import { HttpError } from "../exchange.ts";
import type { Call, Peer } from "./call.ts";
import { EventStream } from "./reply.ts";
import type { RpcResponse } from "./rpc.ts";
import type { SharedServer } from "./shared-server.ts";
import { toWire } from "./wire.ts";

/** One client's state. A request without a session id gets a session of its own, which ends with it. */
export class Session implements Peer {
  static #count = 0;
  /** Unlike its id, this is no credential. */
  readonly number = ++Session.#count;
  readonly server: SharedServer;
  readonly calls = new Set<Call>();
  readonly subscriptions = new Set<string>();
  capabilities: string[] = [];
  logLevel = "debug";
  clientInfo: unknown = {};
  #stream: EventStream | undefined;

  constructor(server: SharedServer) {
    this.server = server;
  }

  get isBusy(): boolean {
    return this.calls.size > 0 || this.#stream !== undefined;
  }

  /** A new stream replaces the last, whose connection may have died unnoticed. */
  listen(response: ServerResponse): void {
    const stream = new EventStream(response);
    this.#stream?.end();
    this.#stream = stream;
    response.on("close", () => {
      if (this.#stream === stream) this.#stream = undefined;
    });
  }

  notify(message: JSONRPCMessage): void {
    this.#stream?.send(toWire(message));
  }

  cancel(id: unknown, reason: string): void {
    for (const call of this.calls) if (call.request.id === id) call.cancel(reason);
  }

  answerQuestion(id: RequestId, response: RpcResponse): void {
    for (const call of this.calls) call.questions.get(id)?.(response);
  }

  close(): void {
    for (const call of this.calls) call.abort("The session has ended.");
    this.#stream?.end();
    this.server.leave(this);
  }
}

export interface Limits {
  maxSessions: number;
  /** How long a session or a child may go unused. */
  idleSeconds: number;
}

/** The open sessions of every server, least recently used first. */
export class Sessions {
  readonly #limits: Limits;
  readonly #open = new Map<string, { session: Session; expiry: NodeJS.Timeout }>();

  constructor(limits: Limits) {
    this.#limits = limits;
  }

  get size(): number {
    return this.#open.size;
  }

  /** Gives the session's id. */
  add(session: Session): string {
    if (this.size >= this.#limits.maxSessions) this.#makeRoom();
    const id = randomUUID();
    const expire = (): void => void (session.isBusy ? expiry.refresh() : this.close(id));
    const expiry = setTimeout(expire, this.#limits.idleSeconds * 1000).unref();
    this.#open.set(id, { session, expiry });
    session.server.join(session);
    return id;
  }

  /** Finds a session, and notes that it is in use. */
  touch(id: string): Session | undefined {
    const entry = this.#open.get(id);
    if (!entry) return undefined;
    this.#open.delete(id);
    this.#open.set(id, entry);
    entry.expiry.refresh();
    return entry.session;
  }

  close(id: string): void {
    const entry = this.#open.get(id);
    this.#open.delete(id);
    clearTimeout(entry?.expiry);
    entry?.session.close();
  }

  closeAll(): void {
    for (const id of this.#open.keys()) this.close(id);
  }

  /** Most clients never close their session, so the least recently used idle one makes way. */
  #makeRoom(): void {
    for (const [id, { session }] of this.#open) if (!session.isBusy) return void this.close(id);
    const message = `Too many sessions: all ${this.size} are in use. Try again later, or raise --max-sessions.`;
    throw new HttpError(503, "limit_exceeded", message);
  }
}
