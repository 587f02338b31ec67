// Any agent that speaks the Agent Client Protocol, and what those that Stepgate knows have in common.
import { quote } from "../../base/text.ts";
import type { Profile } from "../../engine/agents.ts";
import type { Client, Fault, Host } from "../start/client.ts";
import type { AgentRequest } from "../start/request.ts";
import type { Dialect } from "./dialect.ts";
import { patternOf } from "./permission.ts";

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

export function speaking(
  dialectFor: (request: AgentRequest, host: Host) => Dialect | Promise<Dialect>,
): Client["prepare"] {
  return async (request, host) => (await import("./call.ts")).callOf(await dialectFor(request, host), request, host);
}

export const acp: Client = {
  programOf: ({ command }) => command?.[0] ?? "",
  takesCommand: true,
  reportsCost: false,
  mayLackTokens: true,
  faultsOf: faultsOfTools,
  prepare: speaking(({ profile: { command: [program = "", ...args] = [], model } }) => ({
    name: quote(program),
    remedy: 'Start it yourself and sign in, or start a run whose profile has its key under "api_keys".',
    args,
    model,
  })),
};
