import type { Reporter } from "../engine/run.ts";
import type { Schema } from "../support/schema.ts";

export interface ToolDefinition {
  description: string;
  inputSchema: Schema;
  annotations: Annotations;
}

/** A tool as data. Only the adapter knows how the SDK wants it. */
export interface Tool extends ToolDefinition {
  name: string;
  /** All that the tool takes, where `inputSchema` is only an outline. */
  wholeSchema?: Schema;
  /** The arguments have been through `asMeant`, but are unchecked: each set of tools words its own refusals. */
  call(args: Record<string, unknown>, context: CallContext): Promise<ToolResult>;
}

/** `codex exec` runs a tool unasked if it is read-only, or neither destructive nor open to the world. */
export type Annotations = { readOnlyHint: true } | { destructiveHint: boolean; openWorldHint: boolean };

export const READ_ONLY: Annotations = { readOnlyHint: true };
export const UNASKED: Annotations = { destructiveHint: false, openWorldHint: false };

export function argumentsOf(required: string[], properties: Record<string, Schema>): Schema {
  return { type: "object", properties, ...(required.length > 0 && { required }), additionalProperties: false };
}

/** A server behind the gateway sees only the gateway, which names the real client under this key of `_meta`. */
export const CLIENT_KEY = "stepgate/client";
/** The same for the client's connection. */
export const CONNECTION_KEY = "stepgate/connection";

export interface CallContext {
  /** Aborted when the client cancels the call or goes away. */
  signal: AbortSignal;
  /** Tells a client that asked for progress what is happening. */
  progress(message: string): void;
  client?: Reporter;
  /** Tells apart the clients that share a server. */
  connection: string;
}

export interface ToolResult {
  text: string;
  /** Claude Code and Codex show the model this instead of the text, so it must be complete by itself. */
  structured?: object;
  isError?: boolean;
}
