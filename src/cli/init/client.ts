// What the set-ups of all clients have in common.
import { isJsonObject, type Json, type JsonObject } from "../../base/json.ts";
import { SECRET_PREFIX } from "../../support/secrets.ts";
import { readSettings, type Settings, type ToolSetName } from "../../support/settings.ts";
import { type Edit, inMap, parseSettings, readWith, valueAt } from "./edit.ts";
import { type Copy, type Installation, relaunched, wordsOf } from "./installation.ts";

export const SERVER_NAME = "stepgate";
/** What the edit that registers the server `holds`. */
export const SERVER_ENTRY = "the server";

export const NO_HOOK_RUNS = "No hook runs, so an agent can walk away.";

const PROXY_VARIABLES = ["HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"].flatMap((name) => [name, name.toLowerCase()]);
const SET_IN_ENTRY = ["WORKFLOWS_TOOLS", "WORKFLOWS_REPLIES"];

export interface Client {
  title: string;
  /** The server's entry in the client's settings, if it has one. */
  registration(target: Target): JsonObject | undefined;
  /** What sets the client up, or undoes that. Whatever is right already comes out unchanged. */
  edits(request: Request): Edit[];
  /** What the client adds to the environment of a server, besides the entry's own `env`. */
  inherited(entry: JsonObject, settings: Settings): NodeJS.ProcessEnv;
  /** A client that has hooks also has settings in a project. */
  hooks?: {
    fileOf(target: Target): string;
    windowsForm: WindowsForm;
    /** What keeps the set-up from working that init cannot put right, each with who can, and how. */
    obstacles(request: Request): string[];
  };
  afterwards(target: Target): string;
}

/** On Windows a quoted program is only a string to PowerShell. Claude Code can do without a shell, and Codex cannot. */
export type WindowsForm = "no shell" | "PowerShell";

/** Whose settings are meant. */
export interface Target {
  settings: Settings;
  /** The top folder of a project. Without it, they are the account's. */
  project?: string;
}

export interface Request extends Target {
  remove: boolean;
  /** If not given, a registered server keeps its tools, and a new one gets the step tools. */
  tools?: ToolSetName[];
  /** The Stepgate to register. */
  installation: Installation;
  /** The copy that is registered now, whose hooks and rules are ours to replace. */
  previous?: Copy;
}

/** The server's entry in a JSON file. */
export function entryIn(file: string): JsonObject | undefined {
  return asEntry(valueAt(readWith(file, parseSettings), ["mcpServers", SERVER_NAME]));
}

export function asEntry(value: Json | undefined): JsonObject | undefined {
  return isJsonObject(value) ? value : undefined;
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
        env.WORKFLOWS_TOOLS = tools?.join(",") ?? env.WORKFLOWS_TOOLS ?? "steps";
        env.WORKFLOWS_REPLIES ??= "brief";
      });
      adapt(entry);
    });
  });
}

/** The names of our settings, found by watching them being read so that no list can fall behind, of proxies and of secrets. */
export function ourVariables({ env, cwd }: Settings): string[] {
  const read = new Set<string>();
  readSettings(new Proxy({}, { get: (_, name) => void read.add(String(name)) }), cwd);
  const secrets = Object.keys(env).filter((name) => name.startsWith(SECRET_PREFIX));
  const ours = [...read].filter(
    (name) => /^(STEPGATE|WORKFLOWS|MEMORY|AUDIT|MCP)_/.test(name) && !SET_IN_ENTRY.includes(name),
  );
  return [...ours, ...PROXY_VARIABLES, ...secrets].sort();
}

export function pick(env: NodeJS.ProcessEnv, names: Json[]): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => names.includes(name)));
}

/** What a client that filters the environment still hands on. */
export const BASIC_VARIABLES = ["HOME", "PATH", "Path", "TMPDIR", "USER", "USERPROFILE", "SYSTEMROOT", "SystemRoot"];
