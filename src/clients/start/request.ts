// What the runtime asks of a started agent, and what comes of it.
import type { Json, JsonObject } from "../../base/json.ts";
import type { AgentCall, Conversation, Obstacle, Profile } from "../../engine/agents.ts";

export interface AgentRequest {
  profile: Profile;
  prompt: string;
  /** The conversation to continue. */
  conversation?: Conversation;
  /** A JSON Schema of the last message. */
  shape?: JsonObject;
  /** The same for a client that takes only OpenAI's strict schemas. Without it, such a client has only the prompt. */
  strictShape?: JsonObject;
  isReadOnly: boolean;
  /** Shell commands that it may run, besides those that read Git's history. */
  commands: string[];
  /** The gateway's servers that it is given. */
  servers: { name: string; url: string; token?: string }[];
  /** For a client that can stop by itself. */
  mostUsd?: number;
  cwd: string;
  /** A check's environment, with `RUN_ID`, `STEP_ID` and `STEPGATE_AGENT`. */
  env: NodeJS.ProcessEnv;
  /** A private folder, for files that the client must be handed. Other agents use it at the same time. */
  scratch(): string;
}

export type AgentEnding =
  /** Its last message: JSON where the client has read it as that, and otherwise text, which may be empty. */
  | { kind: "replied"; reply: Json }
  /** `output` is what a `command` had printed. If it exited with the code for declining, `declined` is why. */
  | { kind: "failed"; reason: string; output?: string; declined?: string }
  | { kind: "blocked"; obstacle: Obstacle }
  /** The client stopped at `mostUsd`. */
  | { kind: "outOfMoney" }
  /** The client no longer has the conversation that it was to continue. */
  | { kind: "conversationLost" }
  | { kind: "timedOut" }
  /** By the signal. */
  | { kind: "stopped" };

export interface AgentResult {
  ending: AgentEnding;
  hasAnswered: boolean;
  /** However it ended, with as much as was known by then. */
  call: Omit<AgentCall, "agent">;
}

/** Hears what an agent does while it works. */
export interface AgentWatcher {
  /** Lines for a person to read: what it says, and each tool that it uses. */
  show(text: string): void;
  /** Called once, as soon as the client has named the conversation. */
  onSession(session: string): void;
  /** The tokens of this call so far. */
  onTokens(tokens: number): void;
}
