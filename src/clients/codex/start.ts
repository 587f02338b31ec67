// Codex, as `codex exec --json`.
import { headlineOf } from "../../base/text.ts";
import { shellWord } from "../../support/shell-word.ts";
import type { Call, Client, Facts, Fault, Host } from "../start/client.ts";
import { causeOf, unanswered } from "../start/endings.ts";
import { eventReader, exitReason } from "../start/output.ts";
import type { AgentEnding, AgentRequest } from "../start/request.ts";
import { codexAccount } from "./account.ts";
import { trustOfClone } from "./trust.ts";

const NAME = "Codex";
const REMEDY = "Run `codex login`, or sign out and give Stepgate a CODEX_API_KEY that has credit.";
/** With no connection Codex waits for ever, and says so again and again. */
const MOST_WAITS_FOR_NETWORK = 3;
/** Codex refuses a second choice of sandbox. */
const CHOOSES_SANDBOX = /^(-s|--sandbox|--approve-for-me)/;

// Codex reports a failure only as text. The step is held whatever it says, and these patterns only find the cause.
const HTTP_STATUS = /\bstatus:? ([45]\d\d)\b/;
const PASSING =
  /\b(try again (at|in|later)|(rate|usage) limit|capacity|high demand|disconnected|connection failed|timed out)\b/i;
const TOO_LONG = /\bcontext window\b/;

interface Item {
  type: string;
  status?: string;
  text?: string;
  message?: string;
  command?: string;
  exit_code?: number | null;
  changes?: { path: string }[];
  server?: string;
  tool?: string;
  query?: string;
  error?: { message?: string } | null;
}

interface Event {
  type: string;
  thread_id?: string;
  item?: Item;
  message?: string;
  error?: { message?: string };
  /** Counted from the beginning of the conversation. The input includes what was read from the cache. */
  usage?: { input_tokens?: number; cached_input_tokens?: number; output_tokens?: number };
}

export const codex: Client = {
  programOf: () => "codex",
  reportsCost: false,
  account: codexAccount,
  credentials: /^(OPENAI|AZURE_OPENAI|CODEX)_(\w+_)?(API_KEY|(O?AUTH|ACCESS)_TOKEN)$/,
  markers: /^CODEX_(SANDBOX(_\w+)?|(THREAD|SESSION|TOOL_CALL)_ID|CI)$/,
  howToOpen: (session) => `codex resume ${shellWord(session)}`,

  faultsOf: ({ allowedTools, deniedTools }) =>
    Object.entries({ allowed_tools: allowedTools, denied_tools: deniedTools })
      .filter(([, tools]) => tools?.length)
      .map(
        ([key]): Fault => [
          key,
          `Codex cannot enforce "${key}": it has a sandbox, and no list of tools. Remove the key.`,
        ],
      ),

  prepare(request, host) {
    const tokens = request.servers.flatMap(({ token }, index) => (token ? [[tokenVariable(index), token]] : []));
    return {
      args: argumentsFor(request, host),
      env: Object.fromEntries(tokens),
      input: request.prompt,
      ...follow(request, host),
    };
  },
};

const tokenVariable = (index: number): string => `STEPGATE_MCP_TOKEN_${index}`;
const setting = (key: string, value: string | boolean): string[] => ["-c", `${key}=${JSON.stringify(value)}`];

function argumentsFor(request: AgentRequest, { hand }: Host): string[] {
  const { profile, conversation, strictShape, env } = request;
  const { args = [] } = profile;
  const sandbox = request.isReadOnly ? "read-only" : "workspace-write";
  return [
    ...["exec", "--json", "--skip-git-repo-check"],
    ...(args.some((arg) => CHOOSES_SANDBOX.test(arg)) ? [] : ["--sandbox", sandbox]),
    // The user's settings may keep Codex's environment from its commands.
    ...(env.STEPGATE_AGENT ? setting("shell_environment_policy.set.STEPGATE_AGENT", env.STEPGATE_AGENT) : []),
    ...trustOfClone(request.cwd, env),
    ...(profile.model ? ["--model", profile.model] : []),
    ...(strictShape ? ["--output-schema", hand("shape.json", JSON.stringify(strictShape))] : []),
    ...request.servers.flatMap(serverSettings),
    // After `resume`, Codex takes few options.
    ...args,
    ...(conversation ? ["resume", conversation.session] : []),
  ];
}

