// The shapes follow the types in the vendors' own packages: openai, @anthropic-ai/sdk, @google/genai and ollama.
import assert from "node:assert/strict";
import { test } from "node:test";
import { llmCall } from "../../src/blocks/llm-call.ts";
import { addressOf, openAiEndpoint } from "../../src/models/api.ts";
import { blockBench } from "../support/blocks.js";
import { mockServer } from "../support/mock-server.js";
import { completion, refuse } from "../support/models.js";

const bench = blockBench();
const schema = { type: "object", properties: { n: { type: "integer" } }, required: ["n"] };
const common = {
  prompt: "Hi",
  system_instructions: "Be brief",
  model: "m",
  api_key: "k",
  temperature: 0.5,
  max_retries: 1,
};
const messages = [
  { role: "system", content: "Be brief" },
  { role: "user", content: "Hi" },
];
const ask = async (provider, api_url, inputs) =>
  (await bench.run(llmCall, { ...common, provider, api_url, ...inputs })).outputs;

test("openai: the base URL may end in the route, and reasoning models get no temperature", async (t) => {
  const { url, requests } = await mockServer(t, () => completion("Hello"));
  assert.deepEqual(await ask("openai", `${url}/v1/chat/completions/?v=1`, { max_tokens: 9 }), {
    response: { content: "Hello" },
    success: true,
    metadata: { attempts: 1, model: "m-1", usage: { total_tokens: 3 }, finish_reason: "stop" },
  });
  assert.deepEqual([requests[0].url, requests[0].headers.authorization], ["/v1/chat/completions?v=1", "Bearer k"]);
  assert.deepEqual(requests[0].json, { model: "m", messages, temperature: 0.5, max_completion_tokens: 9 });
  await ask("openai", url, { model: "o3-mini", api_key: "" });
  assert.deepEqual([requests[1].json, requests[1].headers.authorization], [{ model: "o3-mini", messages }, undefined]);
});

test("openai: max_tokens stands in where the newer name is refused", async (t) => {
  const { url, requests } = await mockServer(t, ({ json }, response) =>
    json.max_tokens ? completion("Hello") : refuse(response, 400, "Unknown parameter max_completion_tokens"),
  );
  assert.equal((await ask("openai", url, { max_tokens: 9 })).metadata.attempts, 1);
  assert.deepEqual(requests[1].json, { model: "m", messages, temperature: 0.5, max_tokens: 9 });
});

test("openai: the schema is made strict, both to send and to check", async (t) => {
  const { url, requests } = await mockServer(t, () => completion('{"minimum": 1, "size": null, "parts": null}'));
  const properties = {
    minimum: { type: "integer", minimum: 5 },
    size: { type: "string", enum: ["s"] },
    parts: { type: "array", items: { type: "object", title: "Part" } },
  };
  const { response } = await ask("openai", url, {
    response_schema: { type: "object", properties, required: ["minimum"] },
  });
  assert.deepEqual(response, { minimum: 1, size: null, parts: null });
  const { type, json_schema } = requests[0].json.response_format;
  assert.deepEqual([type, json_schema.strict], ["json_schema", true]);
  assert.deepEqual(json_schema.schema, {
    type: "object",
    additionalProperties: false,
    required: ["minimum", "size", "parts"],
    properties: {
      minimum: { type: "integer" },
      size: { type: ["string", "null"], enum: ["s", null] },
      parts: { type: ["array", "null"], items: { type: "object", additionalProperties: false } },
    },
  });
});

test("anthropic: the schema goes as structured output, or as an instruction where that is refused", async (t) => {
  const content = [
    { type: "thinking", thinking: "Hm", signature: "s" },
    { type: "text", text: '{"n": 1}', citations: null },
  ];
  const { url, requests } = await mockServer(t, ({ json }, response) =>
    json.model === "old" && json.output_config
      ? refuse(response, 400, "Not supported")
      : { type: "message", model: "m-1", content, stop_reason: "end_turn", usage: { input_tokens: 1 } },
  );
  const { response, metadata } = await ask("anthropic", `${url}/v1/messages`, { response_schema: schema });
  assert.deepEqual([response, metadata.stop_reason, metadata.usage], [{ n: 1 }, "end_turn", { input_tokens: 1 }]);
  const [{ url: path, headers, json }] = requests;
  assert.deepEqual([path, headers["x-api-key"], headers["anthropic-version"]], ["/v1/messages", "k", "2023-06-01"]);
  assert.deepEqual(json, {
    ...{ model: "m", max_tokens: 4096, temperature: 0.5, system: "Be brief", messages: messages.slice(1) },
    output_config: { format: { type: "json_schema", schema: { ...schema, additionalProperties: false } } },
  });
  assert.deepEqual((await ask("anthropic", url, { model: "old", response_schema: schema })).response, { n: 1 });
  assert.ok(requests[2].json.system.endsWith(JSON.stringify(schema)));
});

test("gemini: a custom host gets the key and the schema, and the model's name stays one path segment", async (t) => {
  const parts = [{ text: "Hm {", thought: true }, { text: '{"n":' }, { text: " 1}" }];
  const { url, requests } = await mockServer(t, () => ({
    candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }],
    usageMetadata: { totalTokenCount: 3 },
  }));
  const { response, metadata } = await ask("gemini", url, { model: "../a?b", max_tokens: 9, response_schema: schema });
  assert.deepEqual(response, { n: 1 });
  assert.deepEqual(metadata, { attempts: 1, model: "../a?b", usage: { totalTokenCount: 3 }, finish_reason: "STOP" });
  const [{ url: path, headers, json }] = requests;
  assert.deepEqual([path, headers["x-goog-api-key"]], ["/v1beta/models/..%2Fa%3Fb:generateContent", "k"]);
  assert.deepEqual(json, {
    contents: [{ role: "user", parts: [{ text: "Hi" }] }],
    systemInstruction: { parts: [{ text: "Be brief" }] },
    generationConfig: {
      temperature: 0.5,
      maxOutputTokens: 9,
      responseMimeType: "application/json",
      responseJsonSchema: schema,
    },
  });
});

test("ollama: a schema goes as the format, at temperature 0", async (t) => {
  const message = { role: "assistant", content: '{"n": 1}' };
  const { url, requests } = await mockServer(t, () => ({ model: "m", message, done: true, done_reason: "stop" }));
  assert.deepEqual((await ask("ollama", `${url}/api/chat`, { max_tokens: 9, response_schema: schema })).response, {
    n: 1,
  });
  const options = { temperature: 0, num_predict: 9 };
  assert.deepEqual(requests[0].json, { model: "m", messages, stream: false, format: schema, options });
});

test("a vendor's own host is chosen only with that vendor's key", () => {
  assert.throws(() => addressOf({ provider: "gemini" }, "vendor"), /needs a key/);
  assert.equal(addressOf({ provider: "gemini", api_key: "k" }, "vendor"), "vendor");
  assert.throws(() => openAiEndpoint({ provider: "anthropic", api_key: "k" }, "/embeddings"), /needs an api_url/);
});
