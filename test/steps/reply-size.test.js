import assert from "node:assert/strict";
import { test } from "node:test";
import { scratchProject } from "../support/scratch.js";
import { startServer } from "../support/server.js";

const MIB = 1024 * 1024;
/** Quotes, backslashes and control characters grow each time they are written as JSON. */
const awkward = (length) => '"\\\u0001😀x'.repeat(Math.floor(length / 6));
const numbered = (count, more) => Array.from({ length: count }, (_, at) => ({ id: `s${at}`, ...more }));

/** Calls tools, and holds every reply to the limit: its text and its structure together. */
async function openMeasured(t) {
  const server = await startServer(t, scratchProject());
  return async (name, args) => {
    const { content, structuredContent } = await server.callTool(name, args);
    const size = JSON.stringify(content).length + JSON.stringify(structuredContent).length;
    assert.ok(size <= 30_000, `${name} answered with ${size} characters`);
    assert.doesNotMatch(content[0].text, /\\ud[89a-f]/, "half a character");
    return structuredContent;
  };
}

async function readWhole(call, args) {
  let text = "";
  for (let offset = 0; offset !== undefined; ) {
    const page = await call("get_run_status", { ...args, offset });
    text += page[args.part ?? "output"];
    offset = page.next_offset;
  }
  return text;
}

test("a long output is shortened wherever it is echoed, and can be read whole in pages", async (t) => {
  const call = await openMeasured(t);
  const steps = [
    { id: "a", max_attempts: 2 },
    { id: "b", uses: "a" },
  ];
  const { run_id } = await call("start_workflow", { yaml: JSON.stringify({ name: "x", steps }) });
  const report = (more) => call("report_step_result", { run_id, step_id: "a", ...more });
  const output = awkward(60_000);
  assert.match((await report({ status: "failure", output })).shortened, /get_run_status, giving step_id/);
  assert.equal(await readWhole(call, { run_id, step_id: "a" }), output);
  assert.equal(await readWhole(call, { run_id, step_id: "a", part: "feedback" }), output);

  const json = { lines: Array(5000).fill("a line") };
  assert.match((await report({ output: json })).active[0].uses.a, /shortened: \d+ characters in all/);
  assert.ok((await call("get_run_status", { run_id })).shortened);
  assert.deepEqual(JSON.parse(await readWhole(call, { run_id, step_id: "a" })), json);
});

test("an output may have 2 MiB and 200 levels", async (t) => {
  const call = await openMeasured(t);
  const { run_id } = await call("start_workflow", { yaml: JSON.stringify({ name: "x", steps: numbered(2) }) });
  const codeFor = async (step_id, output) =>
    (await call("report_step_result", { run_id, step_id, output })).refused?.code;
  const nested = (levels) => JSON.parse("[".repeat(levels) + "]".repeat(levels));
  assert.equal(await codeFor("s0", "é".repeat(MIB + 1)), "limit_exceeded");
  assert.equal(await codeFor("s0", nested(201)), "limit_exceeded");
  assert.equal(await codeFor("s0", "\u0001".repeat(2 * MIB)), undefined);
  assert.equal(await codeFor("s1", nested(200)), undefined);
});

test("a long instruction can be read whole", async (t) => {
  const call = await openMeasured(t);
  const instruction = awkward(30_000);
  const { run_id } = await call("start_workflow", {
    yaml: JSON.stringify({ name: "x", steps: numbered(1, { instruction }) }),
  });
  assert.equal(await readWhole(call, { run_id, step_id: "s0", part: "instruction" }), instruction);
});

test("a cursor leads through all 10,000 steps of a group, of which a reply shows a few", async (t) => {
  const call = await openMeasured(t);
  const steps = numbered(10_000, { group: "all", instruction: "Read one file" });
  const { run_id, active, more_active } = await call("start_workflow", { yaml: JSON.stringify({ name: "x", steps }) });
  assert.equal(active.length + more_active, 10_000);
  const ids = [];
  for (let cursor = "0"; cursor; ) {
    const page = await call("get_run_status", { run_id, cursor });
    ids.push(...page.steps.map(({ id }) => id));
    cursor = page.next_cursor;
  }
  assert.deepEqual(
    ids,
    steps.map(({ id }) => id),
  );
});

test("a listing that does not fit is cut where its cursor goes on", async (t) => {
  const call = await openMeasured(t);
  const started = new Set();
  const document = JSON.stringify({ name: awkward(1000), steps: numbered(1) });
  while (started.size < 30)
    started.add((await call("start_workflow", { yaml: document, title: awkward(1000) })).run_id);
  const listed = [];
  for (let cursor = ""; cursor !== undefined; ) {
    const page = await call("list_runs", { limit: 200, cursor });
    assert.ok(page.runs.length < 30);
    listed.push(...page.runs.map(({ run_id }) => run_id));
    cursor = page.next_cursor;
  }
  assert.deepEqual(listed.sort(), [...started].sort());
});

test("long names, inputs and lists of errors do not overflow a reply", async (t) => {
  const call = await openMeasured(t);
  const steps = numbered(40).map(({ id }) => ({ id: id + awkward(990), group: awkward(990), skill: awkward(990) }));
  const yaml = JSON.stringify({ name: awkward(990), inputs: { a: {} }, steps });
  const { run_id } = await call("start_workflow", { yaml, inputs: { a: awkward(100_000) } });
  assert.equal((await call("get_run_status", { run_id })).status, "running");
  assert.equal((await call("rewind", { run_id, to_step_id: awkward(100_000) })).refused.code, "unknown_step");
  const mistaken = JSON.stringify({ name: "x", steps: numbered(100, { [awkward(1000)]: 1 }) });
  assert.equal((await call("start_workflow", { yaml: mistaken })).refused.code, "invalid_workflow");
});
