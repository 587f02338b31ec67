// Stepgate's side of one conversation: opening it, prompting, and answering what the agent asks.
import {
  type AgentCapabilities,
  type ClientContext,
  type McpServer,
  type NewSessionResponse,
  PROTOCOL_VERSION,
  type PromptResponse,
  RequestError,
  type RequestPermissionRequest,
  type RequestPermissionResponse,
  type SessionNotification,
  type Usage,
} from "@agentclientprotocol/sdk/unstable";
import { quote } from "../../base/text.ts";
import type { Facts } from "../start/client.ts";
import { cannotStart, unanswered } from "../start/endings.ts";
import { growthOf } from "../start/output.ts";
import type { AgentEnding, AgentRequest, AgentWatcher } from "../start/request.ts";
import type { Dialect } from "./dialect.ts";
import { grantOf } from "./grant.ts";
import { isPermitted } from "./permission.ts";
import { Transcript } from "./transcript.ts";
import { describeUse } from "./use.ts";
import { AFTER_REFUSAL, promptFor, replyIn } from "./words.ts";

/** Some agents end their turn at each refusal, and must be told to go on. */
const MOST_TURNS = 25;
const CUT_SHORT: Record<string, string> = {
  max_turn_requests: "it reached its limit of turns",
  refusal: "its model refused to go on",
  cancelled: "its turn was cancelled",
};

export class Session {
  readonly facts: Facts & { denied: string[] } = { denied: [] };
  readonly #dialect: Dialect;
  readonly #request: AgentRequest;
  readonly #watcher: AgentWatcher;
  readonly #transcript: Transcript;
  /** Set at the first prompt. What comes before that is the replay of an earlier call. */
  #id: string | undefined;

  constructor(dialect: Dialect, request: AgentRequest, watcher: AgentWatcher) {
    this.#dialect = dialect;
    this.#request = request;
    this.#watcher = watcher;
    this.#transcript = new Transcript(dialect, watcher);
  }

  get hasAnswered(): boolean {
    return this.#transcript.hasAnswered;
  }

  get isOpen(): boolean {
    return this.#id !== undefined;
  }

