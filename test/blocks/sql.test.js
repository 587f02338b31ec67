import assert from "node:assert/strict";
import { after, before, beforeEach, describe, test } from "node:test";
import { sql } from "../../src/blocks/sql.ts";
import { blockBench } from "../support/blocks.js";
import { eventually } from "../support/eventually.js";
import { needsMariadb, startMariadb } from "../support/mariadb.js";
import { needsPostgres, startPostgres } from "../support/postgres.js";
import { valuesStayText } from "./sql-values.js";

const ENGINES = {
  sqlite: {
    slow: "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n",
    many: "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n",
    huge: "SELECT zeroblob(50000000)",
    types: ["SELECT 9007199254740993 big, 7 small, 1.5 part, x'00ff' bytes, 1e999 far", { far: "Infinity" }],
  },
  postgresql: {
    needs: needsPostgres,
    start: startPostgres,
    username: "postgres",
    slow: "SELECT pg_sleep(600)",
    running: "SELECT 1 FROM pg_stat_activity WHERE query = 'SELECT pg_sleep(600)'",
    many: "SELECT generate_series(1, 1000000000)",
    huge: "SELECT repeat('x', 50000000)",
    types: [
      `SELECT 9007199254740993 big, 7::bigint small, 1.50 part, '\\x00ff'::bytea bytes, 0.12345678901234567891 fine,
        '2030-01-02 03:04:05.123456'::timestamp at, ARRAY['2030-01-02'::date, NULL] days, '1 day'::interval span`,
      { fine: "0.12345678901234567891", at: "2030-01-02T03:04:05.123456", days: ["2030-01-02", null], span: "1 day" },
    ],
  },
  mariadb: {
    needs: needsMariadb,
    start: startMariadb,
    username: "root",
    slow: "SELECT BENCHMARK(9999999999, MD5(1))",
    running: "SELECT 1 FROM information_schema.processlist WHERE info LIKE 'SELECT BENCHMARK%'",
    many: "SELECT seq FROM seq_1_to_1000000000",
    huge: "SELECT repeat('x', 15000000) a, repeat('x', 15000000) b, repeat('x', 15000000) c",
    types: [
      `SELECT 9007199254740993 big, 7 small, 1.50 part, x'00ff' bytes, 0.12345678901234567891 fine,
        TIMESTAMP '2030-01-02 03:04:05.123456' at, DATE '2030-01-02' day`,
      { fine: "0.12345678901234567891", at: "2030-01-02T03:04:05.123456", day: "2030-01-02" },
    ],
  },
};

const PETS = "CREATE TABLE pets (id INTEGER PRIMARY KEY, name TEXT); INSERT INTO pets VALUES (1, 'Rex'), (2, 'Tom')";
const BOOKS = {
  table: "books",
  columns: {
    id: { primary: true, auto: "uuid" },
    title: { required: true },
    shelf: { default: "it's \\ new" },
    pages: { type: "integer", default: 0, check: "pages >= 0" },
    lent: { type: "boolean", default: false },
    notes: { type: "json" },
    added: { type: "timestamp", auto: "created" },
    touched: { type: "timestamp", auto: "updated" },
  },
  indexes: [
    { columns: ["title"], unique: true },
    { columns: ["shelf", "pages"], order: "desc" },
  ],
};

