// What the set-ups of all clients have in common.
import { dirname, join } from "node:path";
import { isJsonObject, type Json, type JsonObject } from "../../base/json.ts";
import { packagePath } from "../../support/package.ts";
import { SECRET_PREFIX } from "../../support/secrets.ts";
import { readSettings, type Settings, type ToolSetName } from "../../support/settings.ts";
import { type Edit, inMap } from "./edit.ts";

export const SERVER_NAME = "stepgate";
/** What the edit that registers the server `holds`. */
export const SERVER_ENTRY = "the server";

const SET_IN_ENTRY = ["WORKFLOWS_TOOLS", "WORKFLOWS_REPLIES"];

export interface Client {
  title: string;
  /** The server's entry in the client's settings, if it has one. */
  registration(settings: Settings): JsonObject | undefined;
  /** What sets the client up, or undoes that. Whatever is right already comes out unchanged. */
  edits(request: Request, settings: Settings): Edit[];
  /** What the client adds to the environment of a server, besides the entry's own `env`. */
  inherited(entry: JsonObject, settings: Settings): NodeJS.ProcessEnv;
  /** For a client that has hooks: what keeps them from running that only the user can put right, each with how. */
  hooks?: { obstacles(settings: Settings): string[] };
  afterwards: string;
}

export interface Request {
  remove: boolean;
  /** If not given, a registered server keeps its tools, and a new one gets the step tools. */
  tools?: ToolSetName[];
  /** The copy of Stepgate to register. */
  installation: Installation;
  /** The copy that is registered now, whose hooks and rules are ours to replace. */
  previous?: Installation;
}

export interface Installation {
  node: string;
  dist: string;
}

export function thisInstallation(): Installation {
  return { node: process.execPath, dist: packagePath("dist") };
}

export function installationOf(entry: JsonObject | undefined): Installation | undefined {
  const [script] = Array.isArray(entry?.args) ? entry.args : [];
  const isOurForm = typeof script === "string" && /[\\/]dist[\\/](server|cli)\.js$/.test(script);
  return isOurForm && typeof entry?.command === "string" ? { node: entry.command, dist: dirname(script) } : undefined;
}

/** Every shell that the clients use takes forward slashes, on Windows too. */
export function cliOf({ dist }: Installation): string {
  return forShell(join(dist, "cli.js"));
}

export function forShell(path: string): string {
  return process.platform === "win32" ? path.replaceAll("\\", "/") : path;
}

export function asEntry(value: Json | undefined): JsonObject | undefined {
  return isJsonObject(value) ? value : undefined;
}

/** Registers the server in a client's map of servers, or takes it out. Keys that the user added to its entry stay. */
export function register(
  document: JsonObject,
  serversKey: string,
  { remove, tools, installation }: Request,
  adapt: (entry: JsonObject) => void,
): void {
  inMap(document, serversKey, (servers) => {
    if (remove) return void delete servers[SERVER_NAME];
    inMap(servers, SERVER_NAME, (entry) => {
      if (entry.url) throw new Error(`"${SERVER_NAME}" already names a server at a URL. Rename or remove that entry.`);
      Object.assign(entry, { command: installation.node, args: [join(installation.dist, "server.js")] });
      inMap(entry, "env", (env) => {
        env.WORKFLOWS_TOOLS = tools?.join(",") ?? env.WORKFLOWS_TOOLS ?? "steps";
        env.WORKFLOWS_REPLIES ??= "brief";
      });
      adapt(entry);
    });
  });
}

/** The names of our settings, found by watching them being read so that no list can fall behind, and of the secrets. */
export function ourVariables({ env, cwd }: Settings): string[] {
  const read = new Set<string>();
  readSettings(new Proxy({}, { get: (_, name) => void read.add(String(name)) }), cwd);
  const secrets = Object.keys(env).filter((name) => name.startsWith(SECRET_PREFIX));
  const ours = [...read].filter((name) => /^(WORKFLOWS|MEMORY|AUDIT|MCP)_/.test(name) && !SET_IN_ENTRY.includes(name));
  return [...ours, ...secrets].sort();
}

export function pick(env: NodeJS.ProcessEnv, names: Json[]): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => names.includes(name)));
}

/** What a client that filters the environment still hands on. */
export const BASIC_VARIABLES = ["HOME", "PATH", "Path", "TMPDIR", "USER", "USERPROFILE", "SYSTEMROOT", "SystemRoot"];
