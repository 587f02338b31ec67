// Claude Code, as `claude -p --output-format stream-json`.
import { isJsonObject, type Json, type JsonObject } from "../../base/json.ts";
import { fitsVariable, headlineOf, quote } from "../../base/text.ts";
import { shellWord } from "../../support/shell-word.ts";
import type { Call, Client, Facts, Host } from "../start/client.ts";
import { cannotStart, causeOf, type Trouble, unanswered } from "../start/endings.ts";
import { eventReader, exitReason, growthOf } from "../start/output.ts";
import type { AgentEnding, AgentRequest } from "../start/request.ts";
import { claudeAccount } from "./account.ts";
import { rulesToRun } from "./allow-rules.ts";

const NAME = "Claude Code";
const REMEDY = "Run `claude auth login`, or sign out and give Stepgate an ANTHROPIC_API_KEY that has credit.";
const SETTINGS_TAKEN = `"--settings" would replace the limits that Stepgate gives ${NAME}. Use "allowed_tools" and "denied_tools", or .claude/settings.json.`;
const EDITING_TOOLS = ["Edit", "Write", "NotebookEdit"];
/** These would take the work out of the run's folder, or put it off until after the report. */
const UNFIT_TOOLS = ["EnterWorktree", "Monitor", "ScheduleWakeup"];
/** How long it has to exit after its result, in case it waits for something that it left running. */
const EXIT_MS = 5000;
/** The API refuses a tool whose input has a property of any other name. */
const PROPERTY_NAME = /^[a-zA-Z0-9_.-]{1,64}$/;
/** By the client's own names for the kind of an error, and for why it ended. */
const CAUSES = new Map<string | undefined, Trouble["cause"]>([
  ["rate_limit", "rate_limit"],
  ["server_error", "rate_limit"],
  ["authentication_failed", "sign_in"],
  ["billing_error", "sign_in"],
  ["prompt_too_long", "bad_request"],
  ["max_output_tokens", "bad_request"],
]);

interface Block {
  type: string;
  text?: string;
  id?: string;
  name?: string;
  input?: JsonObject;
}

interface Usage {
  input_tokens?: number;
  cache_creation_input_tokens?: number;
  output_tokens?: number;
}

interface Event {
  type: string;
  subtype?: string;
  session_id?: string;
  model?: string;
  mcp_servers?: { name: string; status: string }[];
  message?: {
    id?: string;
    /** "<synthetic>" in a message that the client has made. */
    model?: string;
    content?: Block[];
    usage?: Usage;
  };
  tool_name?: string;
  tool_use_id?: string;
  /** The kind of failure that a message or a retry stands for. */
  error?: string;
  rate_limit_info?: { status?: string; resetsAt?: number };
}

interface Result extends Event {
  is_error?: boolean;
  api_error_status?: number | null;
  terminal_reason?: string;
  result?: string;
  errors?: string[];
  structured_output?: Json;
  permission_denials?: { tool_name: string; tool_input?: JsonObject }[];
  /** Of this call, without its subagents. */
  usage?: Usage;
  /** This and `modelUsage` count from the beginning of the conversation. */
  total_cost_usd?: number;
  modelUsage?: Record<string, { inputTokens: number; cacheCreationInputTokens?: number; outputTokens: number }>;
}

/** What the client has told before its result. */
interface Heard {
  hasAnswered: boolean;
  /** The kind of error, if its last message was one. */
  error?: string;
  untilMs?: number;
}

