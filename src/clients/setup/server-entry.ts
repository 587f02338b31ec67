// The server's entry in a client's settings, and the variables that reach the server.
import type { Json, JsonObject } from "../../base/json.ts";
import { SECRET_PREFIX } from "../../support/secrets.ts";
import { readSettings, type Settings } from "../../support/settings.ts";
import { parseSettings, readWith } from "./edit.ts";
import { relaunched, wordsOf } from "./launch.ts";
import { type Request, SERVER_NAME } from "./setup.ts";
import { inMap, mapAt } from "./values.ts";

/** The `holds` of the edit that registers the server. */
export const SERVER_ENTRY = "the server";

/** What a client that filters the environment still hands on. */
const BASIC_VARIABLES = ["HOME", "PATH", "Path", "TMPDIR", "USER", "USERPROFILE", "SYSTEMROOT", "SystemRoot"];
const PROXY_VARIABLES = ["HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"].flatMap((name) => [name, name.toLowerCase()]);
/** What a new entry sets. */
export const ENTRY_ENV = { WORKFLOWS_TOOLS: "steps", WORKFLOWS_REPLIES: "brief" };

/** The server's entry in a JSON file. */
export function entryIn(file: string): JsonObject | undefined {
  return mapAt(readWith(file, parseSettings), ["mcpServers", SERVER_NAME]);
}

/** Registers the server in a client's map of servers, or takes it out. What the user added to its entry stays. */
export function register(
  document: JsonObject,
  serversKey: string,
  { remove, tools, installation }: Request,
  adapt: (entry: JsonObject) => void,
  options?: string[],
): void {
  inMap(document, serversKey, (servers) => {
    if (remove) return void delete servers[SERVER_NAME];
    inMap(servers, SERVER_NAME, (entry) => {
      if (entry.url) throw new Error(`"${SERVER_NAME}" already names a server at a URL. Rename or remove that entry.`);
      const [command = "", ...args] = relaunched(wordsOf(entry), installation, options);
      Object.assign(entry, { command, args });
      inMap(entry, "env", (env) => {
        env.WORKFLOWS_TOOLS = tools?.join(",") ?? env.WORKFLOWS_TOOLS ?? ENTRY_ENV.WORKFLOWS_TOOLS;
        env.WORKFLOWS_REPLIES ??= ENTRY_ENV.WORKFLOWS_REPLIES;
      });
      adapt(entry);
    });
  });
}

/** The names of our settings, the proxies and the secrets. It watches the settings being read, so no list can fall behind. */
export function ourVariables({ env, cwd }: Settings): string[] {
  const read = new Set<string>();
  readSettings(new Proxy({}, { get: (_, name) => void read.add(String(name)) }), cwd);
  const secrets = Object.keys(env).filter((name) => name.startsWith(SECRET_PREFIX));
  const ours = [...read].filter((name) => /^(STEPGATE|WORKFLOWS|MEMORY|AUDIT|MCP)_/.test(name) && !(name in ENTRY_ENV));
  return [...ours, ...PROXY_VARIABLES, ...secrets].sort();
}

/** The environment as a client that filters it hands it on, when its entry asks for these names too. */
export function filtered(env: NodeJS.ProcessEnv, names: Json[] = []): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => [...BASIC_VARIABLES, ...names].includes(name)));
}
