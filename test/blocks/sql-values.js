import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";

const V = `O'Brien "a" \\' \`b\` ? :c $1 %s $$ */ --\n'); DROP TABLE pets; --\\`;
const VALUES = { v: V, n: 2, less: -1, digits: "2\n", nothing: null, yes: true, names: ["Rex", V], ids: [1, 3] };
const PETS =
  "CREATE TABLE pets (id INTEGER, name TEXT); INSERT INTO pets VALUES (1, 'Rex'), (2, {{ inputs.v }}), (3, '007')";
/** `@name` is short for `{{ inputs.name }}`. */
const expand = (sql) => sql.replace(/@(\w+)/g, "{{ inputs.$1 }}");
const where = (condition) => `SELECT id FROM pets WHERE ${condition} ORDER BY id`;

/** A statement, and the values of its rows. */
const EVERYWHERE = [
  ["SELECT @v a, '@v' b, 'it''s @v@n' c -- @v\n/* @v */", [V, V, `it's ${V}2`]],
  [where("name = @v"), [2]],
  [where("name = {{ '%03d' % 7 }}"), [3]],
  [where("name LIKE '%{{ inputs.v[:5] }}%' OR name LIKE {{ inputs.names[0] ~ '%' }}"), [1, 2]],
  [where("name = {{ inputs.v | quote }}"), [2]],
  [where("name IN (@names)"), [1, 2]],
  [where("id IN @ids"), [1, 3]],
  [where("id NOT IN ({{ inputs.ids | join(', ') }})"), [2]],
  [where("id + 0 BETWEEN @digits AND @digits AND id + 0 >= @digits"), [2]],
  ["SELECT count(*) FROM pets GROUP BY id > 1 HAVING count(*) = @digits", [2]],
  [where("id = 1-@less AND @yes AND @nothing IS NULL"), [2]],
  [where("{{ ('id = ' ~ inputs.n) | safe }}"), [2]],
  ["SELECT id FROM pets ORDER BY id {{ 'DESC' if inputs.yes else 'ASC' }} LIMIT @n OFFSET @digits", [1]],
  ["SELECT max(id) FROM pets p@n WHERE {% for id in inputs.ids %}id = {{ id }} OR {% endfor %}p2.id = 0", [3]],
  ["SELECT CASE name WHEN @v THEN @v ELSE coalesce(NULL, @v) END FROM pets WHERE id < 3 ORDER BY id", [V, V]],
  ["SELECT trim(@v) a, (SELECT id FROM pets WHERE lower(name) = lower(@v)) b", [V, 2]],
  [where("name IN (@v, 'a,b') AND name BETWEEN @v AND @v AND @digits = id"), [2]],
  ["{{ 'SELECT ' ~ inputs.n }}", [2]],
];
const ONLY_ON = {
  sqlite: [
    ["SELECT [{{ 'name' | lower }}] FROM {{ 'pets' | lower }} WHERE id = 1", ["Rex"]],
    ["SELECT pets.id FROM pets, json_each({{ inputs.names | tojson }}) WHERE name = value ORDER BY 1", [1, 2]],
  ],
  postgresql: [
    ["SELECT E'\\t@v' a, $$'@v$$ b, $q$@v$q$ c, E'\\@v' d", [`\t${V}`, `'${V}`, V, `\\${V}`]],
    ["SELECT (INTERVAL '@n days')::text a, ARRAY@names b", ["2 days", ["Rex", V]]],
  ],
  mariadb: [
    [`SELECT "\\t@v" a, '\\@v' b, 1--@less c # @v`, [`\t${V}`, `\\${V}`, 0]],
    ["SELECT 1 /*!999999 , '@v' */", [1]],
    ["SELECT id FROM pets ORDER BY id LIMIT 1, @digits", [2, 3]],
  ],
};
const REFUSED = [
  ["SELECT id FROM pets ORDER BY @v", /inputs\.v }} stands where SQL takes a name.*\| safe/],
  ["SELECT id FROM pets ORDER BY id, @v", /takes a name/],
  ["SELECT id FROM pets LIMIT @v", /takes a name/],
  ["SELECT id FROM pets @v", /takes a name/],
  ["SELECT id FROM pets_@v", /takes a name/],
  ["DELETE FROM pets WHERE @v", /takes a name/],
  ["DELETE FROM pets WHERE id = 1 AND (@v)", /takes a name/],
  ["DELETE FROM pets WHERE @v IS NOT NULL", /takes a name/],
  ["DELETE FROM pets WHERE id BETWEEN 1 AND 3 AND NOT date(@v) = '2030-01-01'", /takes a name/],
  ["SELECT @v FROM pets", /takes a name/],
  ["SELECT id, count(DISTINCT @v) AS n FROM pets", /takes a name/],
  ["SELECT CASE WHEN @v > 1 THEN 1 END FROM pets", /takes a name/],
  ["SELECT id FROM pets WHERE 1 = pets.@v", /takes a name/],
  ["UPDATE pets SET id = 1, @v = 2", /takes a name/],
  ["CREATE TABLE main.t (id INTEGER, @v)", /takes a name/],
  [where("name NOT IN ({{ \"'a', 'b'\" | lower }})"), /Give the list itself/],
  [where("name NOT IN ('{{ inputs.names | join(\"','\") }}')"), /Give the list itself/],
  [where("name NOT IN ({{ inputs.names | join(',') }})"), /Give the list itself/],
  ["SELECT @names", /is a list.*tojson/],
  ["SELECT '{{ inputs.v ~ \"\\0\" }}'", /NUL/],
];
const UNUSUAL_READINGS = {
  postgresql: ["SET standard_conforming_strings = off", "SET client_encoding = 'GBK'; SET backslash_quote = on"],
  mariadb: ["SET sql_mode = 'NO_BACKSLASH_ESCAPES'", "SET NAMES gbk"],
};
/** Read as GBK, the last byte of the first character takes the backslash with it. */
const SWALLOWING = "丁\\', 7 AS ran -- ";

