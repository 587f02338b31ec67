import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { imageGen } from "../../src/blocks/image-gen.ts";
import { mockServer } from "../support/mock-server.js";
import { configuredBench, labConfig, refuse } from "../support/models.js";

async function studio(t, profile = {}) {
  const { url, requests } = await mockServer(t, (request, response) => {
    if (request.method === "GET") return void response.end("linked");
    const linked = { url: `http://${request.headers.host}/file`, revised_prompt: "A fine cat" };
    const image = request.json?.response_format === "url" ? linked : { b64_json: btoa("inline") };
    return { created: 5, data: Array(request.json?.n ?? 1).fill(image) };
  });
  const bench = configuredBench(labConfig(url, { art: profile }), { "in.png": "picture", "mask.png": "hole" });
  return { url, requests, cwd: bench.cwd, run: (inputs) => bench.run(imageGen, inputs) };
}

test("an image is generated and downloaded, and the file host gets no key", async (t) => {
  const { url, requests, cwd, run } = await studio(t, { model: "dall-e-3" });
  const { outputs } = await run({ prompt: "A cat", output_file: "out/cat.png" });
  const file = join(cwd, "out", "cat.png");
  assert.deepEqual(outputs, {
    ...{ urls: [`${url}/file`], b64_json: [], revised_prompts: ["A fine cat"], saved_files: [file] },
    ...{ success: true, provider_metadata: { created: 5 } },
  });
  assert.equal(readFileSync(file, "utf8"), "linked");
  const options = { size: "1024x1024", n: 1, response_format: "url", quality: "standard", style: "vivid" };
  assert.deepEqual(
    [requests[0].url, requests[0].json],
    ["/images/generations", { model: "dall-e-3", prompt: "A cat", ...options }],
  );
  assert.deepEqual(
    requests.map(({ headers }) => headers.authorization),
    ["Bearer lab-key", undefined],
  );
});

test("a profile's model is used with the options it takes, and several files are numbered", async (t) => {
  const { requests, cwd, run } = await studio(t, { model: "gpt-image-1" });
  const { outputs } = await run({ profile: "art", prompt: "A cat", n: 2, output_file: "cat.png" });
  assert.deepEqual(requests[0].json, { model: "gpt-image-1", prompt: "A cat", size: "1024x1024", n: 2 });
  assert.deepEqual(outputs.saved_files, [join(cwd, "cat_0.png"), join(cwd, "cat_1.png")]);
  assert.equal(readFileSync(outputs.saved_files[1], "utf8"), "inline");
});

test("the default model is a current one, and each model gets the quality in its own words", async (t) => {
  const { url, requests, run } = await studio(t);
  const cases = [
    [{}, "gpt-image-2", undefined],
    [{ quality: "low" }, "gpt-image-2", "low"],
    [{ quality: "hd", model: "chatgpt-image-latest" }, "chatgpt-image-latest", "high"],
    [{ quality: "high", provider: "openai_compatible", api_url: url }, "dall-e-3", "hd"],
    [{ quality: "medium", model: "local" }, "local", "medium"],
  ];
  for (const [inputs, ...sent] of cases) {
    assert.equal((await run({ prompt: "A cat", ...inputs })).failure, undefined);
    assert.deepEqual([requests.at(-1).json.model, requests.at(-1).json.quality], sent);
  }
});

test("a busy provider is asked again, but not one that may have made the image", async (t) => {
  const { url, requests } = await mockServer(t, (_, response, count) =>
    count === 1 ? refuse(response, 503, "Busy") : void response.destroy(),
  );
  const bench = configuredBench(labConfig(url, { art: {} }, { retry_delay: 0.1 }), { "in.png": "picture" });
  const { crashed } = await bench.run(imageGen, { operation: "edit", prompt: "A hat", image: "in.png" });
  assert.deepEqual([crashed, requests.map(({ body }) => body.includes("picture"))], [true, [true, true]]);
});

test("edits and variations upload their files as a form", async (t) => {
  const { requests, run } = await studio(t, { model: "dall-e-2" });
  await run({ operation: "edit", prompt: "Add a hat", image: "in.png", mask: "mask.png" });
  await run({ operation: "variation", image: "in.png" });
  const [edit, variation] = await Promise.all(
    requests.map(({ body, headers }) => new Response(body, { headers }).formData()),
  );
  assert.deepEqual(
    requests.map(({ url }) => url),
    ["/images/edits", "/images/variations"],
  );
  assert.deepEqual(
    [edit.get("prompt"), await edit.get("mask").text(), edit.get("image").type],
    ["Add a hat", "hole", "image/png"],
  );
  assert.deepEqual([...variation.keys()], ["model", "size", "n", "response_format", "image"]);
});

test("what the model cannot do is refused before the call", async (t) => {
  const { requests, run } = await studio(t, { model: "dall-e-3" });
  assert.match((await run({ operation: "edit", prompt: "x", image: "in.png" })).failure, /must be "generate"/);
  assert.match((await run({})).failure, /needs a prompt/);
  assert.match((await run({ operation: "variation", model: "dall-e-2" })).failure, /needs an image/);
  assert.equal(requests.length, 0);
});