function serverSettings({ name, url, token }: AgentRequest["servers"][number], index: number): string[] {
  // Under the name of one of the user's own servers, Codex would mix the settings of the two.
  const key = `mcp_servers.gateway_${name.replace(/\W/g, "_")}`;
  return [
    ...setting(`${key}.url`, url),
    ...setting(`${key}.required`, true),
    ...setting(`${key}.default_tools_approval_mode`, "approve"),
    ...(token ? setting(`${key}.bearer_token_env_var`, tokenVariable(index)) : []),
    // The token is for Codex, and not for the commands that it runs.
    ...(token ? setting(`shell_environment_policy.set.${tokenVariable(index)}`, "") : []),
  ];
}

function follow({ conversation }: AgentRequest, { watcher, end }: Host): Omit<Call, "args" | "input"> {
  const denied: string[] = [];
  const facts: Facts = { denied };
  let reply = "";
  let hasAnswered = false;
  let isComplete = false;
  let failure: string | undefined;
  let waits = 0;

  function onItem(item: Item, isOver: boolean): void {
    const use = useOf(item);
    hasAnswered ||= item.type !== "error";
    if (use && !isOver) watcher.show(`${headlineOf(use)}\n`);
    if (!isOver) return;
    if (use && wasDenied(item)) denied.push(use);
    if (item.type === "agent_message") reply = item.text ?? "";
    if (item.type === "agent_message" || item.type === "error") watcher.show(`${item.text ?? item.message}\n`);
  }

  function onEvent({ type, thread_id, item, message = "", error, usage }: Event): void {
    waits = message.includes("waiting for network") ? waits + 1 : 0;
    if (waits >= MOST_WAITS_FOR_NETWORK)
      end(unanswered(NAME, { said: "There is no connection.", cause: "rate_limit" }, REMEDY));
    if (thread_id && !facts.session) {
      facts.session = thread_id;
      watcher.onSession(thread_id);
    }
    if (item && type !== "item.updated") onItem(item, type === "item.completed");
    if (usage) {
      const total = (usage.input_tokens ?? 0) - (usage.cached_input_tokens ?? 0) + (usage.output_tokens ?? 0);
      facts.tokens = Math.max(0, total - (conversation?.tokens ?? 0));
      watcher.onTokens(facts.tokens);
    }
    if (type === "error") watcher.show(`${message}\n`);
    if (type === "turn.failed") failure = error?.message;
    if (type === "turn.completed") isComplete = true;
  }

  return {
    read: eventReader(onEvent),
    facts: () => facts,
    hasAnswered: () => hasAnswered,
    ending(exitCode, errors) {
      if (failure) return endingFor(failure);
      if (isComplete && exitCode === 0) return { kind: "replied", reply };
      if (conversation && errors.includes("no rollout found")) return { kind: "conversationLost" };
      return { kind: "failed", reason: exitReason(NAME, exitCode, errors) };
    },
  };
}

function useOf({ type, command, changes = [], server, tool, query }: Item): string | undefined {
  if (type === "command_execution") return `Shell: ${command}`;
  if (type === "file_change") return `Edit: ${changes.map(({ path }) => path).join(", ")}`;
  if (type === "mcp_tool_call") return `mcp__${server}__${tool}`;
  return type === "web_search" ? `Search: ${query}` : undefined;
}

/** A failed command with no exit code was denied. Codex does not report one that the sandbox stopped half way. */
function wasDenied({ type, status, exit_code, error }: Item): boolean {
  if (status !== "failed") return status === "declined";
  if (type === "mcp_tool_call") return /approval|cancelled/.test(error?.message ?? "");
  return typeof exit_code !== "number";
}

function endingFor(said: string): AgentEnding {
  const [, status] = HTTP_STATUS.exec(said) ?? [];
  const byWords = PASSING.test(said) ? "rate_limit" : TOO_LONG.test(said) ? "bad_request" : undefined;
  const cause = status ? causeOf(Number(status)) : byWords;
  return unanswered(NAME, { said, cause, untilMs: resetIn(said) }, REMEDY);
}

/** Codex gives the local time with the seconds cut off, and the day unless it is today. */
function resetIn(failure: string): number | undefined {
  const [, day, time] = /try again at (\w+ \d+\w\w, \d{4} )?(\d+:\d\d [AP]M)/i.exec(failure) ?? [];
  if (!time) return undefined;
  return Date.parse(`${day?.replace(/\w\w,/, ",") ?? new Date().toDateString()} ${time}`) + 60_000;
}
