import { spawnSync } from "node:child_process";
import { asText, type JsonObject } from "../../base/json.ts";
import { readSettings, type Settings } from "../../support/settings.ts";
import {
  asEntry,
  type Client,
  type Installation,
  installationOf,
  SERVER_ENTRY,
  thisInstallation,
} from "../init/client.ts";
import type { ClientName } from "../init/client-names.ts";
import { CLIENTS } from "../init/clients.ts";
import { changesFile } from "../init/edit.ts";
import { hookCommand } from "../init/hooks.ts";
import { type Note, ok, problem, warning } from "./finding.ts";
import { probeServer } from "./probe.ts";

/** Finds nothing if the client does not have the server. */
export async function* checkClient(name: ClientName, given: Settings): AsyncIterable<Note> {
  const client = CLIENTS[name];
  const entry = client.registration(given);
  if (!entry) return;
  if (entry.url) return yield warning("It reaches Stepgate at a URL, which is not checked from here.");
  const mend = `Run \`stepgate init --client ${name}\`.`;
  const args = [entry.args ?? []].flat().map(asText);
  const settings = { ...given, cwd: (args.includes("--cwd") && args[args.indexOf("--cwd") + 1]) || given.cwd };
  const env = environmentOf(client, entry, settings);

  const { tools, fault } = await probeServer(String(entry.command), args, { cwd: given.cwd, env });
  yield fault ? problem(`The server does not start: ${fault}\n${mend}`) : ok(`The server starts, with ${tools} tools.`);
  if (entry.enabled === false) yield problem("The server is switched off. Take enabled = false out of its entry.");

  const installation = installationOf(entry) ?? thisInstallation();
  if (!fault && installation.dist !== thisInstallation().dist)
    yield warning(`It uses another copy of Stepgate, in ${installation.dist}. To use this one: ${mend}`);
  // What init would change, were it run from the registered copy, is what is missing.
  const stale = client.edits({ remove: false, installation }, settings).filter(changesFile);
  for (const { file, holds } of stale) {
    if (holds !== SERVER_ENTRY) yield problem(`In ${file}, ${holds} are missing or out of date. ${mend}`);
    else if (!fault) yield warning(`In ${file}, the server's entry is not as init would write it. ${mend}`);
  }

  if (client.hooks && stale.length === 0 && !fault) yield tryHook(installation, settings, mend);
  for (const obstacle of client.hooks?.obstacles(settings) ?? []) yield warning(obstacle);

  const { runsDir, databaseUrl } = readSettings(env, settings.cwd);
  if (runsDir === settings.runsDir && databaseUrl === settings.databaseUrl) return;
  const agree =
    "Give WORKFLOWS_RUNS_DIR and WORKFLOWS_DATABASE_URL the same values in your shell's profile as the server has.";
  yield client.hooks
    ? problem(`The server keeps runs where the hooks and this command do not look. ${agree}`)
    : warning(`The server keeps runs where this command does not look. ${agree}`);
}

/** Nothing, if the client's settings cannot be read: `checkClient` reports that. */
export function toolsOf(name: ClientName, settings: Settings): string[] {
  try {
    const entry = CLIENTS[name].registration(settings);
    return entry && !entry.url ? readSettings(environmentOf(CLIENTS[name], entry, settings), settings.cwd).tools : [];
  } catch {
    return [];
  }
}

function environmentOf(client: Client, entry: JsonObject, settings: Settings): NodeJS.ProcessEnv {
  const own = Object.entries(asEntry(entry.env) ?? {}).map(([name, value]) => [name, asText(value)]);
  return { ...client.inherited(entry, settings), ...Object.fromEntries(own) };
}

function tryHook(installation: Installation, { cwd, env }: Settings, mend: string): Note {
  const input = JSON.stringify({ hook_event_name: "Stop", session_id: "doctor", cwd });
  const options = { cwd, env, input, shell: true, timeout: 10_000, encoding: "utf8" } as const;
  const { status, stderr } = spawnSync(hookCommand(installation), options);
  if (status === 0 && !stderr.includes("stepgate hook:"))
    return ok("The hooks and rules are in place, and the hook runs.");
  return problem(`The hook fails: ${stderr.trim()}\n${mend}`);
}
