import { homedir, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { listNames, quote } from "../base/text.ts";
import { LOG_LEVELS, type LogLevel } from "./log.ts";
import { Secrets } from "./secrets.ts";

export const TOOL_SETS = ["steps", "automation", "memory"] as const;
export type ToolSetName = (typeof TOOL_SETS)[number];

/** Everything that the environment decides, read once and passed down. docs/settings.md describes each variable. */
export interface Settings {
  cwd: string;
  home: string;
  /** What commands inherit, before secrets are taken out. */
  env: NodeJS.ProcessEnv;
  secrets: Secrets;
  runsDir: string;
  /** Clean checkouts go in a private folder under this one. */
  workDir: string;
  /** Holds the clones of unattended runs. It outlasts a restart, and is not hidden, since some tests fail in such a folder. */
  clonesDir: string;
  databaseUrl: string | undefined;
  templatePaths: string[];
  tools: ToolSetName[];
  replies: "full" | "brief";
  logLevel: LogLevel;
  logFormat: "text" | "json";
  http: HttpSettings;
  automation: AutomationSettings;
  memory: MemorySettings;
  notify: { url?: string; command?: string };
  /** Where started agents find the gateway. Without a final slash. */
  gatewayUrl: string;
  /** In an agent that Stepgate started: its run and step. */
  startedFor: string | undefined;
  /** This process was started by a check. */
  isInCheck: boolean;
}

export interface HttpSettings {
  dashboard: boolean;
  host: string;
  port: number;
  allowedHosts: string[];
  token: string | undefined;
  adminToken: string | undefined;
}

export interface AutomationSettings {
  maxDepth: number;
  jobQueue: boolean;
  ioQueue: boolean;
  jobSlots: number;
  maxJobs: number;
  jobTimeoutSeconds: number;
  historyMax: number;
  historyTtlSeconds: number;
  inheritSecrets: boolean;
  llmConfigFile: string;
}

export interface MemorySettings {
  sqliteFile: string;
  /** Selects PostgreSQL. */
  host: string | undefined;
  port: number;
  database: string;
  user: string | undefined;
  password: string | undefined;
  autoCreate: boolean;
  adminDatabase: string;
  resetOnEpochMismatch: boolean;
  scopesFile: string;
  projectTools: boolean;
  auditFailClosed: boolean;
  /** Who the audit trail names, if the environment says. */
  actor: string | undefined;
}

export class SettingError extends Error {}

const ACTOR_VARIABLES = ["WORKFLOWS_USER_ID", "WORKFLOWS_USER", "MCP_USER_ID", "USER", "USERNAME", "LOGNAME"];
export const HOST_AND_PORT = /^([\w.-]+|\[[\da-f:.]+\])(?::\d+)?$/i;
/** Some programs refuse to serve or to test the files under one. */
export const HIDDEN_FOLDER = /[\\/]\./;
const YES = ["1", "true", "yes", "on"];
const NO = ["0", "false", "no", "off"];

/** Clients pass paths from JSON or TOML, where no shell expands a leading `~`. */
export function resolvePath(path: string, { cwd, home }: Pick<Settings, "cwd" | "home">): string {
  return resolve(
    cwd,
    path.replace(/^~(?=$|[\\/])/, () => home),
  );
}

export function isLoopback(host: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|::1)$/i.test(host);
}

/** Whoever reaches the port can run commands and approve steps, so beyond this machine each takes its own token. */
function checkHttp(http: HttpSettings): HttpSettings {
  const { host, token, adminToken } = http;
  for (const [name, value] of Object.entries({ WORKFLOWS_TOKEN: token, WORKFLOWS_ADMIN_TOKEN: adminToken })) {
    if (/[^ -~]/.test(value ?? "")) throw new SettingError(`${name} must be printable ASCII, to fit in a header.`);
  }
  if (isLoopback(host) || (token && adminToken && token !== adminToken)) return http;
  throw new SettingError(
    `WORKFLOWS_HOST is ${quote(host)}, which is not loopback, so WORKFLOWS_TOKEN and WORKFLOWS_ADMIN_TOKEN must both be set, and must differ.`,
  );
}

