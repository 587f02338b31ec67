import type { Profile } from "../../engine/agents.ts";
import { acp } from "../acp/start.ts";
import { claude } from "../claude/start.ts";
import { codex } from "../codex/start.ts";
import { copilot } from "../copilot/start.ts";
import { gemini } from "../gemini/start.ts";
import { opencode } from "../opencode/start.ts";
import type { Client, Fault } from "./client.ts";
import { command } from "./command.ts";

export const CLIENTS = new Map<string, Client>([
  ["claude", claude],
  ["codex", codex],
  ["gemini", gemini],
  ["opencode", opencode],
  ["copilot", copilot],
  ["acp", acp],
]);

export const CLIENT_NAMES: string[] = [...CLIENTS.keys()];
/** The clients that are profiles too. */
export const READY_PROFILES: string[] = CLIENT_NAMES.filter((name) => !CLIENTS.get(name)?.takesCommand);

/** Undefined for a client that this release does not know. */
export function clientOf(profile: Profile): Client | undefined {
  return profile.client === undefined ? command : CLIENTS.get(profile.client);
}

/** Checks never get such a variable. An agent gets it only if it is its client's, or its profile names it. */
export function isModelKey(name: string): boolean {
  return [...CLIENTS.values()].some(({ credentials }) => credentials?.test(name));
}

/** What its client tells of a call. */
export function meteringOf(profile: Profile): Pick<Profile, "reportsCost" | "mayLackTokens"> {
  const { reportsCost = false, mayLackTokens } = clientOf(profile) ?? {};
  return { reportsCost, ...(mayLackTokens && { mayLackTokens }) };
}

/** What a profile asks for that its client cannot do. */
export function faultsOf(profile: Profile): Fault[] {
  return clientOf(profile)?.faultsOf(profile) ?? [];
}

export function programOf(profile: Profile): string {
  return clientOf(profile)?.programOf(profile) ?? String(profile.client);
}

export function howToOpen(client: string, session: string): string | undefined {
  return CLIENTS.get(client)?.howToOpen?.(session);
}
