// `stepgate serve --mcps examples/mcps` serves this at /mcp/notes. Every client sees the same notes.
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { z } from "zod";

const notes: string[] = [];

export const server = new McpServer({ name: "notes", version: "1.0.0" });

server.registerTool(
  "add_note",
  {
    description: "Leave a note for the other agents.",
    inputSchema: { text: z.string().min(1) },
    annotations: { destructiveHint: false, openWorldHint: false },
  },
  ({ text }) => ({ content: [{ type: "text", text: `Saved as note ${notes.push(text)}.` }] }),
);

server.registerTool("list_notes", { description: "Read every note.", annotations: { readOnlyHint: true } }, () => ({
  content: notes.map((text) => ({ type: "text", text })),
}));
