import { statSync } from "node:fs";
import { readConfig } from "../http/gateway/config.ts";
import { type Gateway, startGateway } from "../http/gateway/gateway.ts";
import { CommandFailed, hasCode, messageOf } from "../support/errors.ts";
import { createLog, type Log } from "../support/log.ts";
import { resolvePath, SettingError, type Settings } from "../support/settings.ts";
import { exitCleanly, SERVICE_DEADLINE_MS } from "./lifetime.ts";

export interface ServeFlags {
  port: number;
  mcps?: string;
  config?: string;
  root?: string[];
  maxSessions?: number;
  idleTimeout?: number;
  frozenTimeout?: number;
}

export async function serveGateway(settings: Settings, flags: ServeFlags): Promise<void> {
  const log = createLog(settings);
  const folder = (flag: string, given: string): string => {
    const path = resolvePath(given, settings);
    if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return path;
    throw new SettingError(`${flag} must be a folder, and ${path} is not one.`);
  };
  const gateway = await startGateway(settings, log, {
    port: flags.port,
    mcps: flags.mcps && folder("--mcps", flags.mcps),
    roots: flags.root?.map((root) => folder("--root", root)),
    configured: flags.config ? await readConfig(resolvePath(flags.config, settings), settings, log) : undefined,
    maxSessions: flags.maxSessions,
    idleSeconds: flags.idleTimeout,
    frozenSeconds: flags.frozenTimeout,
  }).catch((error) => {
    const taken = `Port ${flags.port} is already in use. Stop what holds it, or choose another with --port.`;
    throw new CommandFailed(hasCode(error, "EADDRINUSE") ? taken : `The gateway cannot start: ${messageOf(error)}`);
  });

  exitCleanly(log, () => gateway.close(), SERVICE_DEADLINE_MS);
  // Modules share this process, and a stray throw from one must not end the others.
  process.on("uncaughtException", (error) => log.error(error?.stack ?? messageOf(error)));
  process.stderr.on("error", () => {});
  console.log(`Gateway: ${gateway.url}`);
  await warnIfExposed(settings, gateway, log).catch((error) => log.warn(messageOf(error)));
}

/** Opens the runtime, since the admin token may be kept in the store. */
async function warnIfExposed({ http: { token, allowedHosts } }: Settings, gateway: Gateway, log: Log): Promise<void> {
  if (!token && allowedHosts.length > 0)
    log.warn("WORKFLOWS_TOKEN is not set, so whoever reaches the proxy can run commands on this machine.");
  const lock = await (await gateway.runtime()).adminToken.lock();
  if (token && (!lock || (await lock.opensTo(token))))
    log.warn("An agent can approve its own steps until WORKFLOWS_ADMIN_TOKEN is set and differs from WORKFLOWS_TOKEN.");
  if (!token && lock)
    log.warn(
      "The admin token guards only the dashboard. Until WORKFLOWS_TOKEN is set, the tools under /mcp are open: whoever reaches the port can read runs and run commands.",
    );
}