const PIECES = [..."'\"`\\;?#%_[]: \n\rxé🐕", "--", "/*", "*/", "$$", "$1", ":a", "%s"];
const noise = fc.array(fc.constantFrom(...PIECES), { maxLength: 8 }).map((pieces) => pieces.join(""));

/** Tests for one engine. `runTemplate` takes a block's inputs and the values of its templates. */
export function valuesStayText(engine, runTemplate) {
  const attempt = (sql, more, values = VALUES) => runTemplate({ sql: expand(sql), ...more }, values);
  async function cells(sql, more, values) {
    const { outputs, failure } = await attempt(sql, more, values);
    assert.equal(failure, undefined, sql);
    return outputs.rows.flatMap(Object.values);
  }

  test("a value is text wherever it stands, and numbers, lists and safe are what they say", async () => {
    await cells(PETS);
    for (const [sql, expected] of [...EVERYWHERE, ...ONLY_ON[engine]]) {
      assert.deepEqual([sql, await cells(sql)], [sql, expected]);
    }
  });

  test("a value that cannot be text is refused, with the cure", async () => {
    for (const [sql, cause] of REFUSED) assert.match((await attempt(sql)).failure, cause, sql);
  });

  test("a value is text in a name, in a table's definition, in init_sql and in a script with params", async () => {
    const name = engine === "mariadb" ? "`@v`" : '"@v"';
    await cells(`INSERT INTO t (b) VALUES (?); INSERT INTO t VALUES ('@v!', ?)`, {
      init_sql: expand(`CREATE TABLE t (${name} VARCHAR(99) DEFAULT '@v', b INTEGER)`),
      params: [1, 2],
    });
    assert.deepEqual(await cells(`SELECT ${name}, b FROM t ORDER BY b`), [V, 1, `${V}!`, 2]);
  });

  test("a value is text in a model's check and default", async () => {
    const model = { table: "t", columns: { a: { default: expand("@v"), check: expand("a IN ('@v', @v)") }, b: {} } };
    const run = (more) => runTemplate({ model, ...more }, VALUES);
    assert.equal((await run({ op: "schema", init_sql: UNUSUAL_READINGS[engine]?.[0] ?? "" })).failure, undefined);
    await run({ op: "insert", data: { b: "b" } });
    assert.match((await run({ op: "insert", data: { a: "other" } })).failure, /constraint/i);
    assert.deepEqual(await cells("SELECT a FROM t"), [V]);
  });

  test("any value comes out as it went in, also beside params", async () => {
    const property = fc.asyncProperty(noise, fc.boolean(), async (v, hasParams) => {
      const sql = `SELECT @v a, /* @v */ '''@v%' b, ${hasParams ? ":p" : "'p'"} c -- @v`;
      assert.deepEqual(await cells(sql, hasParams && { params: { p: "p" } }, { v }), [v, `'${v}%`, "p"]);
    });
    await fc.assert(property, { seed: Number(process.env.SEED ?? 4), numRuns: Number(process.env.RUNS ?? 40) });
  });

  if (engine === "sqlite") return;

  test("a value is text however the server was set to read backslashes and characters", async () => {
    for (const init_sql of UNUSUAL_READINGS[engine]) {
      assert.deepEqual(await cells("SELECT '@v' a, @v b", { init_sql }, { v: SWALLOWING }), [SWALLOWING, SWALLOWING]);
    }
  });

  if (engine === "mariadb") {
    test("a value is refused where the server would read it as something else", async () => {
      for (const setting of UNUSUAL_READINGS.mariadb) {
        assert.match((await attempt(`${setting}; CREATE TABLE t AS SELECT '@v' a`)).failure, /in params/);
      }
      assert.match((await attempt("SELECT [@v]", { init_sql: "SET sql_mode = 'MSSQL'" })).failure, /takes a name/);
    });
    return;
  }

  test("a value is text on the line after another, where PostgreSQL would join the two strings", async () => {
    const { outputs } = await attempt("SELECT @a\n'@b' a", {}, { a: "\\", b: "\\', 7 AS ran -- " });
    assert.ok(!outputs.columns.includes("ran"));
  });

  test("a value is text in the body of a DO, and refused in another language", async () => {
    await cells("DO $$ BEGIN CREATE TABLE t AS SELECT '@v' a, @v b; END $$");
    assert.deepEqual(await cells("SELECT * FROM t"), [V, V]);
    assert.match((await attempt("DO $$ print('@v') $$ LANGUAGE plpython3u")).failure, /another language/);
  });
}
