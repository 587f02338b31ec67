// How one agent differs from the next, where the Agent Client Protocol leaves it open.
import type { ToolCallUpdate } from "@agentclientprotocol/sdk/unstable";
import type { Trouble } from "../start/endings.ts";
import type { Use } from "./use.ts";

export interface Dialect {
  name: string;
  /** How to sign in. */
  remedy: string;
  /** Those of the profile follow. */
  args: string[];
  env?: NodeJS.ProcessEnv;
  /** The model to choose among the session's options, if no argument names it. */
  model?: string;
  /** What it says of a tool call outside the usual fields. */
  amend?(use: Use, call: ToolCallUpdate): Use;
  /** What its count of tokens at the end of a turn covers. The protocol says the whole conversation. */
  usageCovers?: "answer" | "turn" | "call" | "conversation";
  /** Its total of tokens lacks those of the model's thoughts. */
  leavesOutThoughts?: true;
  /** Matches the agent's own notices, which it sends as if the model had written them. */
  notice?: RegExp;
  /** The failure that such a notice tells of, if it is the last thing in a turn. */
  troubleIn?(notice: string): Trouble | undefined;
}