  async hold(agent: ClientContext): Promise<AgentEnding> {
    const { name, model, remedy } = this.#dialect;
    // It is offered no files and no terminal, so that it works in its own process group.
    const { protocolVersion, agentCapabilities: offers = {} } = await agent.request("initialize", {
      protocolVersion: PROTOCOL_VERSION,
      clientCapabilities: {},
    });
    if (protocolVersion !== PROTOCOL_VERSION)
      return cannotStart(`${name} speaks version ${protocolVersion} of the protocol, and not ${PROTOCOL_VERSION}.`);
    if (this.#request.servers.length > 0 && !offers.mcpCapabilities?.http)
      return cannotStart(`${name} takes no MCP servers over HTTP, so it cannot be given "mcp_servers".`);

    const opened = await this.#open(agent, offers);
    if (opened === undefined) return { kind: "conversationLost" };
    const { sessionId, configOptions } = opened;
    const choice = configOptions?.find(({ category }) => category === "model");
    if (model && !choice) return cannotStart(`${name} offers no choice of model. Name ${quote(model)} in "args".`);
    try {
      if (model && choice)
        await agent.request("session/set_config_option", { sessionId, configId: choice.id, value: model });
    } catch (error) {
      if (!(error instanceof RequestError)) throw error;
      return cannotStart(`${name} cannot use the model ${quote(model ?? "")} (${error.message}). ${remedy}`);
    }
    this.facts.model = model ?? (choice?.type === "select" ? choice.currentValue : undefined);
    if (offers.loadSession || offers.sessionCapabilities?.resume) {
      this.facts.session = sessionId;
      this.#watcher.onSession(sessionId);
    }
    this.#id = sessionId;
    return this.#work(agent, sessionId);
  }

  hear({ sessionId, update }: SessionNotification): void {
    if (sessionId !== this.#id) return;
    if (update.sessionUpdate === "usage_update" && update.cost?.currency === "USD")
      this.facts.usd = growthOf(update.cost.amount, this.#request.conversation?.usd ?? 0);
    this.#transcript.hear(update);
  }

  /** Answers only for this once. After "always", the agent would stop asking, even in later steps. */
  answer({ toolCall, options }: RequestPermissionRequest): RequestPermissionResponse {
    const use = this.#transcript.hearCall(toolCall, true);
    const offered = (kind: string): string | undefined => options.find((option) => option.kind === kind)?.optionId;
    const yes = isPermitted(use, grantOf(this.#request)) ? offered("allow_once") : undefined;
    if (yes === undefined) {
      this.facts.denied.push(describeUse(use));
      this.#transcript.forgetWords();
    }
    const optionId = yes ?? offered("reject_once");
    return { outcome: optionId === undefined ? { outcome: "cancelled" } : { outcome: "selected", optionId } };
  }

  /** Undefined if the conversation is lost. */
  async #open(agent: ClientContext, offers: AgentCapabilities): Promise<NewSessionResponse | undefined> {
    const { cwd, servers, conversation } = this.#request;
    const place = { cwd, mcpServers: servers.map(mcpServerOf) };
    if (!conversation) return agent.request("session/new", place);
    const sessionId = conversation.session;
    try {
      const method = offers.sessionCapabilities?.resume ? "session/resume" : "session/load";
      return { ...(await agent.request(method, { ...place, sessionId })), sessionId };
    } catch (error) {
      if (!(error instanceof RequestError)) throw error;
      // Agents have no common error for a lost conversation. If a new one fails too, the fault lies elsewhere and is thrown.
      await agent.request("session/new", place);
      return undefined;
    }
  }

  async #work(agent: ClientContext, sessionId: string): Promise<AgentEnding> {
    const { denied } = this.facts;
    for (let turn = 1; ; turn++) {
      const [text, refusals] = [turn === 1 ? promptFor(this.#request) : AFTER_REFUSAL, denied.length];
      const { stopReason, usage } = await agent.request("session/prompt", {
        sessionId,
        prompt: [{ type: "text", text }],
      });
      if (usage && Number.isFinite(usage.totalTokens)) this.#count(usage);
      const ending = this.#endingOf(stopReason);
      const gaveUp = ending.kind === "replied" ? ending.reply === "" : stopReason === "cancelled";
      if (!gaveUp || denied.length === refusals || turn === MOST_TURNS) return ending;
      if ((this.facts.usd ?? 0) >= (this.#request.mostUsd ?? Infinity)) return { kind: "outOfMoney" };
      this.#transcript.forgetWords();
    }
  }

  #count(usage: Usage): void {
    const { usageCovers = "conversation", leavesOutThoughts } = this.#dialect;
    if (usageCovers === "answer") return;
    const thoughts = leavesOutThoughts ? (usage.thoughtTokens ?? 0) : 0;
    const told = usage.totalTokens - (usage.cachedReadTokens ?? 0) + thoughts;
    this.facts.tokens = {
      turn: (this.facts.tokens ?? 0) + told,
      call: told,
      conversation: growthOf(told, this.#request.conversation?.tokens ?? 0),
    }[usageCovers];
    this.#watcher.onTokens(this.facts.tokens);
  }

  #endingOf(stopReason: PromptResponse["stopReason"]): AgentEnding {
    const { name, remedy, troubleIn } = this.#dialect;
    const { message, notice } = this.#transcript;
    const trouble = notice === undefined ? undefined : troubleIn?.(notice);
    if (trouble) return unanswered(name, trouble, remedy);
    if (stopReason === "max_tokens")
      return unanswered(name, { said: "The conversation is too long for it", cause: "bad_request" }, remedy);
    if (stopReason !== "end_turn")
      return { kind: "failed", reason: `${name} stopped: ${CUT_SHORT[stopReason] ?? stopReason}.` };
    if (!this.hasAnswered) return { kind: "failed", reason: `${name} ended its turn without a word.` };
    return { kind: "replied", reply: replyIn(message, this.#request) };
  }
}

function mcpServerOf({ name, url, token }: AgentRequest["servers"][number]): McpServer {
  return { type: "http", name, url, headers: token ? [{ name: "Authorization", value: `Bearer ${token}` }] : [] };
}
