import {
  type JSONRPCErrorResponse,
  type JSONRPCMessage,
  JSONRPCMessageSchema,
  type Result,
} from "@modelcontextprotocol/sdk/types.js";
import { parse as parseLoosely } from "jsonc-parser";
import { isJsonObject, type Json } from "../../base/json.ts";
import { clip } from "../../base/text.ts";
import { fromWire } from "./wire.ts";

const SHOWN_CHARACTERS = 200;

/** A response without its id, which differs on the two sides of the gateway. */
export type RpcResponse = { result: Result; error?: undefined } | { error: JSONRPCErrorResponse["error"] };

export const RPC = {
  unavailable: -32000,
  invalidRequest: -32600,
  methodNotFound: -32601,
  internal: -32603,
  notJson: -32700,
  cancelled: -32800,
} as const;

export function failure(code: number, message: string): RpcResponse {
  return { error: { code, message } };
}

/**
 * Many servers write `null` for an absent member, or add members of their own, and both are forgiven. Any other malformed
 * answer becomes an error, since a call is waiting for it. Gives undefined for a line that is no message.
 */
export function readServerMessage(line: string): JSONRPCMessage | undefined {
  const strict = fromWire(line);
  // Python writes NaN, which is not JSON. Such a line is read only for the id of the call that it fails.
  const value: Json | undefined = strict ?? (line.startsWith("{") ? parseLoosely(line) : undefined);
  if (!isJsonObject(value) || !("jsonrpc" in value)) return undefined;
  const { method, params, result, error } = value;
  // The gateway's own ids are numbers, which some servers hand back as text.
  const id = !method && typeof value.id === "string" ? Number(value.id) : value.id;
  const body = method ? { method, params } : error ? { error } : { result };
  const members = Object.entries({ jsonrpc: "2.0", id, ...body }).filter(([, member]) => (member ?? null) !== null);
  const message = strict ? JSONRPCMessageSchema.safeParse(Object.fromEntries(members)).data : undefined;
  if (message || method || typeof id !== "number") return message;
  const reason = `The server's answer is malformed: ${clip(line, SHOWN_CHARACTERS)}`;
  return { jsonrpc: "2.0", id, error: { code: RPC.internal, message: reason } };
}