export function readSettings(env: NodeJS.ProcessEnv = process.env, cwd: string = process.cwd()): Settings {
  const home = (process.platform === "win32" ? env.USERPROFILE : env.HOME) || homedir();
  const text = (name: string): string | undefined => env[name]?.trim() || undefined;
  const malformed = (name: string, expected: string): never => {
    throw new SettingError(`${name} must be ${expected}, not ${quote(text(name) ?? "")}.`);
  };
  const list = (name: string): string[] => (text(name) ?? "").split(",").flatMap((item) => item.trim() || []);
  const path = (name: string, ...underHome: string[]): string =>
    resolvePath(text(name) ?? join(home, ...underHome), { cwd, home });
  const integer = (name: string, fallback: number, min: number, max = Number.MAX_SAFE_INTEGER): number => {
    const value = Number(text(name) ?? fallback);
    if (Number.isInteger(value) && value >= min && value <= max) return value;
    const range = max === Number.MAX_SAFE_INTEGER ? `of at least ${min}` : `from ${min} to ${max}`;
    return malformed(name, Number.isFinite(min) ? `a whole number ${range}` : "a whole number");
  };
  const oneOf = <Choice extends string>(name: string, choices: readonly Choice[], value: string): Choice =>
    choices.find((choice) => choice.toLowerCase() === value.toLowerCase()) ?? malformed(name, listNames(choices, "or"));
  const flag = (name: string, fallback: boolean): boolean => {
    const value = text(name)?.toLowerCase();
    if (value === undefined) return fallback;
    return YES.includes(value) || (NO.includes(value) ? false : malformed(name, "on or off (or true or false)"));
  };

  const webAddress = (name: string): string | undefined => {
    const value = text(name);
    if (value === undefined || (/^https?:\/\//i.test(value) && URL.canParse(value))) return value;
    // The value is not echoed, since a webhook's address is its password.
    throw new SettingError(`${name} must be a URL that starts with http:// or https://.`);
  };

  const databaseUrl = text("WORKFLOWS_DATABASE_URL");
  if (databaseUrl && !/^postgres(ql)?:\/\//.test(databaseUrl)) {
    // The value is not echoed, since it may hold a password.
    throw new SettingError("WORKFLOWS_DATABASE_URL must be a URL that starts with postgres:// or postgresql://.");
  }
  const tools = list("WORKFLOWS_TOOLS").map((name) => oneOf("WORKFLOWS_TOOLS", TOOL_SETS, name));
  const logLevel = (text("WORKFLOWS_LOG_LEVEL") ?? "INFO").replace(/^warn$/i, "WARNING");
  const given = text("TMPDIR") ?? tmpdir();
  const temporary = HIDDEN_FOLDER.test(given) && process.platform !== "win32" ? "/tmp" : given;

  return {
    cwd,
    home,
    env: { ...env },
    secrets: new Secrets(env),
    runsDir: path("WORKFLOWS_RUNS_DIR", ".workflow-runs"),
    workDir: resolvePath(text("WORKFLOWS_WORK_DIR") ?? temporary, { cwd, home }),
    clonesDir: join(resolvePath(text("WORKFLOWS_WORK_DIR") ?? home, { cwd, home }), "stepgate-clones"),
    databaseUrl,
    templatePaths: list("WORKFLOWS_TEMPLATE_PATHS").map((folder) => resolvePath(folder, { cwd, home })),
    tools: tools.length > 0 ? tools : [...TOOL_SETS],
    replies: oneOf("WORKFLOWS_REPLIES", ["full", "brief"], text("WORKFLOWS_REPLIES") ?? "full"),
    logLevel: oneOf("WORKFLOWS_LOG_LEVEL", LOG_LEVELS, logLevel),
    logFormat: oneOf("WORKFLOWS_LOG_FORMAT", ["text", "json"], text("WORKFLOWS_LOG_FORMAT") ?? "text"),
    http: checkHttp({
      dashboard: flag("WORKFLOWS_DASHBOARD", true),
      host: text("WORKFLOWS_HOST")?.replace(/^\[(.*)\]$/, "$1") ?? "127.0.0.1",
      port: integer("WORKFLOWS_PORT", 7777, 0, 65_535),
      allowedHosts: list("WORKFLOWS_ALLOWED_HOSTS").map((host) =>
        HOST_AND_PORT.test(host) ? host.toLowerCase() : malformed("WORKFLOWS_ALLOWED_HOSTS", "a list of host names"),
      ),
      token: text("WORKFLOWS_TOKEN"),
      adminToken: text("WORKFLOWS_ADMIN_TOKEN"),
    }),
    automation: {
      maxDepth: Math.min(10_000, Math.max(1, integer("WORKFLOWS_MAX_RECURSION_DEPTH", 50, -Infinity))),
      jobQueue: flag("WORKFLOWS_JOB_QUEUE_ENABLED", true),
      ioQueue: flag("WORKFLOWS_IO_QUEUE_ENABLED", true),
      jobSlots: integer("WORKFLOWS_JOB_QUEUE_WORKERS", 3, 1),
      maxJobs: integer("WORKFLOWS_MAX_CONCURRENT_JOBS", 500, 1),
      jobTimeoutSeconds: integer("WORKFLOWS_JOB_TIMEOUT", 3600, 1, 86_400),
      historyMax: integer("WORKFLOWS_JOB_HISTORY_MAX", 1000, 0),
      historyTtlSeconds: integer("WORKFLOWS_JOB_HISTORY_TTL", 86_400, 0),
      inheritSecrets: flag("WORKFLOWS_INHERIT_SECRETS", false),
      llmConfigFile: path("WORKFLOWS_LLM_CONFIG", ".workflows", "llm-config.yml"),
    },
    notify: { url: webAddress("WORKFLOWS_NOTIFY_URL"), command: text("WORKFLOWS_NOTIFY_COMMAND") },
    gatewayUrl: webAddress("WORKFLOWS_GATEWAY_URL")?.replace(/\/+$/, "") ?? "http://127.0.0.1:7878",
    isInCheck: text("STEPGATE_CHECK") !== undefined,
    startedFor: text("STEPGATE_AGENT"),
    memory: {
      sqliteFile: path("MEMORY_DB_PATH", ".workflows", "memory.db"),
      host: text("MEMORY_DB_HOST"),
      port: integer("MEMORY_DB_PORT", 5432, 1, 65_535),
      database: text("MEMORY_DB_NAME") ?? "memory_db",
      user: text("MEMORY_DB_USER"),
      password: env.MEMORY_DB_PASSWORD || undefined,
      autoCreate: flag("MEMORY_DB_AUTO_CREATE", true),
      adminDatabase: text("MEMORY_DB_ADMIN_DATABASE") ?? "postgres",
      resetOnEpochMismatch: text("MEMORY_SCHEMA_RESET_MODE")?.toLowerCase() === "reset",
      scopesFile: path("MEMORY_SCOPES_FILE", ".workflows", "memory-scopes.yml"),
      projectTools:
        flag("WORKFLOWS_OSS_MODE", true) &&
        flag("WORKFLOWS_ENABLE_PROJECT_TOOLS", flag("WORKFLOWS_ENABLE_TEMP_PROJECT_TOOLS", true)),
      auditFailClosed: flag("AUDIT_FAIL_CLOSED", false),
      actor: ACTOR_VARIABLES.map(text).find(Boolean),
    },
  };
}
