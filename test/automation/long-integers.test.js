import assert from "node:assert/strict";
import { test } from "node:test";
import { parseData } from "../../src/base/parse-json.ts";
import { findMismatch } from "../../src/runtime/gates/output-schema.ts";
import { compileUserSchema } from "../../src/support/user-schema.ts";
import { render } from "../../src/template/render.ts";
import { compileSteps } from "../../src/workflow/steps-document.ts";
import { YamlDocument } from "../../src/workflow/yaml.ts";
import { startAutomation } from "../support/automation.js";
import { mockServer } from "../support/mock-server.js";
import { scopeWith } from "../template/examples.js";

const ID = "1234567890123456789";

test("a long id keeps its digits from every source to a command, a file and a request", async (t) => {
  const { url, requests } = await mockServer(t, (_, response) => {
    response.setHeader("content-type", "application/json").end(`{"id": ${ID}}`);
  });
  const { call, project } = await startAutomation(t);
  const workflow_yaml = `name: ids
description: A test
inputs: {given: {type: num, description: An id, default: ${ID}}}
blocks:
  - {id: get, type: HttpCall, inputs: {url: "${url}", method: GET}}
  - id: make
    type: Shell
    depends_on: [get]
    inputs: {command: 'echo {{ blocks.get.response_json.id }} > n; echo "{\\"id\\": {{ inputs.given }}}" > s'}
    outputs: {n: {type: num, path: n}}
  - {id: read, type: ReadJSONState, depends_on: [make], inputs: {path: s}}
  - id: send
    type: HttpCall
    depends_on: [read]
    inputs: {url: "${url}", json: {ids: "{{ [blocks.read.data.id, blocks.make.n + 1, 17 * 10 ** 17] }}"}}`;
  assert.deepEqual((await call("execute_inline_workflow", { workflow_yaml })).error, undefined);
  assert.deepEqual([project.read("n"), project.read("s")], [`${ID}\n`, `{"id": ${ID}}\n`]);
  assert.equal(String(requests[1].body), `{"ids":["${ID}","1234567890123456790",1700000000000000000]}`);

  const rounded = await call("execute_inline_workflow", { workflow_yaml, inputs: { given: Number(ID) } });
  assert.match(JSON.stringify(rounded), /past 2\^53.*as text/);
  assert.equal(requests.length, 2);
});

test("only an integer whose digits would change is read as text", () => {
  const text = `[-${ID}, ${ID}.5, 0.${ID}, 1700000000000000000, "a\\" ${ID}"]`;
  assert.deepEqual(parseData(text), [`-${ID}`, ...JSON.parse(text).slice(1)]);
  assert.equal(parseData(`{${ID}: 1}`), undefined);
  assert.equal(parseData(`["${"\\n".repeat(5_000_000)}", ${ID}]`)[1], ID);
});

test("it still counts as a number in a template", () => {
  const scope = scopeWith({ inputs: { a: ID, b: "999999999999999999", c: "1700000000000000000" } });
  const value = (expression) => render(`{{ ${expression.replace(/\b[abc]\b/g, "inputs.$&")} }}`, scope);
  assert.deepEqual(value("[a // 10 ** 9, a % 10, a * 2, a - b, -a, '%d' % a]"), [
    ...[1234567890, 9],
    ...["2469135780246913578", "234567890123456790", `-${ID}`, ID],
  ]);
  assert.equal(value(`a == ${ID} and a in [${ID}] and a != ${ID} + 1 and a > b and a > 0`), true);
  assert.deepEqual(value("[c // 10 ** 9, c > a, c > b]"), [1700000000, true, true]);
  assert.equal(value("'#' + a"), `#${ID}`);
  assert.throws(() => value("a + b"), /add these long integers or join them/);
});

test("a schema takes it as an integer or as text", () => {
  const check = compileUserSchema({ properties: { id: { type: "integer" }, name: { type: "string" }, no: false } });
  assert.deepEqual(check({ id: ID, name: ID }, "It"), []);
  // A tool refuses this as a number, though a double has its digits.
  assert.deepEqual(check({ id: "1700000000000000000" }, "It"), []);
  assert.equal(check({ id: "1700000000000000" }, "It").length, 1);
  assert.equal(check({ id: "7", no: ID }, "It").length, 2);
});

test("a model's schema may have the bounds of a 64-bit integer", async (t) => {
  const { url } = await mockServer(t, (_, response) => {
    const choices = [{ message: { content: `{"id": ${ID}}` } }];
    response.setHeader("content-type", "application/json").end(JSON.stringify({ choices }));
  });
  const { call } = await startAutomation(t);
  const workflow_yaml = `name: ids
description: A test
blocks:
  - id: ask
    type: LLMCall
    inputs:
      {provider: openai, model: m, api_key: fake, api_url: "${url}", prompt: Which?,
       response_schema: {type: object, properties: {id: {type: integer, maximum: 9223372036854775807}}}}
outputs: {id: {value: "{{ blocks.ask.response.id }}"}}`;
  const { error, outputs } = await call("execute_inline_workflow", { workflow_yaml });
  assert.deepEqual([error, outputs], [undefined, { id: ID }]);
});

test("a step workflow keeps the digits that it is written with, and its schema's bounds", async () => {
  const ids = `name: ids
steps:
  - {id: save, type: WriteJSONState, inputs: {path: s, data: {ids: [${ID}, 0x10]}}}
  - {id: tell, output_schema: {type: integer, maximum: 9223372036854775807}}`;
  const [save, tell] = (await compileSteps(new YamlDocument(ids), ["WriteJSONState"])).plan.steps;
  assert.deepEqual(save.task.inputs.data, { ids: [ID, 16] });
  assert.equal(await findMismatch(tell.outputSchema, ID), undefined);
});
