import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import Sqlite from "better-sqlite3";
import { stemmer } from "stemmer";

const ROOTS = "relat hop fil condition digit sens troubl form control adopt electr agre happ gener".split(" ");
const ENDINGS = "s ed ing ies y e ly ational ization iveness fulness ical alize ement ion ous ility ance er".split(" ");

// Stems are stored, so another version of the package must give the same ones.
test("stems agree with SQLite's own Porter tokenizer", () => {
  const prose = readFileSync(new URL("../../LICENSE", import.meta.url), "utf8").toLowerCase();
  const words = [...prose.match(/[a-z]+/g), ...ROOTS.flatMap((root) => ENDINGS.map((ending) => root + ending))];
  const db = new Sqlite(":memory:");
  db.exec("create virtual table t using fts5(x, tokenize=porter); create virtual table v using fts5vocab(t, instance)");
  db.prepare("insert into t values (?)").run(words.join(" "));
  assert.deepEqual(words.map(stemmer), db.prepare("select term from v order by offset").pluck().all());
});
