import type { JSONRPCMessage, RequestId } from "@modelcontextprotocol/sdk/types.js";

/** Something that can be started as an MCP server: a toolbox of ours, a module, or a command. */
export interface Source {
  /** It serves Stepgate's own tools, which record the client of each report. */
  isOurs?: boolean;
  /** It is another process, which is stopped when idle and cannot say which call a message belongs to. */
  isChild: boolean;
  start(listener: Listener): Promise<Channel>;
}

export interface Channel {
  send(message: JSONRPCMessage): void;
  close(): Promise<void>;
}

export interface Listener {
  onMessage(message: JSONRPCMessage, relatedTo?: RequestId): void;
  /** The reason ends the sentence "The server ...". */
  onEnd(reason: string): void;
}
