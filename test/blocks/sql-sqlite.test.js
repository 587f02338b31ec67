import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import Sqlite from "better-sqlite3";
import { sql } from "../../src/blocks/sql.ts";
import { blockBench } from "../support/blocks.js";
import { eventually } from "../support/eventually.js";

const bench = blockBench();
const run = (inputs) => bench.run(sql, { engine: "sqlite", path: ":memory:", ...inputs });
const model = { table: "t", columns: { a: {} } };

test("pragmas are laid over the defaults", async () => {
  const text = "SELECT * FROM pragma_journal_mode, pragma_synchronous, pragma_foreign_keys, pragma_page_size";
  const read = async (path, sqlite_pragmas) =>
    Object.values((await run({ path, sqlite_pragmas, sql: text })).outputs.rows[0]);
  assert.deepEqual(await read("a.db"), ["wal", 1, 1, 4096]);
  assert.deepEqual(await read("b.db", { FOREIGN_KEYS: false, synchronous: "FULL", page_size: 8192 }), [
    "wal",
    2,
    0,
    8192,
  ]);
});

test("a database that exists keeps its journal mode, and a query leaves its bytes alone", async () => {
  const path = join(bench.cwd, "theirs.db");
  new Sqlite(path).exec("CREATE TABLE t (a)").close();
  const bytes = readFileSync(path);
  const modes = async (sqlite_pragmas) =>
    (await run({ path, sqlite_pragmas, sql: "SELECT * FROM pragma_journal_mode, pragma_synchronous" })).outputs.rows[0];
  assert.deepEqual(await modes(), { journal_mode: "delete", synchronous: 2 });
  assert.deepEqual(readFileSync(path), bytes);
  await run({ path, sql: "INSERT INTO t VALUES (1)" });
  assert.equal((await modes()).journal_mode, "delete");
  assert.equal((await modes({ journal_mode: "wal" })).journal_mode, "wal");
  assert.deepEqual(await modes(), { journal_mode: "wal", synchronous: 1 });
});

test("each block has a memory database of its own", async () => {
  const { outputs } = await run({ init_sql: "CREATE TABLE t (a)", sql: "INSERT INTO t VALUES ('x;y')" });
  assert.deepEqual([outputs.affected_rows, outputs.last_insert_id], [1, 1]);
  assert.match((await run({ sql: "SELECT * FROM t" })).failure, /no such table/);
});

test("a script may define a trigger", async () => {
  const trigger = "CREATE TABLE t (a); CREATE TRIGGER g AFTER INSERT ON t BEGIN UPDATE t SET a = a + 1; END;";
  await run({ path: "trigger.db", sql: `${trigger} INSERT INTO t VALUES (1)` });
  assert.deepEqual((await run({ path: "trigger.db", sql: "SELECT a FROM t" })).outputs.rows, [{ a: 2 }]);
});

test("more writers than workers all reach a new file", async () => {
  const insert = { path: "busy.db", init_sql: "CREATE TABLE IF NOT EXISTS t (a)", sql: "INSERT INTO t VALUES (1)" };
  await Promise.all(Array.from({ length: 12 }, () => run({ ...insert, timeout: 120 })));
  assert.equal((await run({ path: "busy.db", sql: "SELECT * FROM t" })).outputs.row_count, 12);
});

test("inputs that make no sense are refused before anything runs", async () => {
  const cases = [
    [{}, /exactly one of sql and model/],
    [{ sql: "SELECT 1", model, op: "select" }, /exactly one of sql and model/],
    [{ sql: "SELECT 1", path: "" }, /needs a path/],
    [{ sql: "SELECT 1", engine: "postgresql" }, /needs a host and a database/],
    [{ sql: "SELECT 1; SELECT 2" }, /must stand alone/],
    [{ sql: "SELECT :nam", params: { name: 1 } }, /no value for "nam". Did you mean "name"/],
    [{ sql: "SELECT 1", sqlite_pragmas: { "a; b": 1 } }, /sqlite_pragmas/],
    [{ model }, /needs an op/],
    [{ model, op: "delete", where: {} }, /needs where/],
    [{ model, op: "delete", where: { a: {} } }, /names no operator/],
    [{ model, op: "upsert", data: { a: 1 } }, /needs conflict/],
    [{ model, op: "select", where: { a: { "= 1 OR 1 =": 1 } } }, /unknown operator/],
    [{ model, op: "select", where: { a: [1] } }, /write \{in:/],
    [{ model, op: "select", order: ["a:desc; DROP TABLE t"] }, /must be asc or desc/],
  ];
  for (const [inputs, expected] of cases) assert.match((await run(inputs)).failure, expected);
});

test("a query does not outlive a killed server", async (t) => {
  const path = join(bench.cwd, "orphan.db");
  const database = new Sqlite(path, { timeout: 0 });
  t.after(() => database.close());
  database.exec("PRAGMA journal_mode = WAL; CREATE TABLE t (a)");
  const isLocked = () => {
    try {
      return !database.exec("BEGIN IMMEDIATE; ROLLBACK");
    } catch {
      return true;
    }
  };
  const text = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) INSERT INTO t SELECT count(*) FROM n";
  const program = `import { runOnSqlite } from "./src/blocks/sql/sqlite.ts";
    await runOnSqlite({ path: process.argv[1], pragmas: {} }, [{ text: "${text}", values: [] }], new AbortController().signal);`;
  const server = spawn(process.execPath, ["--import", "tsx", "--input-type=module", "-e", program, path]);
  t.after(() => server.kill());
  await eventually(isLocked);
  server.kill("SIGKILL");
  await once(server, "exit");
  await eventually(() => !isLocked());
  assert.deepEqual(database.prepare("SELECT * FROM t").all(), []);
});
