// What a run knows of the agents that the server starts for it. The engine never starts one.
import type { Instant } from "./run.ts";

/** How to start one agent. It is resolved when the run starts, and has either a `client` or a `command`. */
export interface Profile {
  client?: string;
  command?: string[];
  model?: string;
  args?: string[];
  allowedTools?: string[];
  deniedTools?: string[];
  mcpServers?: string[];
  /** It gets its client's read-only mode in every step. */
  readOnly?: boolean;
  /** The project's commands, which it may run. */
  commands?: string[];
  timeoutSeconds: number;
}

/** One start of an agent, up to its exit. */
export interface AgentCall {
  /** The name of its profile. */
  agent: string;
  /** Absent for a `command`. */
  client?: string;
  model?: string;
  /** The client's id for the conversation. */
  session?: string;
  /** What this call alone spent, as far as its client tells. */
  tokens?: number;
  usd?: number;
  durationMs: number;
  /** What the client did not let it do. */
  denied?: string[];
}

/** A conversation that a later call can continue. Clients count some things from its beginning, so it has its totals. */
export interface Conversation {
  session: string;
  tokens: number;
  usd: number;
}

/** What keeps an agent from working, through no fault of its own. */
export interface Obstacle {
  /** Only a `rate_limit` passes by itself. */
  cause: "rate_limit" | "sign_in" | "cannot_start" | "budget";
  reason: string;
  until?: Instant;
}
