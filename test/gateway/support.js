import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ask, startListener } from "../http/support.js";
import { scratchProject } from "../support/scratch.js";

export const fromHere = (path) => fileURLToPath(new URL(path, import.meta.url));

export const PROBE = readFileSync(fromHere("fixtures/probe.js"), "utf8");
export const PROBE_CHILD = { command: process.execPath, args: [fromHere("fixtures/probe-stdio.js")] };
export const HELLO = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "test", version: "1" } };

/** `stepgate serve` in a scratch project that has the probe twice: as `module` and as `child`. */
export async function serve(t, { files, servers, env, flags = [], withModule = true } = {}) {
  const config = `\uFEFF${JSON.stringify({ mcpServers: { child: PROBE_CHILD, ...servers } })}`;
  const module = withModule && { "mcps/module.mcp.js": PROBE };
  const project = scratchProject({ files: { ...module, ".mcp.json": config, ...files }, env });
  const gateway = await startListener(t, project, [
    "cli.js",
    "serve",
    "--port",
    "0",
    "--config",
    ".mcp.json",
    ...flags,
  ]);
  const urlOf = (name) => `${gateway.url}/mcp/${name}`;
  return {
    ...gateway,
    project,
    urlOf,
    health: async () => (await ask(`${gateway.url}/health`)).body,
    connect: (name, options) => connect(t, { url: urlOf(name), ...options }),
    /** One bare message. */
    post: (name, message, headers) => ask(urlOf(name), { json: { jsonrpc: "2.0", id: 1, ...message }, headers }),
  };
}

/** A gateway with any module loads the SDK for it, which takes three times as long as the rest of its start. */
export const serveWithoutModule = (t, options) => serve(t, { ...options, withModule: false });

/** The SDK's client, with `call` for a tool's structured result and `heard` for the notifications so far. */
async function connect(t, { url, headers, capabilities }) {
  const client = new Client({ name: "test", version: "1" }, { capabilities });
  const heard = [];
  client.fallbackNotificationHandler = async ({ method, params }) => heard.push({ method, ...params });
  t.after(() => client.close());
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }));
  const call = async (name, args = {}, options) =>
    (await client.callTool({ name, arguments: args }, undefined, options)).structuredContent;
  return Object.assign(client, { call, heard });
}

export function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
