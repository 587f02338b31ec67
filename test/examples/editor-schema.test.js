import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Ajv } from "ajv";
import { CORE_SCHEMA, load, mergeTag } from "js-yaml";
import { EDITOR_SCHEMAS } from "../../scripts/editor-schema.js";
import { BLOCK_TYPES } from "../../src/blocks/registry.ts";
import { loadWorkflow } from "../../src/workflow/load.ts";
import { readProjectFile } from "../../src/workflow/project-file.ts";
import { scratchFolder } from "../support/scratch.js";
import { stepExamples } from "./step-examples.js";

const shipped = JSON.parse(readFileSync(EDITOR_SCHEMAS.steps.file, "utf8"));
const validate = new Ajv({ allowUnionTypes: true }).compile(shipped);

async function verdicts(text) {
  const loader = await loadWorkflow(text, BLOCK_TYPES).then(Boolean, () => false);
  return { loader, editor: validate(load(text, { schema: CORE_SCHEMA.withTags(mergeTag) })) };
}

const withStep = (keys) => `name: a\nsteps: [{id: a, ${keys}}]`;

test("the shipped schemas are current; if not, run npm run generate", () => {
  for (const { file, text } of Object.values(EDITOR_SCHEMAS))
    assert.deepEqual(JSON.parse(readFileSync(file, "utf8")), JSON.parse(text));
});

test("an editor accepts what the loader accepts", async () => {
  const documents = [
    ...stepExamples.map(({ text }) => text),
    "name: 2026-01-02\nversion: 1.10\ntags: [1, true]\nx-mine: {a: 1}\nsteps: [{id: 1, args: 1.10}, {id: 2, uses: 1}]",
    "name: a\ninputs: {bare: , empty: {type: , required: }, full: {type: num, default: 1, required: no}}\nsteps: [{id: a}]",
    withStep('max_attempts: "3", verify: true, verify_timeout: " 1.5 ", approval: Yes, interactive: 0'),
    withStep(`output_schema: '{"type": "object"}'`),
    `${withStep("x-note: 1, description: , interactive: '', next: []")}\ninputs:\ntags:`,
  ];
  for (const text of documents) assert.deepEqual(await verdicts(text), { loader: true, editor: true }, text);
});

test("an editor and the loader agree on every key that is left empty", async () => {
  const keysOf = ({ properties }) => Object.keys(properties).filter((key) => !["id", "name", "steps"].includes(key));
  const documents = [
    ...keysOf(shipped.properties.steps.items).map((key) => withStep(`${key}: `)),
    ...keysOf(shipped).map((key) => `${withStep("")}\n${key}:`),
    ...["verify: []", "verify: ' '", "approval: ''", "output_schema: {}"].map(withStep),
  ];
  for (const text of documents) {
    const { loader, editor } = await verdicts(text);
    assert.equal(editor, loader, text);
  }
});

test("an editor marks the mistakes of shape that the loader refuses", async () => {
  const documents = [
    "steps: [{id: a}]",
    "name: a\nsteps: []",
    "name: a\nsteps: [{id: }]",
    "name: a\njumps: forward\nsteps: [{id: a}]",
    "name: a\ninputs: {a: {type: text}}\nsteps: [{id: a}]",
    ...["verfy: x", "max_attempts: 0", "max_attempts: many", "approval: maybe", "approval: 2", "protect: {a: 1}"].map(
      withStep,
    ),
  ];
  for (const text of documents) assert.deepEqual(await verdicts(text), { loader: false, editor: false }, text);
});

test("an editor and the loader agree on stepgate.yaml", async () => {
  const inEditor = new Ajv({ allowUnionTypes: true }).compile(JSON.parse(EDITOR_SCHEMAS.project.text));
  const documents = {
    "commands: {test: true}\nfiles: {tests: a/**, code: [b, 1]}\ncopy: .env\nagents: {}": true,
    "commands:\nfiles:": true,
    "comands: {}": false,
    "commands: {test: [a, b]}": false,
    "files: {tests: []}": false,
  };
  for (const [text, isValid] of Object.entries(documents)) {
    const loader = await readProjectFile(join(scratchFolder({ p: text }), "p")).then(Boolean, () => false);
    assert.deepEqual([loader, inEditor(load(text))], [isValid, isValid], text);
  }
});
