import type { IncomingMessage, ServerResponse } from "node:http";
import type { JSONRPCMessage } from "@modelcontextprotocol/sdk/types.js";
import { sendText } from "../exchange.ts";
import { drop, dropIfUnread, UNREAD_BYTES } from "./unread.ts";
import { toWire } from "./wire.ts";

/** Claude Code gives up on a call that is silent for a minute, and so do many proxies. */
const HEARTBEAT_MS = 10_000;
/** A smaller answer fits the socket's buffer, whether or not the client reads it. */
const LARGE_CHARACTERS = 16 * 1024;

/** Server-sent events on one response. */
export class EventStream {
  readonly #response: ServerResponse;

  constructor(response: ServerResponse) {
    this.#response = response;
    response.writeHead(200, { "Content-Type": "text/event-stream", "X-Accel-Buffering": "no" });
    const beat = (): void => this.#write(": alive\n\n");
    const heartbeat = setInterval(beat, HEARTBEAT_MS).unref();
    response.on("close", () => clearInterval(heartbeat));
    dropIfUnread(response);
    beat();
  }

  send(json: string): void {
    this.#write(`event: message\ndata: ${json}\n\n`);
  }

  end(): void {
    this.#response.end();
  }

  /** A client that reads more slowly than it is written to is dropped too. */
  #write(text: string): void {
    if (this.#response.writableEnded) return;
    if (this.#response.writableLength > UNREAD_BYTES) drop(this.#response);
    else this.#response.write(Buffer.from(text));
  }
}

/** The response to one POST: plain JSON, which costs least, unless something must be said before the answer. */
export class Reply {
  /** For an answer that is not streamed. */
  status = 200;
  readonly mayStream: boolean;
  readonly #response: ServerResponse;
  readonly #isBatch: boolean;
  readonly #slow: NodeJS.Timeout;
  readonly #answers: string[] = [];
  #awaited: number;
  #stream: EventStream | undefined;

  constructor({ headers }: IncomingMessage, response: ServerResponse, awaited: number, isBatch: boolean) {
    this.#response = response;
    this.#awaited = awaited;
    this.#isBatch = isBatch;
    this.mayStream = /text\/event-stream|\*\/\*/.test(headers.accept ?? "*/*");
    this.#slow = setTimeout(() => this.#startStream(), HEARTBEAT_MS).unref();
  }

  /** Sends a message ahead of the answer. Gives false if the client takes no stream. */
  tell(message: JSONRPCMessage): boolean {
    const json = toWire(message);
    this.#startStream()?.send(json);
    return this.mayStream;
  }

  /** Settles one of the awaited requests. A cancelled one has no answer, if the client takes a stream. */
  settle(json?: string): void {
    if (json && this.#stream) this.#stream.send(json);
    else if (json) this.#answers.push(json);
    if (--this.#awaited > 0) return;
    clearTimeout(this.#slow);
    const body = this.#answers.splice(0).join(",");
    if (body) this.#sendJson(this.#isBatch ? `[${body}]` : body);
    else (this.#stream ?? this.#startStream())?.end();
  }

  /** A large answer is sent as bytes, since Node keeps two copies of an unread string. */
  #sendJson(json: string): void {
    const isLarge = json.length > LARGE_CHARACTERS;
    if (isLarge) dropIfUnread(this.#response);
    sendText(this.#response, this.status, "application/json", isLarge ? Buffer.from(json) : json);
  }

  #startStream(): EventStream | undefined {
    if (!this.mayStream || this.#response.closed) return undefined;
    this.#stream ??= new EventStream(this.#response);
    for (const json of this.#answers.splice(0)) this.#stream.send(json);
    return this.#stream;
  }
}
