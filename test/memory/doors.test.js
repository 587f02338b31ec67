import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { memory } from "../../src/blocks/memory.ts";
import { blockBench } from "../support/blocks.js";
import { makeRepository } from "../support/git.js";
import { needsPostgres } from "../support/postgres.js";
import { scratchFolder, scratchProject, writeFiles } from "../support/scratch.js";
import { startServer } from "../support/server.js";
import { postgresForSuite, SCOPE } from "./stores.js";

const INGEST = { operation: "ingest", scope: SCOPE, record: { content: "note", confidence: "0.9" } };
const QUERY = { operation: "query", scope: SCOPE, query: { text: "note" } };

test("the tools answer as text and as structure, and mark a refusal", async (t) => {
  const { call, callTool } = await startServer(t, scratchProject());
  const { results } = await call("project_onboard", { scope: SCOPE, ingest: INGEST.record });
  assert.deepEqual((await call("memory", QUERY)).memories, [{ id: results[0].result.id, content: "note" }]);
  const { isError, content, structuredContent } = await callTool("memory", { operation: "query" });
  assert.equal(isError, true);
  assert.deepEqual(JSON.parse(content[0].text), structuredContent);
});

test("the tools refuse a number that the client may have rounded, and store nothing", async (t) => {
  const { call } = await startServer(t, scratchProject());
  const record = { format: "structured", memories: [{ content: "note", metadata: { order: 2 ** 63 } }] };
  for (const { error } of [
    await call("memory", { ...INGEST, record }),
    await call("project_onboard", { scope: SCOPE, ingest: record }),
  ])
    assert.match(error.message, /^MEM_SCHEMA_VALIDATION_FAILED.*past 2\^53.*as text/);
  assert.deepEqual((await call("memory", QUERY)).memories ?? [], []);
});

test("without better-sqlite3 the step tools work, and the memory says how to mend it", async (t) => {
  const project = scratchProject({
    files: { "no-addons.cjs": 'process.dlopen = () => { throw new Error("no binary"); };' },
    env: { NODE_OPTIONS: "--require ./no-addons.cjs" },
  });
  const { call, start } = await startServer(t, project);
  assert.match(
    (await call("memory", QUERY)).error.message,
    /^MEM_STORE_UNAVAILABLE.*"npm run install" in .*better-sqlite3,/s,
  );
  assert.equal((await start({ name: "w", steps: [{ id: "a" }] })).status, "running");
});

test("the example tells the agent where to recall its lessons", async (t) => {
  const { start } = await startServer(t, scratchProject());
  const example = readFileSync(new URL("../../examples/learn-from-the-past.yaml", import.meta.url), "utf8");
  const { active } = await start(example, { inputs: { task: "add refunds", project: "shop" } });
  assert.match(active[0].instruction, /scope_token "project".*add refunds.*wing: "shop"/);
});

test("the project token finds a lesson from any room and folder of its repository, and of no other", async (t) => {
  const project = scratchProject({ files: { "api/a": "" } });
  makeRepository(project);
  const inFolder = async (cwd) => {
    const { call } = await startServer(t, { ...project, cwd });
    return (request) => call("memory", { scope_token: "project", ...request });
  };
  const [top, api, other] = await Promise.all([project.cwd, join(project.cwd, "api"), scratchFolder()].map(inFolder));
  const found = async (call, scope) =>
    ((await call({ operation: "query", scope, query: { text: "retry" } })).memories ?? [])
      .map(({ content }) => content)
      .sort();
  await top({ operation: "ingest", record: { content: "Retry twice" } });
  const { id } = await api({ operation: "ingest", scope: { room: "uploads" }, record: { content: "Uploads retry" } });
  for (const scope of [undefined, { room: "billing" }])
    assert.deepEqual(await found(top, scope), ["Retry twice", "Uploads retry"]);
  assert.deepEqual(await found(other), []);
  await top({ operation: "archive", record: { ids: [id] } });
  assert.deepEqual(await found(api), ["Retry twice"]);

  writeFiles(project.home, { ".workflows/memory-scopes.yml": JSON.stringify({ tokens: { project: SCOPE } }) });
  await top({ operation: "ingest", scope: SCOPE, record: { content: "Our own retry" } });
  assert.deepEqual(await found(other), ["Our own retry"]);
});

test("the block gives the full result, and fails when the memory refuses", async () => {
  const { run } = blockBench();
  const { manage } = (await run(memory, INGEST)).outputs.result;
  assert.deepEqual([manage.operation, manage.stored_count, manage.relation_id], ["store", 1, null]);
  assert.equal((await run(memory, QUERY)).outputs.result.query.memories[0].confidence, 0.9);
  const failure = "MEM_OPERATION_FAILED: record.ids is required.";
  const outputs = { success: false, error: failure, operation: "archive", result: {} };
  assert.deepEqual(await run(memory, { operation: "archive", record: {} }), { outputs, failure });
});

describe("PostgreSQL", needsPostgres, () => {
  const postgres = postgresForSuite();

  test("the block's own connection inputs choose the store", async () => {
    const { run } = blockBench();
    const connection = { host: "127.0.0.1", port: postgres.server.port, username: "postgres" };
    const found = async (inputs) => (await run(memory, { ...QUERY, ...inputs })).outputs.result.query.memories.length;
    await run(memory, { ...INGEST, ...connection });
    assert.deepEqual([await found(connection), await found({})], [1, 0]);
  });
});
