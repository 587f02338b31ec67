import type { JSONRPCErrorResponse, Result } from "@modelcontextprotocol/sdk/types.js";

/** A response without its id, which differs on the two sides of the gateway. */
export type RpcResponse = { result: Result; error?: undefined } | { error: JSONRPCErrorResponse["error"] };

export const RPC = {
  unavailable: -32000,
  invalidRequest: -32600,
  methodNotFound: -32601,
  internal: -32603,
  notJson: -32700,
} as const;

export function failure(code: number, message: string): RpcResponse {
  return { error: { code, message } };
}
