import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { describe, test } from "node:test";
import Sqlite from "better-sqlite3";
import { memoryTools } from "../../src/mcp/memory/tools.ts";
import { diagnoseMemory } from "../../src/memory/diagnose.ts";
import { needsPostgres } from "../support/postgres.js";
import { postgresForSuite, scratchMemory } from "./stores.js";

const RESET = { MEMORY_SCHEMA_RESET_MODE: "reset" };
const toolNames = async ({ settings, log }) => (await memoryTools(settings, log)).tools.map(({ name }) => name);

async function assertOff(memory, reason) {
  assert.deepEqual(await toolNames(memory), []);
  assert.match(memory.logged.at(-1), reason);
  assert.match(await diagnoseMemory(memory.settings), reason);
}

test("listing the tools and diagnosing create nothing, and the list takes under 5 KB", async () => {
  const { settings, log, home } = scratchMemory();
  const { tools } = await memoryTools(settings, log);
  assert.deepEqual(
    tools.map(({ name }) => name),
    ["memory", "project_onboard", "project_sync"],
  );
  assert.ok(Buffer.byteLength(JSON.stringify(tools.map(({ wholeSchema, ...listed }) => listed))) <= 5000);
  assert.equal(await diagnoseMemory(settings), undefined);
  assert.deepEqual(readdirSync(home), []);
});

test("the project tools can be hidden", async () => {
  assert.deepEqual(await toolNames(scratchMemory({ WORKFLOWS_ENABLE_PROJECT_TOOLS: "false" })), ["memory"]);
});

describe("SQLite", () => {
  async function fileOfEdition(userVersion) {
    const memory = scratchMemory();
    await memory.store("note");
    await memory.service.close();
    const file = memory.settings.memory.sqliteFile;
    new Sqlite(file).exec(`pragma user_version = ${userVersion}`).close();
    return file;
  }

  test("the file is private to its user", { skip: process.platform === "win32" }, async () => {
    assert.equal(statSync(await fileOfEdition(1001)).mode & 0o777, 0o600);
  });

  test("another epoch is left untouched, until a reset renames it aside", async () => {
    const file = await fileOfEdition(2001);
    const bytes = readFileSync(file);
    await assertOff(scratchMemory({ MEMORY_DB_PATH: file }), /epoch 2.*MEMORY_SCHEMA_RESET_MODE/);
    const { find, service } = scratchMemory({ MEMORY_DB_PATH: file, ...RESET });
    assert.deepEqual(await find("note"), []);
    await service.close();
    const aside = readdirSync(dirname(file)).find((name) => name.includes("epoch2"));
    assert.deepEqual(readFileSync(`${dirname(file)}/${aside}`), bytes);
  });

  test("a newer version is refused, even with a reset", async () => {
    await assertOff(scratchMemory({ MEMORY_DB_PATH: await fileOfEdition(1999), ...RESET }), /Upgrade Stepgate/);
  });

  test("a file that is no database turns the tools off", async () => {
    await assertOff(scratchMemory({}, { "memory.db": "some notes ".repeat(20) }), /not a database.*MEMORY_DB_PATH/);
  });
});

describe("PostgreSQL", needsPostgres, () => {
  const postgres = postgresForSuite();

  test("the first start creates the database, unless told not to, and diagnosing does not", async () => {
    const env = postgres.fresh();
    assert.equal(await diagnoseMemory(scratchMemory(env).settings), undefined);
    await assertOff(scratchMemory({ ...env, MEMORY_DB_AUTO_CREATE: "false" }), /does not exist/);
    assert.equal((await toolNames(scratchMemory(env))).length, 3);
    assert.equal((await toolNames(scratchMemory({ ...env, MEMORY_DB_AUTO_CREATE: "false" }))).length, 3);
  });

  test("another epoch is left untouched, until a reset renames it aside", async () => {
    const env = postgres.fresh();
    const old = scratchMemory(env);
    await old.store("note");
    await old.execute("update edition set epoch = 2");
    await assertOff(scratchMemory(env), /epoch 2/);
    const { find, rows } = scratchMemory({ ...env, ...RESET });
    assert.deepEqual(await find("note"), []);
    const [{ nspname }] = await rows("select nspname from pg_namespace where nspname like '%epoch2%'");
    assert.deepEqual(await rows(`select content from ${nspname}.memories`), [{ content: "note" }]);
  });

  test("an outage is retryable, never falls back to SQLite, and loses nothing", async () => {
    const memory = scratchMemory(postgres.fresh());
    await memory.store("note");
    await postgres.server.halt();
    const { code, retryable } = await memory.refusal("ingest", { record: { content: "note lost" } });
    assert.deepEqual([code, retryable], ["MEM_STORE_UNAVAILABLE", true]);
    await assertOff(memory, /ECONNREFUSED/);
    assert.equal(existsSync(memory.settings.memory.sqliteFile), false);
    await postgres.server.start();
    assert.deepEqual(await memory.find("note"), ["note"]);
  });
});
