// Any agent that speaks the Agent Client Protocol, and what those that Stepgate knows have in common.
import { quote } from "../../base/text.ts";
import type { Profile } from "../../engine/agents.ts";
import type { Client, Fault } from "../start/client.ts";
import type { AgentRequest } from "../start/request.ts";
import type { Dialect } from "./dialect.ts";
import { patternOf } from "./permission.ts";

/** For an agent that can use any provider's models. */
export const PROVIDERS_KEYS = /^(ANTHROPIC|OPENAI|AZURE_OPENAI|GEMINI|GOOGLE)_(\w+_)?API_KEY$/;

const CANNOT_DENY = `This client cannot enforce "denied_tools", since it does not ask before every tool. Deny them in its own settings.`;

export function faultsOfTools({ allowedTools = [], deniedTools = [] }: Profile): Fault[] {
  const faults = allowedTools
    .filter((rule) => !patternOf(rule))
    .map((rule): Fault => {
      const message = `This client can be allowed only commands, as in "Bash(npm run *)", and not ${quote(rule)}.`;
      return ["allowed_tools", message];
    });
  return deniedTools.length > 0 ? [...faults, ["denied_tools", CANNOT_DENY]] : faults;
}

export function speaking(dialectFor: (request: AgentRequest) => Dialect | Promise<Dialect>): Client["prepare"] {
  return async (request, host) => (await import("./call.ts")).callOf(await dialectFor(request), request, host);
}

export const acp: Client = {
  programOf: ({ command }) => command?.[0] ?? "",
  takesCommand: true,
  reportsCost: false,
  mayLackTokens: true,
  credentials: PROVIDERS_KEYS,
  faultsOf: faultsOfTools,
  prepare: speaking(({ profile: { command: [program = "", ...args] = [], model } }) => ({
    name: quote(program),
    remedy: "Start it yourself, and sign in.",
    args,
    model,
  })),
};
