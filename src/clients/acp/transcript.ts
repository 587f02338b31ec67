// What an agent has said and done in one call.
import type { SessionUpdate, ToolCallUpdate } from "@agentclientprotocol/sdk/unstable";
import type { AgentWatcher } from "../start/request.ts";
import type { Dialect } from "./dialect.ts";
import { describeUse, type Use, useOf } from "./use.ts";

/** Well over the largest report. */
const LONGEST_MESSAGE = 8 * 1024 * 1024;

export class Transcript {
  /** What the model has said since it last used a tool. */
  message = "";
  /** The agent's own last words, if the model has done nothing since. */
  notice: string | undefined;
  hasAnswered = false;
  readonly #dialect: Dialect;
  readonly #watcher: AgentWatcher;
  /** The tool calls that have not ended. An update has only the fields that changed. */
  readonly #calls = new Map<string, { call: ToolCallUpdate; isShown: boolean }>();
  #messageId: string | null | undefined;
  #isInLine = false;

  constructor(dialect: Dialect, watcher: AgentWatcher) {
    this.#dialect = dialect;
    this.#watcher = watcher;
  }

  hear(update: SessionUpdate): void {
    if (update.sessionUpdate === "agent_message_chunk" && update.content.type === "text")
      this.#hearWords(update.content.text, update.messageId);
    if (update.sessionUpdate !== "tool_call" && update.sessionUpdate !== "tool_call_update") return;
    if (update.sessionUpdate === "tool_call") this.forgetWords();
    // While it is pending, its input may not have come.
    this.hearCall(update, (update.status ?? "pending") !== "pending");
    if (update.status === "completed" || update.status === "failed") this.#calls.delete(update.toolCallId);
  }

  /** Gives all that is known of the call. */
  hearCall(update: ToolCallUpdate, isWhole: boolean): Use {
    const before = this.#calls.get(update.toolCallId);
    const given = Object.entries(update).filter(([, value]) => value !== undefined && value !== null);
    const call: ToolCallUpdate = { ...before?.call, ...Object.fromEntries(given), toolCallId: update.toolCallId };
    const use = this.#dialect.amend?.(useOf(call), call) ?? useOf(call);
    if (isWhole && !before?.isShown) this.showLine(describeUse(use));
    this.#calls.set(call.toolCallId, { call, isShown: isWhole || before?.isShown === true });
    this.hasAnswered = true;
    return use;
  }

  forgetWords(): void {
    this.message = "";
    this.notice = undefined;
  }

  showLine(line: string): void {
    this.#show(`${this.#isInLine ? "\n" : ""}${line}\n`);
  }

  #hearWords(text: string, messageId: string | null | undefined): void {
    if (messageId !== this.#messageId) this.forgetWords();
    this.#messageId = messageId;
    // A notice can only begin a message. Further in, the same words are the model's.
    if (this.message === "" && this.#dialect.notice?.test(text)) {
      this.notice = text;
      this.showLine(text);
      return;
    }
    if (this.message.length < LONGEST_MESSAGE) this.message += text;
    this.notice = undefined;
    this.hasAnswered ||= text.trim() !== "";
    this.#show(text);
  }

  #show(text: string): void {
    if (text) this.#isInLine = !text.endsWith("\n");
    this.#watcher.show(text);
  }
}
