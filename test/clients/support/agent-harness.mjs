// Drives a real Claude Code or Codex binary against an MCP server, with a scripted
// model in place of the real one. No dependencies. Linux only (needs unshare and ip).
//
//   import { isolate, runAgent } from './agent-harness.mjs';
//   isolate();   // restarts this file with an empty environment and loopback only
//   const run = await runAgent({
//     client: 'claude',                                   // or 'codex'
//     server: { command: 'node', args: [serverPath] },    // or { url }
//     script: (last, { turn }) => turn === 0 ? { tool: 'start', args: {} } : { say: 'done' },
//   });
//
// The binaries come from CLAUDE_BIN and CODEX_BIN. Relative paths in `server` are resolved
// by the client from the scratch project folder, so pass absolute ones.
import { spawn, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { networkInterfaces, tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";

const DUMMY_KEY = "dummy-key-for-a-mock-model";
const BIN_VARS = { claude: "CLAUDE_BIN", codex: "CODEX_BIN" };
const PATH = [dirname(process.execPath), "/usr/sbin", "/usr/bin", "/sbin", "/bin"].join(":");

/** Runs the calling file again in a new network namespace and exits with its status. */
export function isolate() {
  if (process.env.AGENT_HARNESS_ISOLATED) return;
  const kept = [...Object.values(BIN_VARS), "GEMINI_BIN", "OPENCODE_BIN", "COPILOT_BIN", "TMPDIR"].filter(
    (name) => process.env[name],
  );
  const { status, error } = spawnSync(
    "unshare",
    [
      process.getuid() === 0 ? "-n" : "-rn",
      "env",
      "-i",
      `PATH=${PATH}`,
      "AGENT_HARNESS_ISOLATED=1",
      ...kept.map((name) => `${name}=${resolve(process.env[name])}`),
      "sh",
      "-c",
      'ip link set lo up && exec "$@"',
      "sh",
      process.execPath,
      ...process.execArgv,
      ...process.argv.slice(1),
    ],
    { stdio: "inherit" },
  );
  if (error) throw error;
  process.exit(status ?? 1);
}

const textOf = (value) =>
  typeof value === "string" ? value : (value ?? []).map((part) => part.text ?? JSON.stringify(part)).join("\n");

function sendEvents(res, events) {
  res.writeHead(200, { "content-type": "text/event-stream" });
  res.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""));
}

const claude = {
  isModelCall: (path) => path === "/v1/messages",
  // Compaction requests carry the tools too; only their wording gives them away.
  isAgentTurn: (body) => body.tools?.length > 0 && !claude.read(body).context.includes("Respond with TEXT ONLY"),

  /** What the model has been given since it last spoke. */
  read({ messages }) {
    const fresh = messages.slice(messages.findLastIndex((message) => message.role === "assistant") + 1);
    const blocks = fresh.flatMap(({ content }) =>
      typeof content === "string" ? [{ type: "text", text: content }] : content,
    );
    const result = blocks.find((block) => block.type === "tool_result");
    return {
      text: result && textOf(result.content),
      isError: result?.is_error === true,
      context: textOf(blocks.filter((block) => block.type === "text")),
    };
  },

  reply(res, action, { id, name, body }) {
    const use = action.raw ?? (action.tool && { name: `mcp__${name}__${action.tool}`, input: action.args ?? {} });
    const usage = { input_tokens: action.inputTokens ?? 10, output_tokens: 1 };
    sendEvents(res, [
      {
        type: "message_start",
        message: { id: `msg_${id}`, type: "message", role: "assistant", model: body.model, content: [], usage },
      },
      {
        type: "content_block_start",
        index: 0,
        content_block: use
          ? { type: "tool_use", id: `toolu_${id}`, name: use.name, input: {} }
          : { type: "text", text: "" },
      },
      {
        type: "content_block_delta",
        index: 0,
        delta: use
          ? { type: "input_json_delta", partial_json: JSON.stringify(use.input) }
          : { type: "text_delta", text: action.say },
      },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: use ? "tool_use" : "end_turn" }, usage },
      { type: "message_stop" },
    ]);
  },

  launch({ home, apiUrl, name, server, hooks, prompt, model, resume, approve }) {
    const config = join(home, ".claude");
    mkdirSync(config, { recursive: true });
    if (server) writeFileSync(join(config, "settings.json"), JSON.stringify({ hooks }));
    const mcpServers = server && { [name]: { type: server.url ? "http" : "stdio", ...server } };
    return {
      args: [
        "-p",
        prompt,
        "--output-format",
        "stream-json",
        "--verbose",
        ...(server ? ["--mcp-config", JSON.stringify({ mcpServers }), "--strict-mcp-config"] : []),
        ...(approve ? ["--allowedTools", `mcp__${name}`] : []),
        ...(model ? ["--model", model] : []),
        ...(resume ? ["--resume", resume] : []),
      ],
      env: {
        ANTHROPIC_BASE_URL: apiUrl,
        ANTHROPIC_API_KEY: DUMMY_KEY,
        DISABLE_TELEMETRY: "1",
        DISABLE_ERROR_REPORTING: "1",
        DISABLE_AUTOUPDATER: "1",
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      },
    };
  },
};