export const claude: Client = {
  programOf: () => "claude",
  reportsCost: true,
  account: claudeAccount,
  credentials: /^((ANTHROPIC|CLAUDE_CODE)_(\w+_)?(API_KEY|(O?AUTH|ACCESS)_TOKEN)|AWS_BEARER_TOKEN_BEDROCK)$/,
  markers:
    /^CLAUDE(CODE|_PROJECT_DIR|_PLUGIN_(ROOT|DATA)|_PID|_EFFORT|_CODE_(ENTRYPOINT|CHILD_SESSION|SESSION_(ID|ATTENDED)|SSE_PORT|MESSAGING_\w+))$/,
  howToOpen: (session) => `claude --resume ${shellWord(session)}`,
  faultsOf: ({ args = [] }) => (args.some((arg) => /^--settings(=|$)/.test(arg)) ? [["args", SETTINGS_TAKEN]] : []),
  prepare: (request, host) => ({
    args: argumentsFor(request, host),
    // With background tasks, it would report while they still ran, and then wait for them.
    env: { CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1" },
    // In a prompt that is not marked as composed, "@path" reads any file, and "/name" runs a command.
    input: `${JSON.stringify({ type: "user", message: { role: "user", content: request.prompt }, client_composed: true })}\n`,
    ...follow(request, host),
  }),
};

function argumentsFor(request: AgentRequest, { hand }: Host): string[] {
  const { profile, conversation, shape, servers, mostUsd } = request;
  const mcpServers = Object.fromEntries(
    servers.map(({ name, url, token }) => [
      name,
      { type: "http", url, ...(token && { headers: { Authorization: `Bearer ${token}` } }) },
    ]),
  );
  return [
    ...["-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"],
    ...["--permission-mode", request.isReadOnly ? "dontAsk" : "acceptEdits"],
    // In a file, since a rule on the command line is cut at commas and spaces.
    ...["--settings", hand("settings.json", JSON.stringify({ permissions: permissionsFor(request) }))],
    ...(servers.length > 0 ? ["--mcp-config", hand("servers.json", JSON.stringify({ mcpServers }))] : []),
    ...(profile.model ? ["--model", profile.model] : []),
    ...(shape ? shapeArguments(shape) : []),
    ...(mostUsd === undefined ? [] : ["--max-budget-usd", String(mostUsd)]),
    ...(conversation ? ["--resume", conversation.session] : []),
    ...(profile.args ?? []),
  ];
}

/** The shape becomes a tool's input, which can only be a plain object. Any other is left to the prompt. */
function shapeArguments({ $schema, ...shape }: JsonObject): string[] {
  const text = JSON.stringify(shape);
  const isPlain = shape.type === "object" && !(shape.anyOf || shape.oneOf || shape.allOf);
  return isPlain && !hasRefusedName(shape) && fitsVariable(text) ? ["--json-schema", text] : [];
}

function hasRefusedName(schema: Json): boolean {
  if (schema === null || typeof schema !== "object") return false;
  const names = isJsonObject(schema) && isJsonObject(schema.properties) ? Object.keys(schema.properties) : [];
  return names.some((name) => !PROPERTY_NAME.test(name)) || Object.values(schema).some(hasRefusedName);
}

function permissionsFor({ profile, commands, servers, isReadOnly }: AgentRequest): JsonObject {
  return {
    allow: [
      ...commands.flatMap(rulesToRun),
      ...servers.map(({ name }) => `mcp__${name}`),
      ...(profile.allowedTools ?? []),
    ],
    deny: [...UNFIT_TOOLS, ...(isReadOnly ? EDITING_TOOLS : []), ...(profile.deniedTools ?? [])],
  };
}

function follow(request: AgentRequest, { watcher, end }: Host): Omit<Call, "args" | "input"> {
  const { conversation, servers } = request;
  const denied: string[] = [];
  const facts: Facts = { denied };
  const heard: Heard = { hasAnswered: false };
  /** A message is printed once for each of its blocks. */
  const tokensByMessage = new Map<string | undefined, number>();
  const usesById = new Map<string | undefined, string>();
  let streamed = 0;
  let ending: AgentEnding | undefined;

  function count(tokens: number): void {
    facts.tokens = Math.max(tokens, facts.tokens ?? 0);
    watcher.onTokens(facts.tokens);
  }

  function onStart({ session_id, model, mcp_servers = [] }: Event): void {
    if (session_id && !facts.session) {
      facts.session = session_id;
      facts.model = model;
      watcher.onSession(session_id);
    }
    for (const { name, status } of mcp_servers)
      if (/failed|needs-auth/.test(status) && servers.some((given) => given.name === name))
        end(cannotStart(`${NAME} could not connect to the gateway's server ${quote(name)}.`));
  }

  function onMessage({ message: { id, model, content = [], usage } = {}, error }: Event): void {
    heard.error = error;
    heard.hasAnswered ||= !error && model !== "<synthetic>";
    for (const block of content) {
      if (block.type === "text") watcher.show(`${block.text}\n`);
      if (block.type !== "tool_use") continue;
      const use = headlineOf(useOf(block.name ?? "", block.input));
      usesById.set(block.id, use);
      watcher.show(`${use}\n`);
    }
    streamed += tokensIn(usage) - (tokensByMessage.get(id) ?? 0);
    tokensByMessage.set(id, tokensIn(usage));
    count(streamed);
  }

  function onResult(result: Result): void {
    const total = Object.values(result.modelUsage ?? {}).reduce(
      (sum, used) => sum + used.inputTokens + (used.cacheCreationInputTokens ?? 0) + used.outputTokens,
      0,
    );
    // The client's totals lack a call that was killed, so their growth can be too small.
    count(Math.max(total - (conversation?.tokens ?? 0), tokensIn(result.usage)));
    facts.usd = growthOf(result.total_cost_usd ?? 0, conversation?.usd ?? 0);
    for (const { tool_name, tool_input } of result.permission_denials ?? [])
      denied.push(headlineOf(useOf(tool_name, tool_input)));
    heard.hasAnswered ||= !result.is_error && facts.tokens !== 0;
    const told = endingFor(result, heard);
    ending = told;
    setTimeout(() => end(told), EXIT_MS).unref();
  }

  function onEvent(event: Event): void {
    const { type, subtype, rate_limit_info: limit } = event;
    if (type === "assistant") onMessage(event);
    if (type === "result") onResult(event);
    if (subtype === "init") onStart(event);
    if (subtype === "permission_denied") denied.push(usesById.get(event.tool_use_id) ?? String(event.tool_name));
    if (subtype === "api_retry") watcher.show(`The model did not answer (${event.error}). Trying again.\n`);
    if (limit?.status === "rejected" && limit.resetsAt) heard.untilMs = limit.resetsAt * 1000;
  }

  return {
    read: eventReader(onEvent),
    facts: () => facts,
    hasAnswered: () => heard.hasAnswered,
    ending: (exitCode, errors) => ending ?? { kind: "failed", reason: exitReason(NAME, exitCode, errors) },
  };
}

function endingFor(result: Result, { hasAnswered, error, untilMs }: Heard): AgentEnding {
  const { subtype, is_error, api_error_status: status, terminal_reason } = result;
  const said = result.result ?? result.errors?.join(" ") ?? "";
  if (subtype === "error_max_budget_usd") return { kind: "outOfMoney" };
  if (hasAnswered && !is_error) return { kind: "replied", reply: result.structured_output ?? said };
  if (said.startsWith("No conversation found")) return { kind: "conversationLost" };
  // When it reaches a limit of its own, such as on turns, there is no error from the service.
  if (hasAnswered && !error && !status)
    return { kind: "failed", reason: `${NAME} failed: ${headlineOf(said || String(subtype), 2000)}` };
  const named = causeOf(status ?? 0) ?? CAUSES.get(error) ?? CAUSES.get(terminal_reason);
  const cause = named ?? (untilMs ? "rate_limit" : undefined);
  return unanswered(NAME, { said: said || String(subtype), cause, untilMs }, REMEDY);
}

function tokensIn({ input_tokens = 0, cache_creation_input_tokens = 0, output_tokens = 0 }: Usage = {}): number {
  return input_tokens + cache_creation_input_tokens + output_tokens;
}

function useOf(tool: string, input: JsonObject = {}): string {
  const subject = input.command ?? input.file_path ?? input.pattern ?? input.url ?? input.query ?? input.description;
  return typeof subject === "string" ? `${tool}: ${subject}` : tool;
}
