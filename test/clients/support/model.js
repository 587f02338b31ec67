// A scripted model for the clients that Stepgate starts. One server speaks every vendor's protocols.
//
// The script is called once for each turn of any conversation, and may take its time. It is given
//   client     "claude", "codex", "gemini" or "completions"
//   messages   the conversation so far, as { role: "user" | "assistant" | "tool", text }
//   prompt     what the user's side said last
//   results    what the tools have answered since then
//   body, headers   the request itself
// and returns one of
//   { say }   { report }   { shell }   { write: [path, text] }   { mcp: [server, tool, args] }   { tool: [name, input] }
//   { status, error, headers }   an HTTP error
// with `tokens: { input, output, cacheRead, cacheWrite }` if it matters.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { completions, google } from "./acp-vendors.js";

const USUAL_TOKENS = { input: 100, output: 10, cacheRead: 0, cacheWrite: 0 };

const flatten = (content) =>
  typeof content === "string" ? content : (content ?? []).map((part) => part.text ?? JSON.stringify(part)).join("\n");

const anthropic = {
  client: "claude",
  isTurn: (body) => body.tools?.length > 0,

  messagesIn: (body) =>
    body.messages.flatMap(({ role, content }) => {
      if (role === "assistant") return { role, text: flatten(content) };
      if (role !== "user") return [];
      return (typeof content === "string" ? [{ text: content }] : content)
        .filter(({ text }) => !text?.startsWith("<system-reminder>"))
        .map((part) => (part.text ? { role, text: part.text } : { role: "tool", text: flatten(part.content) }));
    }),

  toolFor({ report, shell, write, mcp, tool }) {
    if (report !== undefined) return ["StructuredOutput", report];
    if (shell) return ["Bash", { command: shell }];
    if (write) return ["Write", { file_path: write[0], content: write[1] }];
    return mcp ? [`mcp__${mcp[0]}__${mcp[1]}`, mcp[2] ?? {}] : tool;
  },

  events(action, tokens, { model }) {
    const [name, input] = anthropic.toolFor(action) ?? [];
    const usage = {
      input_tokens: tokens.input,
      cache_read_input_tokens: tokens.cacheRead,
      cache_creation_input_tokens: tokens.cacheWrite,
      output_tokens: 0,
    };
    const [content_block, delta] = name
      ? [
          { type: "tool_use", id: `toolu_${randomUUID()}`, name, input: {} },
          { type: "input_json_delta", partial_json: JSON.stringify(input) },
        ]
      : [
          { type: "text", text: "" },
          { type: "text_delta", text: action.say },
        ];
    return Object.entries({
      message_start: { message: { id: randomUUID(), type: "message", role: "assistant", model, content: [], usage } },
      content_block_start: { index: 0, content_block },
      content_block_delta: { index: 0, delta },
      content_block_stop: { index: 0 },
      message_delta: {
        delta: { stop_reason: name ? "tool_use" : "end_turn" },
        usage: { output_tokens: tokens.output },
      },
      message_stop: {},
    });
  },
};

const openai = {
  client: "codex",
  isTurn: () => true,

  messagesIn: (body) =>
    body.input.flatMap((item) => {
      if (item.type?.endsWith("_output")) return { role: "tool", text: flatten(item.output) };
      if (item.type?.endsWith("_call")) return { role: "assistant", text: item.input ?? item.arguments };
      return ["user", "assistant"].includes(item.role) ? { role: item.role, text: flatten(item.content) } : [];
    }),

  /** Codex's models use a tool by writing JavaScript that calls it. */
  toolFor({ shell, write, mcp, tool }) {
    if (shell) return ["exec_command", { cmd: shell, login: false, yield_time_ms: 30_000 }];
    if (write) {
      const lines = write[1].replace(/\n$/, "").replace(/^/gm, "+");
      return ["apply_patch", `*** Begin Patch\n*** Add File: ${write[0]}\n${lines}\n*** End Patch`];
    }
    return mcp ? [`mcp__${mcp[0].replaceAll("-", "_")}__${mcp[1]}`, mcp[2] ?? {}] : tool;
  },

  events(action, tokens) {
    const [name, input] = openai.toolFor(action) ?? [];
    const text = action.say ?? JSON.stringify(action.report);
    const item = name
      ? {
          type: "custom_tool_call",
          call_id: randomUUID(),
          name: "exec",
          input: `text(await tools.${name}(${JSON.stringify(input)}));`,
        }
      : { type: "message", role: "assistant", content: [{ type: "output_text", text }] };
    const input_tokens = tokens.input + tokens.cacheRead + tokens.cacheWrite;
    const usage = {
      input_tokens,
      input_tokens_details: { cached_tokens: tokens.cacheRead, cache_write_tokens: tokens.cacheWrite },
      output_tokens: tokens.output,
      total_tokens: input_tokens + tokens.output,
    };
    const id = randomUUID();
    return Object.entries({
      "response.created": { response: { id } },
      "response.output_item.done": { output_index: 0, item },
      "response.completed": { response: { id, usage } },
    });
  },
};

const VENDORS = { "/v1/messages": anthropic, "/v1/responses": openai, "/v1/chat/completions": completions };
const vendorAt = (path) => (path.endsWith(":streamGenerateContent") ? google : VENDORS[path]);

function turnOf(vendor, body, headers) {
  const messages = vendor.messagesIn(body);
  const end = messages.findLastIndex(({ role }) => role === "user") + 1;
  const start = messages.findLastIndex(({ role }, index) => index < end && role !== "user") + 1;
  const textsOf = (some) => some.map(({ text }) => text);
  return {
    client: vendor.client,
    messages,
    prompt: textsOf(messages.slice(start, end)).join("\n"),
    results: textsOf(messages.slice(end).filter(({ role }) => role === "tool")),
    body,
    headers,
  };
}

/** Lasts as long as the test, which fails if the script throws. `turns` holds all that the script was given. */
export async function scriptedModel(t, script) {
  const turns = [];
  async function actionFor(vendor, body, headers) {
    if (!vendor.isTurn(body)) return { say: "A title" };
    turns.push(turnOf(vendor, body, headers));
    try {
      return await script(turns.at(-1));
    } catch (fault) {
      t.after(() => Promise.reject(fault));
      return { status: 400, error: { type: "invalid_request_error", message: `The script failed: ${fault.message}` } };
    }
  }
  const server = createServer(async (request, response) => {
    const vendor = request.method === "POST" && vendorAt(new URL(request.url, "http://model").pathname);
    const body = vendor && (await json(request).catch(() => undefined));
    if (!body) return response.writeHead(404).end();
    const action = await actionFor(vendor, body, request.headers);
    if (action.status) {
      response.writeHead(action.status, { "content-type": "application/json", ...action.headers });
      return response.end(JSON.stringify({ type: "error", error: action.error ?? { message: "Refused." } }));
    }
    response.writeHead(200, { "content-type": "text/event-stream", ...action.headers });
    for (const [type, data] of vendor.events(action, { ...USUAL_TOKENS, ...action.tokens }, body))
      response.write(`${type && `event: ${type}\n`}data: ${JSON.stringify({ type: type || undefined, ...data })}\n\n`);
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, turns };
}