function toml(value) {
  if (Array.isArray(value)) return `[${value.map(toml).join(", ")}]`;
  if (typeof value !== "object") return JSON.stringify(value);
  return `{ ${Object.entries(value)
    .map(([key, item]) => `${JSON.stringify(key)} = ${toml(item)}`)
    .join(", ")} }`;
}

const codexTools = (body) =>
  [...(body.tools ?? []), ...body.input.flatMap((item) => item.tools ?? [])].flatMap((tool) => tool.tools ?? [tool]);

const codex = {
  isModelCall: (path) => path === "/v1/responses",
  isAgentTurn: (body) => !/"request_kind":"compaction"/.test(body.client_metadata?.["x-codex-turn-metadata"] ?? ""),

  read({ input }) {
    const fresh = input.slice(input.findLastIndex((item) => item.role === "assistant" || /_call$/.test(item.type)) + 1);
    const result = fresh.find((item) => /_output$/.test(item.type));
    return {
      text: result && textOf(result.output ?? result.tools),
      isError: undefined, // Codex has no error flag on a tool output.
      context: fresh
        .filter((item) => item.role)
        .map((item) => textOf(item.content))
        .join("\n"),
    };
  },

  reply(res, action, { id, name, body }) {
    const namespace = `mcp__${name.replaceAll("-", "_")}`;
    const args = JSON.stringify(action.args ?? {});
    // A "code mode" model is offered no MCP tools: it writes JavaScript that calls them.
    const codeMode = codexTools(body).some((tool) => tool.type === "custom" && tool.name === "exec");
    let item = { type: "message", role: "assistant", content: [{ type: "output_text", text: action.say }] };
    if (action.raw) item = { call_id: `call_${id}`, ...action.raw };
    else if (action.tool && codeMode) {
      const input = `// @exec: {"yield_time_ms": 600000}\ntext(await tools.${namespace}__${action.tool}(${args}));`;
      item = { type: "custom_tool_call", call_id: `call_${id}`, name: "exec", input };
    } else if (action.tool)
      item = { type: "function_call", call_id: `call_${id}`, namespace, name: action.tool, arguments: args };
    const tokens = action.inputTokens ?? 10;
    sendEvents(res, [
      { type: "response.created", response: { id: `resp_${id}` } },
      { type: "response.output_item.done", output_index: 0, item },
      {
        type: "response.completed",
        response: { id: `resp_${id}`, usage: { input_tokens: tokens, output_tokens: 1, total_tokens: tokens + 1 } },
      },
    ]);
  },

  launch({ home, apiUrl, name, server, hooks, prompt, model, resume, approve, trustHooks, config }) {
    const dir = join(home, ".codex");
    mkdirSync(dir, { recursive: true });
    const settings = {
      ...(model && { model }),
      model_provider: "mock",
      model_providers: {
        mock: {
          name: "mock",
          base_url: `${apiUrl}/v1`,
          env_key: "MOCK_API_KEY",
          wire_api: "responses",
          request_max_retries: 0,
          stream_max_retries: 0,
        },
      },
      check_for_update_on_startup: false,
      analytics: { enabled: false },
      feedback: { enabled: false },
      mcp_servers: server
        ? { [name]: { required: true, ...(approve && { default_tools_approval_mode: "approve" }), ...server } }
        : {},
      ...config,
      features: { plugins: false, apps: false, ...config?.features },
    };
    writeFileSync(
      join(dir, "config.toml"),
      Object.entries(settings)
        .map(([key, value]) => `${key} = ${toml(value)}\n`)
        .join(""),
    );
    if (hooks) writeFileSync(join(dir, "hooks.json"), JSON.stringify({ hooks }));
    return {
      args: [
        "exec",
        "--json",
        "--skip-git-repo-check",
        ...(trustHooks ? ["--dangerously-bypass-hook-trust"] : []),
        ...(resume ? ["resume", resume] : []),
        prompt,
      ],
      env: { CODEX_HOME: dir, MOCK_API_KEY: DUMMY_KEY },
    };
  },
};