for (const [engine, { needs = {}, start, username, ...queries }] of Object.entries(ENGINES)) {
  describe(engine, needs, () => {
    const bench = blockBench();
    let server;
    let target;
    let files = 0;
    before(async () => {
      server = await start?.();
    });
    after(() => server?.stop());
    beforeEach(async () => {
      target = server
        ? { host: "127.0.0.1", port: server.port, username, database: (await server.createDatabase()).name }
        : { path: `new/folder/${++files}.db` };
    });

    const attempt = (inputs, context) => bench.run(sql, { engine, ...target, ...inputs }, context);
    async function run(inputs) {
      const { outputs, failure } = await attempt(inputs);
      assert.equal(failure, undefined);
      return outputs;
    }
    const books = (op, inputs) => run({ model: BOOKS, op, ...inputs });
    const titles = async (inputs) =>
      (await books("select", { order: ["title"], ...inputs })).rows.map((row) => row.title);
    async function shelve() {
      await books("schema");
      await books("insert", { data: { title: "Ash", pages: 10, shelf: null } });
      await books("insert", { data: { title: "Birch", pages: 20 } });
      await books("insert", { data: { title: "Cedar", pages: 30, lent: true } });
    }

    test("columns that share a name are all kept", async () => {
      const text = "SELECT a.id, b.id, 7 AS id_1 FROM pets a JOIN pets b ON a.id < b.id";
      const { columns, rows } = await run({ init_sql: PETS, sql: text });
      assert.deepEqual([columns, rows], [["id_2", "id", "id_1"], [{ id_2: 1, id: 2, id_1: 7 }]]);
    });

    test("a long integer keeps its digits, bound as a number or as text, and inside JSON", async () => {
      const ids = [1234567890123456800, "1234567890123456789"];
      await run({ sql: "CREATE TABLE t (id BIGINT, doc JSON)" });
      for (const id of ids) await run({ sql: "INSERT INTO t VALUES (?, ?)", params: [id, `[${id}]`] });
      for (const id of ids) {
        const { rows } = await run({ sql: "SELECT * FROM t WHERE id = ?", params: [id] });
        assert.deepEqual(rows, [{ id: String(id), doc: engine === "sqlite" ? `[${id}]` : [id] }]);
      }
    });

    test("a query gives rows, columns and counts", async () => {
      const { execution_time_ms, ...outputs } = await run({ init_sql: PETS, sql: "SELECT * FROM pets WHERE id = 1;" });
      const counts = { row_count: 1, affected_rows: 0, last_insert_id: null };
      const rows = [{ id: 1, name: "Rex" }];
      assert.deepEqual(outputs, { rows, columns: ["id", "name"], ...counts, success: true, engine });
      assert.ok(execution_time_ms > 0);
      assert.deepEqual((await run({ sql: "SELECT name FROM pets WHERE id = 9" })).columns, ["name"]);
      assert.equal((await run({ sql: "-- all\nWITH p AS (SELECT * FROM pets) SELECT * FROM p" })).row_count, 2);
    });

    test("every placeholder style binds, and look-alikes stay text", async () => {
      await run({ sql: PETS });
      const styles = [
        ["id > ? AND name = ?", [0, "Tom"]],
        ["id > %s AND name = %s", [0, "Tom"]],
        ["name = $2 AND id > $1 AND id <> $1", [0, "Tom"]],
        ["name = :name AND id > :least AND id <> :least", { least: 0, name: "Tom", unused: 1 }],
      ];
      for (const [where, params] of styles) {
        const text = `SELECT id, '? :x $1 %s;' AS t /* ? */ FROM pets WHERE ${where}; -- :y`;
        assert.deepEqual((await run({ sql: text, params })).rows, [{ id: 2, t: "? :x $1 %s;" }]);
      }
    });

    test("a write counts its rows, binds despite a final semicolon, and may return rows", async () => {
      const name = "Robert'); DROP TABLE pets; -- \\ 🐕";
      const inserted = await run({ init_sql: PETS, sql: "INSERT INTO pets VALUES (?, ?);", params: [3, name] });
      assert.deepEqual([inserted.row_count, inserted.affected_rows], [1, 1]);
      const deleted = await run({ sql: "DELETE FROM pets WHERE id = ? RETURNING name", params: [3] });
      assert.deepEqual([deleted.rows, deleted.affected_rows], [[{ name }], 1]);
      assert.equal((await run({ sql: "UPDATE pets SET name = ?", params: [5] })).affected_rows, 2);
      assert.equal((await run({ sql: "SELECT name FROM pets" })).rows[0].name, "5");
    });

    test("a script runs whole, with zero counts, and binds too", async () => {
      assert.equal((await run({ sql: PETS })).row_count, 0);
      assert.equal((await run({ sql: "DELETE FROM pets WHERE id = 2;" })).affected_rows, 0);
      await run({
        sql: "BEGIN; DELETE FROM pets WHERE id = ?; INSERT INTO pets VALUES (?, 'x'); COMMIT",
        params: [1, 8],
      });
      assert.deepEqual((await run({ sql: "SELECT id FROM pets" })).rows, [{ id: 8 }]);
    });

    test("an error is a crash that names the cause", async () => {
      const { outputs, failure, crashed } = await attempt({ sql: "SELECT * FROM nowhere WHERE 1 = ?", params: [1] });
      assert.match(failure, /nowhere/);
      assert.deepEqual([crashed, outputs.rows, outputs.success], [true, [], true]);
      assert.match((await attempt({ sql: "SELECT ?, ?", params: [1] })).failure, /takes 2 .* holds 1/);
      assert.match((await attempt({ sql: `${PETS}; DELETE FROM nowhere` })).failure, /nowhere/);
      assert.ok((await attempt({ sql: "DELETE FROM pets WHERE id = ?; DELETE FROM pets" })).crashed);
    });

    test("values come back as plain JSON, with no digit lost", async () => {
      const [text, own] = queries.types;
      const expected = [{ big: "9007199254740993", small: 7, part: 1.5, bytes: "AP8=", ...own }];
      assert.deepEqual((await run({ sql: text })).rows, expected);
      assert.deepEqual((await run({ sql: `${text} WHERE 1 = ?`, params: [1] })).rows, expected);
    });

    test("a result past the limits is refused while it is read", async () => {
      assert.match((await attempt({ sql: queries.many })).failure, /limit of 100,000 rows or 10 MiB/);
      assert.match((await attempt({ sql: queries.huge })).failure, /limit of 100,000 rows or 10 MiB/);
    });

    test("a slow query holds up no other, and stops on time-out and on cancel", async () => {
      const isRunning = async () => (await server.query(queries.running)).rows.length > 0;
      const cancel = new AbortController();
      const slow = attempt({ sql: queries.slow }, { signal: cancel.signal });
      if (server) await eventually(isRunning);
      assert.equal((await run({ sql: "SELECT 1" })).row_count, 1);
      cancel.abort(new Error("cancelled"));
      await assert.rejects(slow, /cancelled/);
      assert.match((await attempt({ sql: queries.slow, timeout: 0.5 })).failure, /timed out after 0.5 s/);
      if (server) await eventually(async () => !(await isRunning()));
    });

    test("a model's table is created once, and an insert fills in the rest", async () => {
      assert.deepEqual([(await books("schema")).row_count, (await books("schema")).row_count], [1, 1]);
      const { rows, affected_rows } = await books("insert", { data: { title: "Ash", notes: { tags: ["é", 1] } } });
      assert.match(rows[0].id, /^[0-9a-f]{32}$/);
      assert.equal(affected_rows, 1);
      const [{ added, touched, ...book }] = (await books("select")).rows;
      const notes = engine === "sqlite" ? '{"tags": ["\\u00e9", 1]}' : { tags: ["é", 1] };
      const lent = engine === "postgresql" ? false : 0;
      assert.deepEqual(book, { id: rows[0].id, title: "Ash", shelf: "it's \\ new", pages: 0, lent, notes });
      assert.match(added, /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d/);
      assert.match(touched, /^\d{4}-\d\d-\d\dT/);
      for (const data of [{ title: "Ash" }, { title: null }, { title: "Elm", pages: -1 }]) {
        assert.ok((await attempt({ model: BOOKS, op: "insert", data })).crashed);
      }
    });

    test("where, order, limit and offset select what they say", async () => {
      await shelve();
      const cases = [
        [{ pages: 20 }, "Birch"],
        [{ pages: { ">": 10, "<=": 30 }, lent: false }, "Birch"],
        [{ pages: { "==": 10 } }, "Ash"],
        [{ pages: { "!=": 10, "<>": 20 } }, "Cedar"],
        [{ pages: { not: 10, "<": 30, ">=": 0 } }, "Birch"],
        [{ title: "ash" }, ""],
        [{ title: { like: "%r%" } }, "Birch Cedar"],
        [{ title: { ILIKE: "aS_" } }, "Ash"],
        [{ title: { in: ["Ash", "Cedar"] } }, "Ash Cedar"],
        [{ title: { in: [] } }, ""],
        [{ shelf: null }, "Ash"],
        [{ shelf: { is: null } }, "Ash"],
        [{ shelf: { not: null } }, "Birch Cedar"],
        [{ shelf: { is: "set" } }, "Birch Cedar"],
      ];
      for (const [where, expected] of cases) assert.equal((await titles({ where })).join(" "), expected);
      assert.deepEqual(await titles({ order: ["pages:desc"], limit: "2" }), ["Cedar", "Birch"]);
      assert.deepEqual(await titles({ offset: 2 }), ["Cedar"]);
      assert.deepEqual((await books("select", { columns: ["pages"], where: { lent: true } })).rows, [{ pages: 30 }]);
    });

    test("update, upsert and delete change only their rows, and keep ids and creation times", async () => {
      await shelve();
      const ash = async () => (await books("select", { where: { title: "Ash" } })).rows[0];
      const first = await ash();
      assert.equal((await books("update", { where: { pages: { "<": 30 } }, data: { shelf: "top" } })).row_count, 2);
      assert.notEqual((await ash()).touched, first.touched);
      const upserted = await books("upsert", { data: { title: "Ash", pages: 11 }, conflict: ["title"] });
      assert.deepEqual([upserted.rows, upserted.affected_rows], [[{ id: first.id }], 1]);
      assert.deepEqual({ ...(await ash()), touched: 0 }, { ...first, pages: 11, shelf: "top", touched: 0 });
      await books("upsert", { data: { title: "Elm" }, conflict: ["title"] });
      assert.equal((await books("delete", { where: { shelf: "top" } })).affected_rows, 2);
      assert.deepEqual(await titles(), ["Cedar", "Elm"]);
    });

    test("integer keys number themselves, references cascade, and odd names stay names", async () => {
      const odd = 'a"b`c ? $1; --';
      const parent = { table: odd, columns: { id: { type: "integer", primary: true } } };
      const link = { type: "integer", references: `${odd}.id`, on_delete: "cascade" };
      const child = { table: "order", columns: { [odd]: link, raw: { type: "blob" } } };
      await run({ model: parent, op: "schema" });
      await run({ model: child, op: "schema" });
      const { rows, last_insert_id } = await run({ model: parent, op: "insert", data: {} });
      assert.deepEqual([rows, last_insert_id], [[{ id: 1 }], 1]);
      await run({ model: child, op: "insert", data: { [odd]: 1, raw: "a\\b" } });
      assert.equal((await run({ model: child, op: "select", where: { [odd]: 1, raw: "a\\b" } })).row_count, 1);
      await run({ model: parent, op: "delete", where: { id: 1 } });
      assert.equal((await run({ model: child, op: "select", order: [odd] })).row_count, 0);
    });

    valuesStayText(engine, (inputs, values) => bench.runTemplate(sql, { engine, ...target, ...inputs }, values));

    if (!start) return;

    test("TLS is optional only where the mode says so", async () => {
      assert.equal((await run({ sql: "SELECT 1", ssl: "prefer" })).row_count, 1);
      assert.match((await attempt({ sql: "SELECT 1", ssl: "require" })).failure, /does not support/);
    });

    test("a wrong database or a lost connection is a crash", async () => {
      assert.match((await attempt({ sql: "SELECT 1", database: "absent" })).failure, /absent/);
      const hangUp = engine === "mariadb" ? "KILL CONNECTION_ID()" : "SELECT pg_terminate_backend(pg_backend_pid())";
      assert.match((await attempt({ sql: hangUp })).failure, /killed|terminating/);
    });
  });
}
