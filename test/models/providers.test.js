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
  assert.deepEqual(requests[0].json, {
    model: "m",
    messages,
    temperature: 0.5,
    max_completion_tokens: 9,
    max_tokens: 9,
  });
  await ask("openai", url, { model: "o3-mini", api_key: "" });
  assert.deepEqual([requests[1].json, requests[1].headers.authorization], [{ model: "o3-mini", messages }, undefined]);
});

test("openai: a server that objects to either name of the limit gets the other alone", async (t) => {
  const objections = [
    ["max_completion_tokens", "Unknown parameter max_completion_tokens", { max_tokens: 9 }],
    ["max_completion_tokens", "Unknown parameter max_completion_tokens. Use max_tokens", { max_tokens: 9 }],
    ["max_tokens", "'max_tokens' is not supported. Use 'max_completion_tokens'", { max_completion_tokens: 9 }],
  ];
  for (const [name, objection, limit] of objections) {
    const { url, requests } = await mockServer(t, ({ json }, response) =>
      name in json ? refuse(response, 400, objection) : completion("Hello"),
    );
    assert.equal((await ask("openai", url, { max_tokens: 9 })).metadata.attempts, 1);
    assert.deepEqual(requests.at(-1).json, { model: "m", messages, temperature: 0.5, ...limit });
  }
});

test("a refusal, or running out of tokens before any text, crashes at once with the reason", async (t) => {
  const choice = (finish_reason, message) => ({ choices: [{ finish_reason, message }] });
  const candidate = (finishReason, text) => ({ candidates: [{ finishReason, content: { parts: [{ text }] } }] });
  const partial = [{ type: "text", text: "First," }];
  const cases = [
    ["openai", choice("length", { content: "" }), /ran out of tokens.*max_tokens/],
    ["openai", choice("length", { content: null }), /ran out of tokens/],
    ["openai", choice("stop", { content: "", refusal: "I cannot." }), /refused to answer: I cannot/],
    ["openai", choice("content_filter", { content: "First," }), /refused to answer: content_filter/],
    ["anthropic", { stop_reason: "max_tokens", content: [{ type: "thinking" }] }, /ran out of tokens/],
    ["anthropic", { stop_reason: "refusal", content: partial, stop_details: { explanation: "No." } }, /answer: No/],
    ["gemini", candidate("MAX_TOKENS", "\n"), /ran out of tokens/],
    ["gemini", candidate("SAFETY", "First,"), /refused to answer: SAFETY/],
    ["gemini", { promptFeedback: { blockReason: "BLOCKLIST" } }, /refused to answer: BLOCKLIST/],
    ["ollama", { done_reason: "length", message: { content: "", thinking: "Hm" } }, /ran out of tokens/],
  ];
  for (const [provider, reply, expected] of cases) {
    const { url, requests } = await mockServer(t, () => reply);
    const { failure, crashed } = await bench.run(llmCall, { ...common, provider, api_url: url, max_retries: 3 });
    assert.match(failure, expected);
    assert.deepEqual([crashed, requests.length], [true, 1]);
  }
  const { url } = await mockServer(t, () => choice("length", { content: "First," }));
  const { response, metadata } = await ask("openai", url);
  assert.deepEqual([response.content, metadata.finish_reason], ["First,", "length"]);
});

test("a model that refuses a temperature is asked again without one, and keeps its structured output", async (t) => {
  const { url, requests } = await mockServer(t, ({ json }, response) =>
    "temperature" in json
      ? refuse(response, 400, "`temperature` is deprecated for this model.")
      : { content: [{ type: "text", text: '{"n": 1}' }], stop_reason: "end_turn" },
  );
  const { response, metadata } = await ask("anthropic", url, { response_schema: schema });
  assert.deepEqual([response, metadata.attempts, metadata.temperature_refused], [{ n: 1 }, 1, true]);
  assert.deepEqual([requests.length, requests[1].json.output_config], [2, requests[0].json.output_config]);
});

test("half of a surrogate pair is not sent to a provider", async (t) => {
  const { url, requests } = await mockServer(t, () => completion("Hello"));
  await ask("openai", url, { prompt: "😀 \ud83d" });
  assert.equal(requests[0].json.messages[1].content, "😀 \ufffd");
});

test("openai: references, constants, oneOf and allOf keep their meaning", async (t) => {
  const valid = { kind: "tree", root: { label: "a", next: { label: "b", next: null } }, spare: null, size: 1 };
  const replies = [valid, { ...valid, kind: "bush" }, { ...valid, root: { label: 1, next: null } }];
  const { url, requests } = await mockServer(t, (_, __, count) => completion(JSON.stringify(replies[count - 1])));
  const labelled = { type: "object", properties: { label: { type: "string" } }, required: ["label"] };
  const $ref = "#/definitions/a%20node";
  const response_schema = {
    type: "object",
    required: ["kind", "root", "size"],
    properties: {
      kind: { const: "tree" },
      root: { allOf: [{ $ref }], description: "The top" },
      spare: { $ref },
      size: { oneOf: [{ const: 1 }, { $ref: "#/properties/kind" }] },
    },
    definitions: {
      labelled,
      "a node": { allOf: [{ $ref: "#/definitions/labelled" }, { properties: { next: { $ref } } }] },
    },
  };
  assert.deepEqual((await ask("openai", url, { response_schema })).response, valid);
  const node = { $ref: "#/$defs/a_20node" };
  const [kind, optionalNode] = [{ type: "string", enum: ["tree"] }, { anyOf: [node, { type: "null" }] }];
  const closed = (properties) => ({
    type: "object",
    properties,
    required: Object.keys(properties),
    additionalProperties: false,
  });
  const size = { anyOf: [{ type: "number", enum: [1] }, { $ref: "#/$defs/kind" }] };
  assert.deepEqual(requests[0].json.response_format.json_schema.schema, {
    ...closed({ kind, root: node, spare: optionalNode, size }),
    $defs: { a_20node: closed({ label: { type: "string" }, next: optionalNode }), kind },
  });
  for (const expected of [/kind must be "tree"/, /root.label must be text/])
    assert.match((await ask("openai", url, { response_schema })).metadata.validation_error, expected);
});

test("openai: a part may extend the schema that holds it", async (t) => {
  const reply = { child: { child: { child: null, age: "old" }, age: 1 } };
  const { url } = await mockServer(t, () => completion(JSON.stringify(reply)));
  const child = { allOf: [{ $ref: "#" }, { properties: { age: { type: "integer" } } }] };
  const { metadata } = await ask("openai", url, { response_schema: { type: "object", properties: { child } } });
  assert.match(metadata.validation_error, /^child.child.age must be a whole number/);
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

test("openai: a oneOf that only narrows its schema is left out, since no reply could fit it closed", async (t) => {
  const reply = { kind: "a", contact: "x" };
  const { url, requests } = await mockServer(t, () => completion(JSON.stringify(reply)));
  const text = { type: "string" };
  const whole = { type: "object", properties: { kind: text, contact: text }, required: ["kind", "contact"] };
  const response_schema = {
    ...whole,
    properties: { kind: text, contact: { ...text, oneOf: [{ format: "email" }, { format: "uri" }] } },
    oneOf: [{ properties: { kind: { const: "a" } } }, { properties: { kind: { const: "b" } } }],
  };
  assert.deepEqual((await ask("openai", url, { response_schema })).response, reply);
  assert.deepEqual(requests[0].json.response_format.json_schema.schema, { ...whole, additionalProperties: false });
});
