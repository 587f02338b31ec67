// What a run knows of the agents that the server starts for it. The engine never starts one.
import type { Fault } from "./advice.ts";
import type { Amounts, Shortfall } from "./amounts.ts";
import type { Instant } from "./time.ts";

/** How to start one agent. It is resolved when the run starts, and has a `client`, a `command` or both. */
export interface Profile {
  client?: string;
  command?: string[];
  model?: string;
  args?: string[];
  allowedTools?: string[];
  deniedTools?: string[];
  mcpServers?: string[];
  /** Variables with a model's key that the agent gets, besides its client's own. */
  apiKeys?: string[];
  /** By default a subscription pays, if the client is signed in to one, and otherwise a key. */
  pays?: "sign_in" | "api_key";
  /** The agent runs in its client's read-only mode in every step. */
  readOnly?: boolean;
  /** The project's commands, which the agent may run. */
  commands?: string[];
  timeoutSeconds: number;
  /** The folder of the project's file, where a script that `command` names is looked for. */
  folder?: string;
  /** Its client tells what a call has cost. */
  reportsCost?: boolean;
  /** Its client cannot be counted on to tell a call's tokens. */
  mayLackTokens?: true;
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

/** A conversation that a later call can continue. It keeps its totals, since clients report some costs cumulatively. */
export interface Conversation {
  session: string;
  tokens: number;
  usd: number;
}

/** What keeps an agent from working, through no fault of its own. */
export interface Obstacle {
  /**
   * Only a `rate_limit` passes by itself. A `bad_request` is one that the model cannot take, though it may take others.
   * With `no_answer`, the client has given words for a person, and no cause that a program can read.
   */
  cause: "rate_limit" | "sign_in" | "bad_request" | "no_answer" | "cannot_start" | "cannot_test" | "budget";
  reason: string;
  until?: Instant;
  shortfall?: Shortfall;
}

/** What a step keeps about the agent that is started for it. */
export interface AgentWork {
  /** The profile of the agent that the server starts for it: its own, or an unattended run's stand-in. */
  agent?: string;
  /** A retry or a rejection continues it. Any other start of the step begins a new one. */
  conversation?: Conversation;
  /** Why its last report was refused, at no cost. */
  correction?: Fault;
  /** How many corrections this attempt has had. */
  corrections?: number;
  /** How long its agent has worked on this attempt. Any obstacle but a spent budget resets it. */
  agentMs?: number;
  obstacle?: Obstacle;
  /** How many rate limits this attempt has met. */
  delays?: number;
}

export function conversationAfter(
  before: Conversation | undefined,
  { session, tokens = 0, usd = 0 }: AgentCall,
): Conversation | undefined {
  if (session === undefined) return before;
  return before?.session === session
    ? { session, tokens: before.tokens + tokens, usd: before.usd + usd }
    : { session, tokens, usd };
}

export function costOf({ usd, tokens, durationMs }: AgentCall): Amounts {
  return { usd, tokens, minutes: durationMs / 60_000 };
}
