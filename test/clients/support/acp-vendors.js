// How the scripted model speaks to the clients of the Agent Client Protocol. See model.js.
import { randomUUID } from "node:crypto";

const unnamed = (events) => events.map((data) => ["", data]);
const wordsOf = ({ say, report }) => say ?? JSON.stringify(report);

export const google = {
  client: "gemini",
  isTurn: (body) => body.tools?.length > 0,

  messagesIn: (body) =>
    body.contents.flatMap(({ role, parts }) =>
      parts
        .filter(({ text }) => !text?.startsWith("<session_context>"))
        .map(({ text, functionCall, functionResponse }) =>
          functionResponse
            ? { role: "tool", text: JSON.stringify(functionResponse.response) }
            : { role: role === "model" ? "assistant" : role, text: text ?? JSON.stringify(functionCall) },
        ),
    ),

  toolFor({ shell, write, mcp, tool }) {
    if (shell) return ["run_shell_command", { command: shell }];
    if (write) return ["write_file", { file_path: write[0], content: write[1] }];
    return mcp ? [`mcp_${mcp[0]}_${mcp[1]}`, mcp[2] ?? {}] : tool;
  },

  events(action, tokens) {
    const [name, args] = google.toolFor(action) ?? [];
    const parts = [name ? { functionCall: { name, args } } : { text: wordsOf(action) }];
    const usageMetadata = {
      promptTokenCount: tokens.input + tokens.cacheRead,
      cachedContentTokenCount: tokens.cacheRead,
      candidatesTokenCount: tokens.output,
    };
    return unnamed([{ candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }], usageMetadata }]);
  },
};

/** OpenAI's Chat Completions, which OpenCode and Copilot take from any provider. */
export const completions = {
  client: "completions",
  isTurn: (body) => body.tools?.length > 0,

  messagesIn: (body) =>
    body.messages
      .filter(({ role }) => role !== "system")
      .map(({ role, content, tool_calls }) => {
        const text = Array.isArray(content) ? content.map((part) => part.text).join("\n") : content;
        return { role, text: text?.replace(/^<current_datetime>.*\s*/, "") || JSON.stringify(tool_calls) };
      }),

  toolFor({ shell, write, mcp, tool }, { tools = [] }) {
    const isCopilot = tools.some((each) => each.function?.name === "create");
    if (shell) return ["bash", { command: shell, description: "A command" }];
    if (write && isCopilot) return ["create", { path: write[0], file_text: write[1] }];
    if (write) return ["write", { filePath: write[0], content: write[1] }];
    return mcp ? [`${mcp[0]}${isCopilot ? "-" : "_"}${mcp[1]}`, mcp[2] ?? {}] : tool;
  },

  events(action, tokens, body) {
    const [name, input] = completions.toolFor(action, body) ?? [];
    const call = { index: 0, id: randomUUID(), type: "function", function: { name, arguments: JSON.stringify(input) } };
    const delta = { role: "assistant", ...(name ? { tool_calls: [call] } : { content: wordsOf(action) }) };
    const usage = {
      prompt_tokens: tokens.input + tokens.cacheRead,
      prompt_tokens_details: { cached_tokens: tokens.cacheRead },
      completion_tokens: tokens.output,
      total_tokens: tokens.input + tokens.cacheRead + tokens.output,
    };
    const chunk = { id: randomUUID(), object: "chat.completion.chunk", created: 0, model: body.model };
    return unnamed([
      { ...chunk, choices: [{ index: 0, delta, finish_reason: null }] },
      { ...chunk, choices: [{ index: 0, delta: {}, finish_reason: name ? "tool_calls" : "stop" }], usage },
    ]);
  },
};
