import assert from "node:assert/strict";
import { test } from "node:test";
import { llmCall } from "../../src/blocks/llm-call.ts";
import { blockBench } from "../support/blocks.js";
import { eventually } from "../support/eventually.js";
import { mockServer } from "../support/mock-server.js";
import { completion, configuredBench, labConfig, refuse } from "../support/models.js";

const response_schema = { type: "object", properties: { s: { type: "string" } }, required: ["s"] };

/** Each request gets the next of the replies: a text, or a status to fail with. */
async function converse(t, replies, inputs) {
  const { url, requests } = await mockServer(t, (_, response, count) => {
    const reply = replies[count - 1];
    return typeof reply === "number" ? refuse(response, reply, "Busy") : completion(reply);
  });
  const base = { provider: "openai", api_url: url, prompt: "Hi", retry_delay: 0.1 };
  return { ...(await blockBench().run(llmCall, { ...base, ...inputs })), requests };
}

test("JSON is found alone, in a fence or amid prose", async (t) => {
  for (const reply of ['{"s": "a"}', 'Sure {x}:\n```json\n{"s": "a"}\n``` ok }', 'It is {"s": "a"}.']) {
    const { outputs } = await converse(t, [reply], { response_schema: JSON.stringify(response_schema) });
    assert.deepEqual(outputs.response, { s: "a" });
  }
  assert.deepEqual((await converse(t, ['{"s": "```1```"}'], { response_schema })).outputs.response, { s: "```1```" });
});

test("a reply that does not fit is asked for again, with the reason", async (t) => {
  const validation_prompt_template = "Wrong: {validation_error}";
  const { outputs, requests } = await converse(t, ["no", '{"s": 1}', '{"s": "a"}'], {
    response_schema,
    validation_prompt_template,
  });
  assert.deepEqual([outputs.response, outputs.metadata.attempts], [{ s: "a" }, 3]);
  assert.equal(requests[2].json.messages[0].content, "Hi\n\nWrong: s must be text, not 1.");
});

test("when no reply fits, the block succeeds and says so", async (t) => {
  const { outputs, failure } = await converse(t, ["no", "never"], { response_schema, max_retries: 2 });
  assert.deepEqual([failure, outputs.success, outputs.response], [undefined, true, { content: "never" }]);
  assert.deepEqual([outputs.metadata.validation_failed, outputs.metadata.attempts], [true, 2]);
  assert.match(outputs.metadata.validation_error, /no valid JSON/);
});

test("errors are retried, and then crash", async (t) => {
  assert.equal((await converse(t, [500, null, "Hello"])).outputs.metadata.attempts, 3);
  const { failure, crashed, requests } = await converse(t, [429, 429, 429, "late"]);
  assert.match(failure, /attempt 3 of 3.*429.*Busy/);
  assert.deepEqual([crashed, requests.length], [true, 3]);
});

test("a status that would only recur is not retried", async (t) => {
  for (const status of [400, 401, 403, 404]) {
    const { failure, requests } = await converse(t, [status, "late"]);
    assert.deepEqual([failure.includes(`HTTP ${status}`), requests.length], [true, 1]);
  }
});

test("the next attempt waits as long as the provider asks, unless that is over five minutes", async (t) => {
  async function askedToWait(headers) {
    const times = [];
    const { url } = await mockServer(t, (_, response) => {
      if (times.push(Date.now()) > 1) return completion("Hello");
      return refuse(response.setHeaders(new Headers(headers)), 429, "Busy");
    });
    const inputs = { provider: "openai", api_url: url, prompt: "Hi", retry_delay: 0.1 };
    return { ...(await blockBench().run(llmCall, inputs)), times };
  }
  for (const headers of [{ "retry-after": "1" }, { "retry-after-ms": "1000", "retry-after": "900" }]) {
    const { times } = await askedToWait(headers);
    assert.ok(times[1] - times[0] >= 990);
  }
  assert.equal((await askedToWait({ "retry-after": "soon" })).outputs.metadata.attempts, 2);
  const inAnHour = new Date(Date.now() + 3_600_000).toUTCString();
  assert.match((await askedToWait({ "retry-after": inAnHour })).failure, /attempt 1 of 3.*wait 3\d{3} seconds/);
  assert.equal((await askedToWait({ "x-should-retry": "false" })).times.length, 1);
});

