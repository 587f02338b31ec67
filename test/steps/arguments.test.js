import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { mapStrings } from "../../src/base/json.ts";
import { wellFormed } from "../../src/base/well-formed.ts";
import { scratchProject } from "../support/scratch.js";
import { activeIds, startServer } from "../support/server.js";

const NUMBERED = `
name: numbered
inputs: {topic: {type: str}}
steps: [{id: "1", instruction: "About {{inputs.topic}}"}, {id: "2"}, {id: "2.1"}]`;

test("the step tools read JSON text as a map, a whole number as text, and a choice in any case", async (t) => {
  const { start, report, call, status } = await startServer(t, scratchProject());
  const run = await start(NUMBERED, { inputs: '{"topic": "cats"}', title: 2030, cwd: "", path: null });
  assert.equal(run.active[0].instruction, "About cats");
  const second = await report(run, 1, { status: "Success", ticket: String(run.active[0].ticket), output: '{"a": 1}' });
  assert.deepEqual(activeIds(second), ["2"]);
  assert.equal((await status(run, { cursor: 0 })).steps[0].output, '{"a": 1}');
  assert.deepEqual(activeIds(await call("rewind", { run_id: run.run_id, to_step_id: 1 })), ["1"]);
  assert.equal((await call("list_runs", { query: 2030, only_incomplete: "true" })).total, 1);
});

test("a workflow may be given as the map that its YAML spells", async (t) => {
  const { call } = await startServer(t, scratchProject());
  assert.deepEqual(activeIds(await call("start_workflow", { yaml: { name: "map", steps: [{ id: "a" }] } })), ["a"]);
  const blocks = [{ id: "q", type: "Prompt", inputs: { prompt: "How many" } }];
  const document = { name: "ask", description: "Asks", blocks };
  assert.equal((await call("validate_workflow_yaml", { yaml_content: document })).valid, true);
  assert.equal((await call("execute_inline_workflow", { workflow_yaml: document })).status, "paused");
});

test("what has no plain meaning is refused by name", async (t) => {
  const { start, report } = await startServer(t, scratchProject());
  for (const inputs of ["topic=cats", "[1]", '{"topic": '])
    assert.match((await start(NUMBERED, { inputs })).refused.message, /inputs must be a map/);
  const deep = `${'{"topic":'.repeat(50_000)}1${"}".repeat(50_000)}`;
  assert.equal((await start(NUMBERED, { inputs: deep })).refused.code, "limit_exceeded");
  const run = await start(NUMBERED, { inputs: { topic: "cats" } });
  assert.match((await report(run, 2.1)).refused.message, /step_id must be text, not 2.1/);
  assert.match((await report(run, 1, { status: "done" })).refused.message, /status must be "success"/);
});

test("the automation and memory tools are as forgiving", async (t) => {
  const ask = `
name: ask
description: Asks
tags: [asking]
blocks: [{id: q, type: Prompt, inputs: {prompt: How many}}]
outputs: {answer: {value: "{{blocks.q.outputs.response}}"}}`;
  const { call } = await startServer(t, scratchProject({ files: { ".workflows/ask.yaml": ask } }));
  assert.deepEqual((await call("list_workflows", { tags: "asking", format: "JSON" })).workflows, ["ask"]);
  const { job_id } = await call("execute_workflow", { workflow: "ask", inputs: "null", timeout: "" });
  assert.equal(String((await call("resume_workflow", { job_id, response: 3 })).outputs.answer), "3");

  const scope = { palace: "acme", wing: "shop", room: 2030, compartment: "notes" };
  const ingest = { format: "Structured", memories: { content: "404 means gone", metadata: '{"by": "ci"}' } };
  assert.equal((await call("project_sync", { scope, ingest, archive: "" })).status, "completed");
  const query = JSON.stringify({ text: 404, as_of: "", limits: { items: "5" } });
  const { memories } = await call("memory", { operation: "Query", scope, query, scope_token: "", record: "" });
  assert.equal(memories[0].content, "404 means gone");
  await call("memory", { operation: "archive", scope, record: { ids: memories[0].id } });
  assert.equal((await call("memory", { operation: "query", scope, query })).found, false);
});

test("half of a surrogate pair is neither taken in nor handed on", async (t) => {
  const halved = 'name: halved\ndescription: "D \\ud83d"\nsteps: [{id: a, instruction: "cut \\ud83d"}, {id: b}]';
  const project = scratchProject({ files: { ".workflows/halved.yaml": halved } });
  const { client, callTool, call, report, status } = await startServer(t, project);
  const { structuredContent: run, content } = await callTool("start_workflow", { workflow: "halved" });
  assert.equal(run.active[0].instruction, "cut \ufffd");
  assert.doesNotMatch(content[0].text, /\\ud83d|\p{Surrogate}/u);
  await report(run, "a", { output: { "\ude00": "😀 \ud83d \\ud83d" } });
  assert.deepEqual((await status(run)).steps[0].output, { "\ufffd": "😀 \ufffd \\ud83d" });
  assert.doesNotMatch(JSON.stringify(await client.listPrompts()), /\\ud83d/);

  await call("memory", { operation: "ingest", scope_token: "project", record: { content: "note \ud83d" } });
  const { memories } = await call("memory", { operation: "query", scope_token: "project", query: { text: "note" } });
  assert.equal(memories[0].content, "note \ufffd");
});

test("mending changes nothing but halves of pairs", () => {
  const text = fc.string({ unit: fc.constantFrom("\\", "u", "d83d", "\ud83d", "\ude00", '"', "a") });
  const mend = (each) => each.toWellFormed();
  fc.assert(
    fc.property(text, text, (key, item) => {
      const value = { [key]: [item] };
      assert.deepEqual(wellFormed(value), mapStrings(value, mend, mend));
    }),
  );
});
