import assert from "node:assert/strict";
import { test } from "node:test";
import { BLOCK_TYPES } from "../../src/blocks/registry.ts";
import { loadWorkflow } from "../../src/workflow/load.ts";
import { blocksDocument, shell } from "../support/automation.js";

const load = (text) => loadWorkflow(text, BLOCK_TYPES);
const HEAD = "name: test\ndescription: A test\nblocks:\n";

test("scalars are read as Python reads them, and the last repeated key wins with a warning", async () => {
  const values = "[yes, No, on, OFF, y, n, 0644, 0o644, 1e3, 1.5e+3, 1_000, 0x1f, 1:30, ~, 2026-01-02]";
  const { plan, warnings } = await load(
    `${HEAD}  - id: a\n    type: Shell\n    inputs:\n      v: lost\n      v: ${values}\n`,
  );
  assert.deepEqual(plan.steps[0].task.inputs.v, [
    true,
    false,
    true,
    false,
    "y",
    "n",
    420,
    "0o644",
    "1e3",
    1500,
    1000,
    31,
    90,
    null,
    "2026-01-02",
  ]);
  assert.deepEqual(
    warnings.map(({ line }) => line),
    [8],
  );
});

test("a file with a BOM, CRLF, comments, anchors, empty keys and a bare version loads like a clean one", async () => {
  const clean = `version: "1.0"\n${HEAD}  - {id: a, type: Shell, inputs: {command: "x\\ny\\n"}}\n  - {id: b, type: Shell, inputs: {command: "x\\ny\\n"}}\n`;
  const saved = `\uFEFF# Note\n---\nversion: 1.0\ninputs:\n${HEAD}  - &base\n    id: a\n    type: Shell\n    depends_on:\n    inputs:\n      command: |\n        x\n        y\n  - <<: *base\n    id: b\n`;
  const contentOf = async (text) => ({ ...(await load(text)), locate: undefined });
  assert.deepEqual(await contentOf(saved.replaceAll("\n", "\r\n")), await contentOf(clean));
});

test("each block sits one wave after its latest dependency, wherever it is written", async () => {
  const blocks = [
    shell("d", "x", { depends_on: ["a", "c"] }),
    shell("a", "x"),
    shell("c", "x", { depends_on: ["b"] }),
    shell("b", "x"),
  ];
  const { plan } = await load(blocksDocument(blocks));
  assert.deepEqual(
    plan.steps.map(({ id, stage }) => `${id}${stage}`),
    ["a0", "b0", "c1", "d2"],
  );
});

const MISTAKES = [
  [[shell("a", "x"), shell("a", "x")], /Duplicate block id "a"/],
  [[shell("build", "x"), shell("b", "x", { depends_on: ["biuld"] })], /no block\. Did you mean "build"/],
  [[shell("a", "x"), shell("b", "x", { depends_on: ["a", { block: "a" }] })], /on "a" twice/],
  [[shell("a", "x", { depends_on: ["b"] }), shell("b", "x", { depends_on: ["a"] })], /cycle keeps "a" and "b"/],
  [[shell("Bad-Id", "x")], /blocks\[0\]\.id must match/],
  [[shell("a", "x", { max_parallel: 21 })], /max_parallel must be <= 20/],
  [[shell("a", "{{inputs.who}}", { depend_on: [] })], /no declared input[\s\S]*Did you mean "depends_on"/],
  [[shell("a", "{{blocks.b.stdout}}")], /names no block/],
  [[shell("a", "{{blocks.a}}")], /needs a field/],
  [[shell("a", "{{each.value}}")], /only for a block with for_each/],
  [[shell("a", "{{input.who}}")], /no known namespace\. Did you mean "inputs"/],
];
for (const [blocks, message] of MISTAKES) {
  test(`a mistake is refused at load: ${message.source}`, () => assert.rejects(load(blocksDocument(blocks)), message));
}

test("a default must be of its input's type, and an output is never a bare string", async () => {
  await assert.rejects(
    load(blocksDocument([shell("a", "x")], { inputs: { n: { type: "num", description: "x", default: "5" } } })),
    /not of its type/,
  );
  await assert.rejects(load(`${HEAD}  - {id: a, type: Shell}\noutputs: {x: text}`), /outputs\.x must be a map/);
});

test("only plain references in a block's inputs are checked at load", async () => {
  const blocks = [
    shell("a", "{{ inputs.no }} {{inputs.no|quote}} {% raw %}{{no.no}}{% endraw %}", { condition: "{{inputs.no}}" }),
  ];
  assert.equal((await load(blocksDocument(blocks, { outputs: { x: "{{blocks.no.no}}" } }))).plan.name, "test");
});

test("file outputs on a block that is not a Shell are ignored, with a warning", async () => {
  const block = { id: "a", type: "Prompt", outputs: { x: { type: "str", path: "x" } } };
  const { plan, warnings } = await load(blocksDocument([block]));
  assert.equal(plan.steps[0].task.fileOutputs, undefined);
  assert.match(warnings[0].message, /Only a Shell block/);
});

test("a misspelt blocks key is named as such", () =>
  assert.rejects(load(HEAD.replace("blocks", "block")), /Did you mean "blocks"/));
