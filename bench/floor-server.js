// The floor: the least that a durable MCP server can be. Unbundled, on the SDK, with one tool that appends and flushes.
import { fdatasyncSync, openSync, writeSync } from "node:fs";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const file = openSync("floor.log", "a");
const server = new Server({ name: "floor", version: "1" }, { capabilities: { tools: {} } });
server.setRequestHandler(ListToolsRequestSchema, () => ({
  tools: [{ name: "append", inputSchema: { type: "object" } }],
}));
server.setRequestHandler(CallToolRequestSchema, ({ params }) => {
  writeSync(file, `${params.arguments.output}\n`);
  fdatasyncSync(file);
  return { content: [{ type: "text", text: "ok" }] };
});
await server.connect(new StdioServerTransport());
