import type { Readable, Writable } from "node:stream";
import { isJsonObject } from "../base/json.ts";
import { wellFormedJson } from "../base/well-formed.ts";
import { type JSONRPCMessage, JSONRPCMessageSchema, type Transport } from "./adapter.ts";

/** Room for the largest allowed argument with every character escaped. */
const MESSAGE_BYTES = 32 * 1024 * 1024;
const EDGE_BYTES = 1024;
const NEWLINE = 0x0a;
const PARSE_ERROR = -32700;
const INVALID_REQUEST = -32600;
const ID = /"id"\s*:\s*(\d+|"[^"\\]*")/;
const LAST_ID = new RegExp(`${ID.source}(\\s*,\\s*"(jsonrpc|method)"\\s*:\\s*"[^"]*")*\\s*\\}\\s*$`);

/** Newline-delimited JSON-RPC. The SDK's own transport ends the server on a large message; this one answers it. */
export class StdioTransport implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  readonly #input: Readable;
  readonly #output: Writable;
  readonly #unanswered = new Set<unknown>();
  #parts: Buffer[] = [];
  #length = 0;

  constructor(input: Readable, output: Writable) {
    this.#input = input;
    this.#output = output;
  }

  get isIdle(): boolean {
    return this.#unanswered.size === 0 && this.#output.writableLength === 0;
  }

  async start(): Promise<void> {
    this.#input.on("end", () => this.#endLine());
    this.#input.on("data", (chunk: Buffer) => {
      let start = 0;
      for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
        this.#add(chunk.subarray(start, end));
        this.#endLine();
        start = end + 1;
      }
      if (start < chunk.length) this.#add(chunk.subarray(start));
    });
  }

  async send(message: object): Promise<void> {
    if ("id" in message && !("method" in message)) this.#unanswered.delete(message.id);
    this.#output.write(`${wellFormedJson(JSON.stringify(message))}\n`);
  }

  async close(): Promise<void> {
    this.#input.pause();
    this.onclose?.();
  }

  /** Keeps only the two ends of a line that is too long. Its id is in one of them. */
  #add(part: Buffer): void {
    this.#parts.push(part);
    this.#length += part.length;
    if (this.#length <= MESSAGE_BYTES) return;
    const kept = Buffer.concat(this.#parts);
    this.#parts = [Buffer.concat([kept.subarray(0, EDGE_BYTES), kept.subarray(-EDGE_BYTES)])];
  }

  #endLine(): void {
    const line = Buffer.concat(this.#parts).toString();
    const oversized = this.#length > MESSAGE_BYTES;
    this.#parts = [];
    this.#length = 0;
    if (oversized) this.#refuseOversized(line);
    else if (line.trim() !== "") this.#receive(line);
  }

  #receive(line: string): void {
    let message: unknown;
    try {
      message = JSON.parse(line);
    } catch {
      this.#fail(null, PARSE_ERROR, "The message is not JSON.");
      return;
    }
    // The SDK leaves a message that it cannot read unanswered, and throws on one that is nested too deeply to quote.
    const parsed = JSONRPCMessageSchema.safeParse(message);
    if (!parsed.success) {
      const id = isJsonObject(message) && typeof message.id !== "object" ? message.id : null;
      this.#fail(id ?? null, INVALID_REQUEST, "The message is not a JSON-RPC 2.0 request.");
      return;
    }
    const { data } = parsed;
    // We send no requests, so there is nothing for a response to answer.
    if (!("method" in data)) return;
    if ("id" in data) this.#unanswered.add(data.id);
    else if (data.method === "notifications/cancelled") this.#unanswered.delete(data.params?.requestId);
    this.onmessage?.(data);
  }

  #refuseOversized(ends: string): void {
    const found = ID.exec(ends.split('"params"')[0] ?? "") ?? LAST_ID.exec(ends);
    const id = found?.[1]?.startsWith('"') ? found[1].slice(1, -1) : found && Number(found[1]);
    const message = "The message is over the limit of 32 MiB. An output or a document may have 2 MiB.";
    if (id === null || !ends.includes('"tools/call"')) {
      this.#fail(id, INVALID_REQUEST, message);
      return;
    }
    const structuredContent = { refused: { code: "limit_exceeded", message } };
    void this.send({
      jsonrpc: "2.0",
      id,
      result: {
        content: [{ type: "text", text: JSON.stringify(structuredContent) }],
        structuredContent,
        isError: true,
      },
    });
  }

  #fail(id: unknown, code: number, message: string): void {
    void this.send({ jsonrpc: "2.0", id, error: { code, message } });
  }
}