/**
 * Runs one headless session and resolves when the client exits.
 *
 * script(last, { turn, request }) is called once per model turn. `last` is
 * { text, isError, context }: the previous tool result as the model would see it (undefined
 * if there is none), and any other new text (prompt, hook output). It returns { tool, args },
 * { say } to end the turn, or { raw } for a tool call in the client's own format.
 * Add `inputTokens` to fake a full context window.
 *
 * Options: name (server name), prompt, model, hooks (the "hooks" object, same for both
 * clients), approve (pre-approve the server's tools; default true), trustHooks and config
 * (Codex only), args and env (extra, for the client), dir (keep HOME and the project here;
 * needed for resume), resume (a session id), timeoutMs. With no `server`, the client uses the
 * servers and hooks that it finds in HOME and the project. `folder` starts it in a subfolder.
 */
export async function runAgent(options) {
  const { client, script, name = "wf", timeoutMs = 120_000 } = options;
  const driver = { claude, codex }[client];
  if (!driver) throw new Error(`client must be "claude" or "codex", not "${client}"`);
  const bin = process.env[BIN_VARS[client]];
  if (!bin) throw new Error(`set ${BIN_VARS[client]} to the client binary`);
  if (Object.keys(networkInterfaces()).some((nic) => nic !== "lo"))
    throw new Error("call isolate() first: only loopback may be up");

  const dir = options.dir ?? mkdtempSync(join(tmpdir(), "agent-"));
  const [home, project, tmp] = ["home", "project", "tmp"].map((part) => resolve(dir, part));
  for (const path of [home, project, tmp]) mkdirSync(path, { recursive: true });

  const turns = [];
  const requests = [];
  let scriptError;
  const api = createServer(async (req, res) => {
    const chunks = await req.toArray().catch(() => []);
    if (req.method !== "POST" || !chunks.length || !driver.isModelCall(req.url.split("?")[0]))
      return res.writeHead(404).end("{}");
    const body = JSON.parse(Buffer.concat(chunks));
    requests.push(body);
    let action = { say: "<summary>The work so far.</summary>" }; // Side requests (titles, compaction) get a fixed answer.
    if (driver.isAgentTurn(body)) {
      const last = driver.read(body);
      try {
        action = (await script(last, { turn: turns.length, request: body })) ?? { say: "Done." };
      } catch (error) {
        scriptError ??= error;
        action = { say: "The script failed." };
      }
      turns.push({ last, action });
    }
    driver.reply(res, action, { id: `${Date.now()}_${requests.length}`, name, body });
  });
  await new Promise((done) => api.listen(0, "127.0.0.1", done));

  try {
    const apiUrl = `http://127.0.0.1:${api.address().port}`;
    const { args, env } = driver.launch({ prompt: "Run the workflow.", approve: true, ...options, name, home, apiUrl });
    const child = spawn(bin, [...args, ...(options.args ?? [])], {
      cwd: join(project, options.folder ?? ""),
      env: { PATH, HOME: home, TMPDIR: tmp, ...env, ...options.env },
      stdio: ["ignore", "pipe", "pipe"],
      timeout: timeoutMs,
    });
    let stdout = "";
    let stderr = "";
    child.stdout.setEncoding("utf8").on("data", (data) => (stdout += data));
    child.stderr.setEncoding("utf8").on("data", (data) => (stderr += data));
    const code = await new Promise((done, fail) => child.on("close", done).on("error", fail));
    if (scriptError) throw scriptError;
    const events = stdout
      .split("\n")
      .filter((line) => line.startsWith("{") && line.endsWith("}"))
      .map((line) => JSON.parse(line));
    const sessionId = events.map((event) => event.session_id ?? event.thread_id).find(Boolean);
    return { code, timedOut: child.killed, sessionId, turns, requests, events, stderr };
  } finally {
    api.closeAllConnections();
    api.close();
    if (!options.dir) rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
  }
}
