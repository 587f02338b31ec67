// The package's exports. Their types must stand alone, since no other declarations are shipped.
import { startEmbeddedGateway } from "./cli/starts.ts";

/** An entry for an MCP client's `mcpServers`. */
export interface McpServerConfig {
  type: "http";
  url: string;
  /** Present when `WORKFLOWS_TOKEN` is set. */
  headers?: Record<string, string>;
}

let running: ReturnType<typeof startEmbeddedGateway> | undefined;

/**
 * Where a client finds `workflow`, `memory`, or a module in `./mcps`. The first call starts a gateway in this process,
 * on a free loopback port; it does not keep the process alive. Rejects for an unknown name, listing the known ones.
 */
export async function getMcpServerConfig(name: string): Promise<McpServerConfig> {
  running ??= startEmbeddedGateway();
  const starting = running;
  const { gateway, token } = await starting.catch((error) => {
    if (running === starting) running = undefined;
    throw error;
  });
  return { type: "http", url: gateway.urlOf(name), ...(token && { headers: { Authorization: `Bearer ${token}` } }) };
}

/** The configs of several servers by name, ready to be passed as `mcpServers`. */
export async function getMcpServerConfigs<Name extends string>(
  ...names: Name[]
): Promise<Record<Name, McpServerConfig>> {
  return Object.fromEntries(await Promise.all(names.map(async (name) => [name, await getMcpServerConfig(name)])));
}

/** Finishes or cancels the calls in flight and frees the port. A later request for a config starts a new gateway. */
export async function stopGateway(): Promise<void> {
  const stopping = running?.catch(() => undefined);
  running = undefined;
  await (await stopping)?.gateway.close();
}
