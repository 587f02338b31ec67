// What the file of a client provides.
import type { Readable } from "node:stream";
import type { Profile } from "../../engine/agents.ts";
import type { Account } from "./payer.ts";
import type { AgentEnding, AgentRequest, AgentResult, AgentWatcher } from "./request.ts";

/** The key of a profile as it is written in YAML, and what is wrong with it. */
export type Fault = [key: string, message: string];

/** What a client has told of a call so far. */
export type Facts = Omit<AgentResult["call"], "client" | "durationMs">;

export interface Client {
  programOf(profile: Profile): string;
  faultsOf(profile: Profile): Fault[];
  /** Its profile names the program. Any other client is a profile by itself. */
  takesCommand?: true;
  reportsCost: boolean;
  mayLackTokens?: true;
  /** The variables with which it signs in. */
  credentials?: RegExp;
  /** For a client that can be paid for by a subscription or by a key. */
  account?: Account;
  /** The variables with which it marks the programs that it starts. */
  markers?: RegExp;
  /** The command with which a person opens a conversation. */
  howToOpen?(session: string): string;
  prepare(request: AgentRequest, host: Host): Call | Promise<Call>;
}

/** What a call can ask of whoever runs it. */
export interface Host {
  watcher: AgentWatcher;
  /** Writes a private file that lasts as long as the call, and gives its path. */
  hand(name: string, content: string): string;
  /** Runs the program with other arguments, and gives its standard output. Undefined if it cannot be started. */
  ask(args: string[]): Promise<string | undefined>;
  /** Ends the program without waiting for it. */
  end(ending: AgentEnding): void;
}

/** One start of the program. */
export interface Call {
  /** With those of the profile. */
  args: string[];
  env?: NodeJS.ProcessEnv;
  /** Its standard input. A stream stays open, to answer what is read. */
  input: string | Readable;
  /** Takes each piece of standard output. */
  read(chunk: string): void;
  readErrors?(chunk: string): void;
  facts(): Facts;
  /** Whether the model has said or done anything in this call. Words that the client makes of an error do not count. */
  hasAnswered(): boolean;
  /** `errors` is the end of standard error. If the model's service failed it, at any point, the ending is `unanswered`. */
  ending(exitCode: number, errors: string): AgentEnding | Promise<AgentEnding>;
}
