// The one place where a toolbox meets the MCP SDK.
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import {
  CallToolRequestSchema,
  type CallToolResult,
  ErrorCode,
  GetPromptRequestSchema,
  ListPromptsRequestSchema,
  ListToolsRequestSchema,
  McpError,
  type ProgressToken,
  type ServerNotification,
} from "@modelcontextprotocol/sdk/types.js";
import { isJsonObject } from "../base/json.ts";
import { clip, didYouMean, quote } from "../base/text.ts";
import { wellFormed, wellFormedJson } from "../base/well-formed.ts";
import type { Reporter } from "../engine/run.ts";
import { publicSchema } from "../support/coerce.ts";
import { VERSION } from "../support/package.ts";
import { asMeant } from "./arguments.ts";
import { CLIENT_KEY, CONNECTION_KEY, type Tool, type ToolResult } from "./tool.ts";
import type { Toolbox } from "./toolbox.ts";

/** Claude Code gives up on an HTTP call that is silent for a minute. */
const HEARTBEAT_MS = 5000;
const PROGRESS_GAP_MS = 100;

interface Call {
  signal: AbortSignal;
  _meta?: { progressToken?: ProgressToken; [CLIENT_KEY]?: unknown; [CONNECTION_KEY]?: unknown };
  sendNotification(notification: ServerNotification): Promise<void>;
}

export function createMcpServer(toolbox: Toolbox): Server {
  const { instructions, prompts } = toolbox;
  const server = new Server(
    { name: "stepgate", version: VERSION },
    { instructions, capabilities: { tools: {}, ...(prompts && { prompts: {} }) }, jsonSchemaValidator: NO_ELICITATION },
  );

  server.setRequestHandler(ListToolsRequestSchema, async () => ({
    tools: (await toolbox.tools()).map(({ name, description, inputSchema, annotations }) => ({
      name,
      description,
      inputSchema: { ...publicSchema(inputSchema), type: "object" as const },
      annotations,
    })),
  }));
  server.setRequestHandler(CallToolRequestSchema, async ({ params: { name, arguments: args = {} } }, call) => {
    const tools = await toolbox.tools();
    const tool = tools.find((each) => each.name === name);
    if (tool) return callTool(tool, args, call, clientOf(call._meta?.[CLIENT_KEY] ?? server.getClientVersion()));
    const names = tools.map((each) => each.name);
    throw new McpError(ErrorCode.InvalidParams, `There is no tool ${quote(name)}.${didYouMean(name, names)}`);
  });

  if (!prompts) return server;
  server.setRequestHandler(ListPromptsRequestSchema, async () => wellFormed({ prompts: await prompts.list() }));
  server.setRequestHandler(GetPromptRequestSchema, async ({ params: { name, arguments: args = {} } }) => {
    const text = await prompts.text(name, args);
    if (text === undefined) throw new McpError(ErrorCode.InvalidParams, `There is no prompt ${quote(name)}.`);
    return { messages: [{ role: "user", content: { type: "text", text: text.toWellFormed() } }] };
  });
  return server;
}

async function callTool(
  tool: Tool,
  given: Record<string, unknown>,
  call: Call,
  client: Reporter,
): Promise<CallToolResult> {
  const progressToken = call._meta?.progressToken;
  let message = "Working";
  let sent = 0;
  let sentAt = 0;
  let answered = false;
  const send = (): void => {
    if (progressToken === undefined || answered || Date.now() - sentAt < PROGRESS_GAP_MS) return;
    sentAt = Date.now();
    call
      .sendNotification({ method: "notifications/progress", params: { progressToken, progress: ++sent, message } })
      .catch(() => {});
  };
  const progress = (latest: string): void => {
    message = latest.toWellFormed();
    send();
  };
  const heartbeat = progressToken === undefined ? undefined : setInterval(send, HEARTBEAT_MS);
  try {
    const connection = String(call._meta?.[CONNECTION_KEY] ?? "");
    const args = asMeant(tool.wholeSchema ?? tool.inputSchema, given);
    return resultOf(await tool.call(args, { signal: call.signal, progress, client, connection }));
  } finally {
    answered = true;
    clearInterval(heartbeat);
  }
}

function resultOf({ text, structured, isError }: ToolResult): CallToolResult {
  const mended = structured && wellFormed(structured);
  return {
    // If the structure had a lone surrogate, so has the text, where JSON has written it as an escape.
    content: [{ type: "text", text: (mended === structured ? text : wellFormedJson(text)).toWellFormed() }],
    structuredContent: mended as CallToolResult["structuredContent"],
    isError,
  };
}

function clientOf(info: unknown): Reporter {
  const { name = "unknown", version = "" } = isJsonObject(info) ? info : {};
  return wellFormed({ name: clip(String(name), 100), version: clip(String(version), 100) });
}

/** The SDK wants a validator only for elicitation, which we never use, and building its own slows the start. */
const NO_ELICITATION = {
  getValidator(): never {
    throw new Error("Stepgate does not elicit.");
  },
};

export type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
export { type JSONRPCMessage, JSONRPCMessageSchema } from "@modelcontextprotocol/sdk/types.js";
