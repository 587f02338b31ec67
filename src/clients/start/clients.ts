import type { Profile } from "../../engine/agents.ts";
import { claude } from "../claude/start.ts";
import { codex } from "../codex/start.ts";
import type { Client, Fault } from "./client.ts";
import { command } from "./command.ts";

export const CLIENTS = new Map<string, Client>([
  ["claude", claude],
  ["codex", codex],
]);

export const CLIENT_NAMES: string[] = [...CLIENTS.keys()];

/** Undefined for a client that this release does not know. */
export function clientOf(profile: Profile): Client | undefined {
  return profile.client === undefined ? command : CLIENTS.get(profile.client);
}

export function reportsCost(profile: Profile): boolean {
  return clientOf(profile)?.reportsCost ?? false;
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
