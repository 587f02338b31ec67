import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ioQueueStats } from "../../src/blocks/files/io-queue.ts";
import { mergeJsonState } from "../../src/blocks/merge-json-state.ts";
import { readJsonState } from "../../src/blocks/read-json-state.ts";
import { writeJsonState } from "../../src/blocks/write-json-state.ts";
import { projectWith, startAutomation } from "../support/automation.js";
import { blockBench } from "../support/blocks.js";

test("state is written with sorted keys and read back", async () => {
  const { run, cwd } = blockBench();
  const [path, data] = [join(cwd, "a/s.json"), { b: [1, {}], 9: null, 10: "é" }];
  const text = '{\n  "10": "é",\n  "9": null,\n  "b": [\n    1,\n    {}\n  ]\n}\n';
  const { outputs } = await run(writeJsonState, { path: "a/s.json", data });
  assert.deepEqual(outputs, { path, size_bytes: Buffer.byteLength(text) });
  assert.equal(readFileSync(path, "utf8"), text);
  assert.deepEqual((await run(readJsonState, { path })).outputs, { data, found: true, path });
});

test("a missing file is empty state unless it is required", async () => {
  const { run, cwd } = blockBench();
  const path = join(cwd, "s.json");
  assert.deepEqual(await run(readJsonState, { path }), { outputs: { data: {}, found: false, path } });
  assert.match((await run(readJsonState, { path, required: true })).failure, /not found/);
  assert.match((await run(mergeJsonState, { path, updates: {}, create_if_missing: false })).failure, /not found/);
});

test("merging recurses into maps, replaces the rest and treats every key as data", async () => {
  const { run } = blockBench({ files: { s: '\uFEFF{"m": {"a": 1, "l": [1]}, "n": {"x": 1}}\r\n' } });
  const updates = JSON.parse('{"m": {"l": [2]}, "n": null, "__proto__": {"p": 1}}');
  const { outputs } = await run(mergeJsonState, { path: "s", updates });
  assert.equal(JSON.stringify(outputs.merged_data), '{"m":{"a":1,"l":[2]},"n":null,"__proto__":{"p":1}}');
  assert.equal(outputs.created, false);
});

test("a merge leaves the file's other numbers as they are spelled", async () => {
  const members = ['"a": 1234567890123456789', '"b": 2.0', '"c": -1e400', '"d": "\\" 2.0"', '"e": 1'];
  const { run, cwd } = blockBench({ files: { s: `{${members.slice(0, -1)}, "e": 0.10}` } });
  const { outputs } = await run(mergeJsonState, { path: "s", updates: { e: 1 } });
  assert.equal(readFileSync(join(cwd, "s"), "utf8"), `{\n  ${members.join(",\n  ")}\n}\n`);
  assert.equal(outputs.merged_data.b, 2);
});

test("a file that is not a JSON object is never merged over", async () => {
  const { run, cwd } = blockBench({ files: { list: "[]", torn: '{"a": 1' } });
  assert.match((await run(mergeJsonState, { path: "list", updates: {} })).failure, /must hold a JSON object/);
  assert.match((await run(mergeJsonState, { path: "torn", updates: {} })).failure, /not valid JSON/);
  assert.equal(readFileSync(join(cwd, "torn"), "utf8"), '{"a": 1');
});

test("concurrent merges lose nothing, and are counted", async () => {
  const { run } = blockBench();
  const before = ioQueueStats();
  const merges = Array.from({ length: 20 }, (_, n) => run(mergeJsonState, { path: "s", updates: { [n]: n } }));
  assert.equal(ioQueueStats().queue_size, 20);
  await Promise.all([...merges, run(writeJsonState, { path: ".", data: {} })]);
  assert.equal(Object.keys((await run(readJsonState, { path: "s" })).outputs.data).length, 20);
  assert.deepEqual(ioQueueStats(), {
    total_operations: before.total_operations + 21,
    successful_operations: before.successful_operations + 20,
    failed_operations: before.failed_operations + 1,
    queue_size: 0,
  });
});

/** Node's arguments for a process that does something in its turn at the file `s`. */
function holder({ env }, deed) {
  const script = `const { inTurn } = await import("./src/blocks/files/io-queue.ts");
    const { readSettings } = await import("./src/support/settings.ts");
    const context = { signal: new AbortController().signal, settings: readSettings(${JSON.stringify(env)}, ".") };
    await inTurn("s", context, () => { ${deed} });`;
  return ["--import", "tsx", "--input-type=module", "-e", script];
}

test("a process that is stuck in its turn holds up only that file, and not for ever", async (t) => {
  const bench = blockBench();
  const stuck = spawn(
    process.execPath,
    holder(bench, "console.log(); return new Promise(() => process.stdin.resume())"),
  );
  t.after(() => stuck.kill());
  await once(stuck.stdout, "data");
  assert.equal((await bench.run(writeJsonState, { path: "other", data: {} })).failure, undefined);
  const { timeout } = AbortSignal;
  t.mock.method(AbortSignal, "timeout", () => timeout.call(AbortSignal, 1));
  assert.match((await bench.run(writeJsonState, { path: "S", data: {} })).failure, /another Stepgate process/);
});

test("a file block needs no runs folder", async () => {
  const bench = blockBench({ env: { WORKFLOWS_RUNS_DIR: join(process.execPath, "runs") } });
  await bench.run(mergeJsonState, { path: "s", updates: { a: 1 } });
  assert.deepEqual(JSON.parse(readFileSync(join(bench.cwd, "s"), "utf8")), { a: 1 });
});

test("two servers that merge into one file lose nothing, though a third process died in its turn", async (t) => {
  const project = projectWith();
  assert.equal(spawnSync(process.execPath, holder(project, "process.exit(7)")).status, 7);

  const servers = await Promise.all([0, 1].map(() => startAutomation(t, project)));
  const merge = (id) => ({ id, type: "MergeJSONState", inputs: { path: "s", updates: { [id]: true } } });
  await Promise.all(servers.map(({ run }, at) => run(Array.from({ length: 60 }, (_, n) => merge(`s${at}_${n}`)))));
  assert.equal(Object.keys(JSON.parse(project.read("s"))).length, 120);
});

test("with the queue turned off, writes pass it by", async () => {
  const { run } = blockBench({ env: { WORKFLOWS_IO_QUEUE_ENABLED: "false" } });
  const before = ioQueueStats();
  assert.equal((await run(writeJsonState, { path: "s", data: {} })).outputs.size_bytes, 3);
  assert.deepEqual(ioQueueStats(), before);
});
