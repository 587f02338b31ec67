import {
  type JSONRPCMessage,
  type JSONRPCNotification,
  type JSONRPCRequest,
  LATEST_PROTOCOL_VERSION,
  LoggingLevelSchema,
  type RequestId,
  type Result,
} from "@modelcontextprotocol/sdk/types.js";
import { CLIENT_KEY, CONNECTION_KEY } from "../../mcp/tool.ts";
import { messageOf } from "../../support/errors.ts";
import { VERSION } from "../../support/package.ts";
import type { Call } from "./call.ts";
import { failure, RPC, type RpcResponse } from "./rpc.ts";
import type { Channel, Listener, Source } from "./source.ts";

/** What a server may ask a client, and the capability that the client must have declared for it. */
const QUESTIONS = new Map([
  ["elicitation/create", "elicitation"],
  ["sampling/createMessage", "sampling"],
]);
const LOG_LEVELS: unknown[] = LoggingLevelSchema.options;
/** How long a server may go on talking about a call that was cancelled. */
const AFTERMATH_MS = 60_000;

export interface Supervisor {
  /** A notification that belongs to no call in flight. */
  onNotification(message: JSONRPCNotification): void;
  onEnd(reason: string): void;
}

/**
 * One running server, which sees the gateway as its only client. Every request gets an id of the gateway's own, which
 * is also its progress token, so that whatever comes back leads to one call of one client.
 */
export class Instance implements Listener {
  messagesHeard = 0;
  readonly #name: string;
  readonly #supervisor: Supervisor;
  #isOurs = false;
  readonly #pending = new Map<unknown, { call?: Call; settle(response: RpcResponse): void }>();
  #channel: Channel | undefined;
  #lastId = 0;
  #cancelledAt = 0;
  #ended: RpcResponse | undefined;

  constructor(name: string, supervisor: Supervisor) {
    this.#name = name;
    this.#supervisor = supervisor;
  }

  get isIdle(): boolean {
    return this.#pending.size === 0;
  }

  /** Gives the server's answer to `initialize`. */
  async start(source: Source): Promise<Result> {
    this.#isOurs = source.isOurs === true;
    this.#channel = await source.start(this);
    if (this.#ended) await this.#channel.close();
    const response = await this.request("initialize", {
      protocolVersion: LATEST_PROTOCOL_VERSION,
      capabilities: source.isChild ? {} : { elicitation: {}, sampling: {} },
      clientInfo: { name: "stepgate", version: VERSION },
    });
    if (response.error) throw new Error(response.error.message);
    this.#channel.send({ jsonrpc: "2.0", method: "notifications/initialized" });
    return response.result;
  }

  async close(): Promise<void> {
    this.onEnd("was stopped.");
    await this.#channel?.close();
  }

  /** A request of the gateway's own. */
  request(method: string, params: JSONRPCRequest["params"]): Promise<RpcResponse> {
    return new Promise((settle) => this.#send({ jsonrpc: "2.0", id: ++this.#lastId, method, params }, settle));
  }

  /** Any message from the server counts as the answer. The ping is not pending, so the server stays idle. */
  ping(): void {
    this.#channel?.send({ jsonrpc: "2.0", id: ++this.#lastId, method: "ping" });
  }

  forward(call: Call): void {
    const id = ++this.#lastId;
    const request = { ...call.request, id };
    const { params } = request;
    const progress = params?._meta?.progressToken !== undefined && { progressToken: id };
    const client = this.#isOurs && { [CLIENT_KEY]: call.session.clientInfo, [CONNECTION_KEY]: call.session.number };
    if (progress || client) request.params = { ...params, _meta: { ...params?._meta, ...progress, ...client } };
    call.onCancel = (reason) => {
      this.#pending.delete(id);
      this.#cancelledAt = Date.now();
      this.#channel?.send({ jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: id, reason } });
    };
    this.#send(request, (response) => call.answer(response), call);
  }

  onMessage(message: JSONRPCMessage, relatedTo?: RequestId): void {
    this.messagesHeard += 1;
    if (!("method" in message)) {
      const waiting = this.#pending.get(message.id);
      this.#pending.delete(message.id);
      waiting?.settle(message);
    } else if ("id" in message) this.#ask(message, this.#callBehind(relatedTo));
    else this.#notify(message, relatedTo);
  }

  onEnd(reason: string): void {
    if (this.#ended) return;
    this.#ended = failure(RPC.unavailable, `The server ${this.#name} ${reason}`);
    this.#supervisor.onEnd(reason);
    for (const { settle } of this.#pending.values()) settle(this.#ended);
    this.#pending.clear();
  }

  #send(request: JSONRPCRequest, settle: (response: RpcResponse) => void, call?: Call): void {
    if (this.#ended) return void settle(this.#ended);
    this.#pending.set(request.id, { call, settle });
    try {
      this.#channel?.send(request);
    } catch (error) {
      this.#pending.delete(request.id);
      settle(failure(RPC.invalidRequest, `The request cannot be passed on: ${messageOf(error)}`));
    }
  }

  #notify(message: JSONRPCNotification, relatedTo: RequestId | undefined): void {
    const { method, params } = message;
    if (method === "notifications/progress") {
      const call = this.#pending.get(params?.progressToken)?.call;
      const progressToken = call?.request.params?._meta?.progressToken;
      if (progressToken !== undefined) call?.reply.tell({ ...message, params: { ...params, progressToken } });
      return;
    }
    const isForAll = /\/(list_changed|updated)$/.test(method);
    const call = isForAll ? undefined : this.#callBehind(relatedTo);
    if (!call) this.#supervisor.onNotification(message);
    else if (method !== "notifications/message" || rank(params?.level) >= rank(call.session.logLevel))
      call.reply.tell(message);
  }

  #ask(question: JSONRPCRequest, call: Call | undefined): void {
    const { id, method } = question;
    const answer = (response: RpcResponse): void => {
      call?.questions.delete(id);
      this.#channel?.send({ ...response, jsonrpc: "2.0", id });
    };
    if (method === "ping") answer({ result: {} });
    else if (!call) answer(failure(RPC.invalidRequest, `The gateway cannot tell which client ${method} is meant for.`));
    else if (call.session.capabilities.includes(QUESTIONS.get(method) ?? "") && call.reply.tell(question))
      call.questions.set(id, answer);
    else answer(failure(RPC.methodNotFound, `The client does not support ${method}.`));
  }

  /** A message that names no call goes to the latest one, unless it could be meant for another client. */
  #callBehind(relatedTo: RequestId | undefined): Call | undefined {
    if (relatedTo !== undefined) return this.#pending.get(relatedTo)?.call;
    const calls = [...this.#pending.values()].flatMap(({ call }) => call ?? []);
    const isOneClient = calls.every(({ session }) => session === calls[0]?.session);
    return isOneClient && Date.now() - this.#cancelledAt > AFTERMATH_MS ? calls.at(-1) : undefined;
  }
}

function rank(level: unknown): number {
  return LOG_LEVELS.indexOf(level);
}
