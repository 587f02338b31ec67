import type { JSONRPCMessage, JSONRPCRequest, RequestId } from "@modelcontextprotocol/sdk/types.js";
import { messageOf } from "../../support/errors.ts";
import type { Reply } from "./reply.ts";
import { failure, RPC, type RpcResponse } from "./rpc.ts";
import { toWire } from "./wire.ts";

export type Ending = "ok" | "error" | "cancelled";

/** A session, as its calls and their server see it. */
export interface Peer {
  readonly number: number;
  readonly calls: Set<Call>;
  readonly subscriptions: Set<string>;
  capabilities: string[];
  logLevel: string;
  /** How the client named itself. */
  clientInfo: unknown;
  notify(message: JSONRPCMessage): void;
}

/** One client's request, from its arrival until it is answered or given up. */
export class Call {
  readonly request: JSONRPCRequest;
  readonly session: Peer;
  readonly reply: Reply;
  /** What the server has asked the client during this call, each with the way back for its answer. */
  readonly questions = new Map<RequestId, (response: RpcResponse) => void>();
  /** Passes a cancellation on. It is set once the server has the request. */
  onCancel: ((reason: string) => void) | undefined;
  readonly #onEnd: (ending: Ending) => void;

  constructor(request: JSONRPCRequest, session: Peer, reply: Reply, onEnd: (ending: Ending) => void) {
    this.request = request;
    this.session = session;
    this.reply = reply;
    this.#onEnd = onEnd;
    session.calls.add(this);
  }

  get isOpen(): boolean {
    return this.session.calls.has(this);
  }

  answer(response: RpcResponse): void {
    if (!response.error && !response.result)
      return void this.answer(failure(RPC.internal, "The server's answer is empty."));
    let json: string;
    try {
      json = this.#asJson(response);
    } catch (error) {
      this.answer(failure(RPC.internal, `The server's answer cannot be written as JSON: ${messageOf(error)}`));
      return;
    }
    this.#end(response.error || response.result.isError ? "error" : "ok", json);
  }

  /** The client no longer wants an answer. A stream can end without one, but a JSON response cannot be empty. */
  cancel(reason: string): void {
    if (this.isOpen) this.onCancel?.(reason);
    this.#end("cancelled", this.reply.mayStream ? undefined : this.#asJson(failure(RPC.cancelled, reason)));
  }

  /** The gateway gives the call up, and tells both sides why. */
  abort(reason: string): void {
    if (this.isOpen) this.onCancel?.(reason);
    this.answer(failure(RPC.unavailable, reason));
  }

  #asJson(response: RpcResponse): string {
    return toWire({ ...response, jsonrpc: "2.0", id: this.request.id });
  }

  #end(ending: Ending, json?: string): void {
    if (!this.session.calls.delete(this)) return;
    for (const answer of this.questions.values()) answer(failure(RPC.unavailable, "The call has ended."));
    this.reply.settle(json);
    this.#onEnd(ending);
  }
}
