// What the entry points start. All are in one bundle, so each imports its code on demand and runs no other's.
import { createLog } from "../support/log.ts";
import { readSettings } from "../support/settings.ts";
import { main } from "./main.ts";

export const startServer = () => main(async (settings) => (await import("./mcp.ts")).serveStdio(settings));

export const startViewer = () => main(async (settings) => (await import("./viewer.ts")).serveViewer(settings));

export const startDeputy = () => main(async (settings) => (await import("./deputy.ts")).serveOrder(settings));

export const startProgram = () => main(async (settings) => (await import("./program.ts")).runProgram(settings));

/** A gateway inside another program, on a free loopback port. */
export async function startEmbeddedGateway() {
  const settings = readSettings();
  settings.http.host = "127.0.0.1";
  const { startGateway } = await import("../http/gateway/gateway.ts");
  const gateway = await startGateway(settings, createLog(settings), { port: 0, embedded: true });
  return { gateway, token: settings.http.token };
}