test("a cancel ends the wait between attempts", async (t) => {
  const { url, requests } = await mockServer(t, (_, response) => refuse(response, 500, "Busy"));
  const cancel = new AbortController();
  const inputs = { provider: "openai", api_url: url, prompt: "Hi", retry_delay: 60 };
  const running = blockBench().run(llmCall, inputs, { signal: cancel.signal });
  await eventually(() => requests.length > 0);
  cancel.abort(new Error("cancelled"));
  await assert.rejects(running, /cancelled/);
});

test("only explicit inputs override a profile, and an unknown one falls back", async (t) => {
  const { url, requests } = await mockServer(t, ({ json }, response) =>
    json.model === "broken" ? refuse(response, 500, "Busy") : completion("Hello"),
  );
  const provider = { max_retries: 1, extra_headers: { "X-Team": "{TEAM}" } };
  const bench = configuredBench(
    labConfig(url, { small: { model: "tiny", temperature: 0.2, max_tokens: 5 } }, provider),
  );
  const { outputs } = await bench.run(llmCall, {
    prompt: "Hi",
    profile: "big",
    temperature: 0,
    extra_headers: { a: "1" },
  });
  assert.deepEqual(outputs.metadata.profile_fallback, { requested: "big", resolved: "small" });
  const [{ json, headers }] = requests;
  assert.deepEqual([json.model, json.temperature, json.max_completion_tokens], ["tiny", 0, 5]);
  assert.deepEqual([headers.authorization, headers["x-team"], headers.a], ["Bearer lab-key", "blue", "1"]);
  assert.match(
    (await bench.run(llmCall, { prompt: "Hi", profile: "small", model: "broken" })).failure,
    /attempt 1 of 1/,
  );
});

test("a header reads the server's environment only if the author named the variable", async (t) => {
  const { url, requests } = await mockServer(t, () => completion("Hello"));
  const bench = configuredBench(labConfig(url, { small: { model: "tiny" } }));
  for (const a of ["{TEAM}", "{{ inputs.a }}"]) {
    await bench.runTemplate(llmCall, { prompt: "Hi", profile: "small", extra_headers: { a } }, { a: "{TEAM}" });
  }
  assert.deepEqual(
    requests.map(({ headers }) => headers.a),
    ["blue", "{TEAM}"],
  );
});

test("llm-config.yml may have a BOM, CRLF and merge keys", async (t) => {
  const { url, requests } = await mockServer(t, () => completion("Hello"));
  const lines = [
    "\uFEFFversion: 1.0",
    `providers: {lab: {type: openai, api_url: "${url}"}}`,
    "profiles:",
    "  a: &a {provider: lab, model: tiny}",
    "  b: {<<: *a, temperature: 1}",
  ];
  await configuredBench(lines.join("\r\n")).run(llmCall, { prompt: "Hi", profile: "b" });
  assert.deepEqual([requests[0].json.model, requests[0].json.temperature], ["tiny", 1]);
});

test("what cannot be called is explained", async (t) => {
  const { url: api_url, requests } = await mockServer(t, () => completion("Hello"));
  const cases = [
    ["", {}, /needs a profile or a provider/],
    ["", { profile: "a", provider: "openai" }, /not both/],
    ["", { profile: "a" }, /no profile "a" in .*llm.yml/],
    ["", { provider: "openai", response_schema: { type: "obj" } }, /Not a valid JSON Schema/],
    ["profiles: [", { profile: "a" }, /llm.yml cannot be used/],
    ["profiles: {a: {provider: lab}}", { profile: "a" }, /profiles.a names "lab", which is not defined/],
  ];
  for (const [config, inputs, expected] of cases) {
    assert.match((await configuredBench(config).run(llmCall, { prompt: "Hi", api_url, ...inputs })).failure, expected);
  }
  assert.equal(requests.length, 0);
});
