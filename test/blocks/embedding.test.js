import assert from "node:assert/strict";
import { test } from "node:test";
import { embedding } from "../../src/blocks/embedding.ts";
import { configuredEmbedder } from "../../src/models/embeddings.ts";
import { readSettings } from "../../src/support/settings.ts";
import { blockBench } from "../support/blocks.js";
import { mockServer } from "../support/mock-server.js";
import { configuredBench, labConfig, refuse } from "../support/models.js";

const vectors = ({ json: { model, input } }) => ({
  object: "list",
  model,
  data: input.map((text, index) => ({ object: "embedding", index, embedding: [Number(text), 0.5] })).reverse(),
  usage: { total_tokens: input.length },
});

test("one text needs no configuration beyond a URL", async (t) => {
  const { url, requests } = await mockServer(t, vectors);
  const { outputs } = await blockBench().run(embedding, { text: "7", api_url: `${url}/v1` });
  const metadata = { model: "text-embedding-3-small", count: 1, usage: { total_tokens: 1 } };
  assert.deepEqual(outputs, { embedding: [7, 0.5], embeddings: [[7, 0.5]], dimensions: 2, success: true, metadata });
  assert.equal(requests[0].url, "/v1/embeddings");
});

test("many texts keep their order across requests, through the default profile", async (t) => {
  const { url } = await mockServer(t, vectors);
  const texts = Array.from({ length: 100 }, (_, index) => String(index));
  const { outputs } = await configuredBench(labConfig(url, { other: { model: "e" } })).run(embedding, { texts });
  assert.deepEqual([outputs.embedding, outputs.embeddings.map(([first]) => String(first))], [[], texts]);
  assert.deepEqual(outputs.metadata, { model: "e", count: 100, usage: { total_tokens: 100 } });
});

test("an error fails the block without a crash, and is in the metadata", async (t) => {
  const { url } = await mockServer(t, (_, response, count) =>
    count === 1 ? refuse(response, 401, "Bad key") : { data: [] },
  );
  const run = (inputs) => blockBench().run(embedding, { api_url: url, ...inputs });
  const { outputs, crashed } = await run({ text: "1" });
  assert.deepEqual([outputs.success, crashed], [false, undefined]);
  assert.match(outputs.metadata.error, /401.*Bad key/);
  assert.match((await run({ text: "1" })).failure, /0 vectors for 1/);
  assert.match((await run({ text: "1", texts: ["1"] })).failure, /exactly one/);
});

test("a busy provider is asked again, but the memory does not wait long for it", async (t) => {
  const { url, requests } = await mockServer(t, (request, response, count) => {
    if (count === 2) return vectors(request);
    return refuse(response.setHeader("retry-after", count === 1 ? "0" : "60"), 429, "Busy");
  });
  const { run, env, cwd } = configuredBench(labConfig(url, { embedding: {} }));
  assert.deepEqual((await run(embedding, { text: "7" })).outputs.embedding, [7, 0.5]);
  await assert.rejects(configuredEmbedder(readSettings(env, cwd))(["7"]), /attempt 1 of 3.*wait 60 seconds/);
  assert.equal(requests.length, 3);
});

test("the memory gets an embedder only from a profile named embedding", async (t) => {
  const { url, requests } = await mockServer(t, vectors);
  function embedderFor(profiles) {
    const { env, cwd } = configuredBench(labConfig(`${url}/api/chat`, profiles, { type: "ollama" }));
    return configuredEmbedder(readSettings(env, cwd));
  }
  assert.equal(embedderFor({ chat: {} }), undefined);
  assert.deepEqual((await embedderFor({ embedding: { model: "e" } })(["2"])).vectors, [[2, 0.5]]);
  assert.equal(requests[0].url, "/v1/embeddings");
});
