import type { IncomingMessage, ServerResponse } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import {
  type JSONRPCMessage,
  JSONRPCMessageSchema,
  type JSONRPCRequest,
  SUPPORTED_PROTOCOL_VERSIONS,
} from "@modelcontextprotocol/sdk/types.js";
import type { Json } from "../../base/json.ts";
import { parseJson } from "../../base/parse-json.ts";
import { listNames, quote } from "../../base/text.ts";
import { HttpError, readJsonText, sendJson } from "../exchange.ts";
import { Call, type Ending } from "./call.ts";
import type { Catalogue } from "./catalogue.ts";
import { Reply } from "./reply.ts";
import { failure, RPC, type RpcResponse } from "./rpc.ts";
import { Session, type Sessions } from "./session.ts";
import { fromWire } from "./wire.ts";

const BATCH_MESSAGES = 100;
const DRAIN_POLL_MS = 10;
const STOPPING = "The gateway is shutting down.";

export type CallObserver = (server: string, ending: Ending, seconds: number) => void;

/**
 * Streamable HTTP. The SDK's transport ties one session to one server object and builds web streams for every call,
 * whereas here many sessions share a server and a quick call is one write.
 */
export class Endpoint {
  readonly #catalogue: Catalogue;
  readonly #sessions: Sessions;
  readonly #observe: CallObserver;
  readonly #calls = new Set<Call>();
  #stopping = false;

  constructor(catalogue: Catalogue, sessions: Sessions, observe: CallObserver) {
    this.#catalogue = catalogue;
    this.#sessions = sessions;
    this.#observe = observe;
  }

  async handle(name: string, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method, headers } = request;
    const id = headers["mcp-session-id"]?.toString();
    const text = method === "POST" ? await readJsonText(request) : "";
    const known = id === undefined ? undefined : this.#sessions.touch(id);
    const session = known?.server.name === name ? known : new Session(this.#catalogue.find(name));
    if (this.#stopping) throw new HttpError(503, "unavailable", STOPPING);
    checkVersion(headers["mcp-protocol-version"]?.toString());
    if (id !== undefined && session !== known)
      throw new HttpError(404, "not_found", "The session has ended. Send initialize to open a new one.");

    if (method === "POST") {
      this.#post(text, session, request, response);
    } else if (method === "GET" && id !== undefined) {
      session.listen(response.on("close", () => this.#sessions.touch(id)));
    } else if (method === "DELETE" && id !== undefined) {
      this.#sessions.close(id);
      response.writeHead(200).end();
    } else {
      response.setHeader("Allow", id === undefined ? "POST" : "GET, POST, DELETE");
      throw new HttpError(405, "invalid_arguments", "POST a JSON-RPC message. GET and DELETE need an Mcp-Session-Id.");
    }
  }

  /** Takes no more requests, gives the calls in flight some time, and cancels the rest. */
  async close(graceMs: number): Promise<void> {
    this.#stopping = true;
    const deadline = Date.now() + graceMs;
    while (this.#calls.size > 0 && Date.now() < deadline) await sleep(DRAIN_POLL_MS);
    for (const call of this.#calls) call.abort(STOPPING);
    this.#sessions.closeAll();
  }

  #post(text: string, current: Session, request: IncomingMessage, response: ServerResponse): void {
    const body = parseJson(text);
    const refusal = refusalOf(body);
    if (refusal) return void sendJson(response, 400, { jsonrpc: "2.0", id: null, ...refusal });
    // A server in this process gets numbers, as it would from its own parser.
    const messages = [current.server.isChild ? fromWire(text) : body].flat() as JSONRPCMessage[];
    const requests = messages.filter((message): message is JSONRPCRequest => "method" in message && "id" in message);
    const opens = requests.some(({ method }) => method === "initialize");
    const session = opens ? new Session(current.server) : current;
    const id = opens ? this.#sessions.add(session) : request.headers["mcp-session-id"]?.toString();
    if (opens && id) response.setHeader("Mcp-Session-Id", id);

    for (const message of messages) {
      if (!("method" in message)) session.answerQuestion(message.id ?? "", message);
      else if (message.method === "notifications/cancelled") {
        const { requestId, reason } = message.params ?? {};
        session.cancel(requestId, typeof reason === "string" ? reason : "The client cancelled the call.");
      }
    }
    if (requests.length === 0) return void response.writeHead(202).end();

    const reply = new Reply(request, response, requests.length, Array.isArray(body));
    const calls = requests.map((each) =>
      this.#begin(each, session, reply, (ending) => {
        if (id && opens && ending !== "ok") this.#sessions.close(id);
        else if (id) this.#sessions.touch(id);
      }),
    );
    // Streams cannot be resumed, so nobody is left to hear the answer.
    response.on("close", () => {
      for (const call of calls) call.cancel("The client has gone.");
    });
  }

  #begin(request: JSONRPCRequest, session: Session, reply: Reply, onEnd: (ending: Ending) => void): Call {
    const { server } = session;
    const began = performance.now();
    const call = new Call(request, session, reply, (ending) => {
      this.#calls.delete(call);
      server.touch();
      onEnd(ending);
      this.#observe(server.name, ending, (performance.now() - began) / 1000);
    });
    this.#calls.add(call);
    void server.serve(call);
    return call;
  }
}

/** An SDK server drops a malformed message in silence, which would leave its sender waiting for ever. */
function refusalOf(body: Json | undefined): RpcResponse | undefined {
  if (body === undefined) return failure(RPC.notJson, "The body is not JSON.");
  const items = Array.isArray(body) ? body : [body];
  if (items.length === 0 || items.length > BATCH_MESSAGES)
    return failure(RPC.invalidRequest, `A batch must have 1 to ${BATCH_MESSAGES} messages.`);
  return items.every((item) => JSONRPCMessageSchema.safeParse(item).success)
    ? undefined
    : failure(RPC.invalidRequest, "The body is not a JSON-RPC 2.0 message.");
}

function checkVersion(version: string | undefined): void {
  if (version === undefined || SUPPORTED_PROTOCOL_VERSIONS.includes(version)) return;
  const message = `Unsupported protocol version ${quote(version)}. Use ${listNames(SUPPORTED_PROTOCOL_VERSIONS, "or")}.`;
  throw new HttpError(400, "invalid_arguments", message);
}
