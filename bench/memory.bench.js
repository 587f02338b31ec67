// A query in a scope of 100 memories, as the store around it grows, and against the least that it could cost.
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { Memory } from "../src/memory/service.ts";
import { createLog } from "../src/support/log.ts";
import { readSettings } from "../src/support/settings.ts";
import { compare, fromRoot, report, sandbox } from "./harness.js";
import { connectStdio } from "./rpc.js";

const PER_SCOPE = 100;
const VOCABULARY = 5000;
const ROUNDS = 500;

let seed = 1;
function random() {
  seed = (seed * 48_271) % 2_147_483_647;
  return seed / 2_147_483_647;
}
/** Word frequencies follow Zipf's law, as in real text. */
const words = (count) => Array.from({ length: count }, () => `w${Math.floor(VOCABULARY ** random())}`);
const scopeOf = (number) => ({ palace: "p", wing: "w", room: `r${number}`, compartment: "c" });
const scopes = Array.from({ length: 1000 }, () => Array.from({ length: PER_SCOPE }, () => words(30).join(" ")));
const queries = Array.from({ length: ROUNDS }, () => words(4));
const scopeIn = (round) => round % 100;

async function serverWith(records) {
  const box = sandbox({ WORKFLOWS_DASHBOARD: "off" });
  const settings = readSettings(box.env, box.cwd);
  const memory = new Memory(settings, createLog(settings));
  for (const [number, texts] of scopes.slice(0, records / PER_SCOPE).entries()) {
    const record = { format: "structured", memories: texts.map((content) => ({ content })) };
    await memory.call({ operation: "ingest", scope: scopeOf(number), record });
  }
  await memory.close();
  return connectStdio(fromRoot("dist/server.js"), box);
}

const ask = (server, radius) => async (round) => {
  const query = { text: queries[round].join(" "), radius };
  const { error } = await server.call("memory", { operation: "query", scope: scopeOf(scopeIn(round)), query });
  if (error) throw new Error(error.message);
};

/** The same texts in a plain FTS5 table, with the scope as a column that weighs nothing. */
function bareSearch() {
  const db = new Sqlite(join(sandbox().home, "bare.db"));
  db.exec("create virtual table notes using fts5(scope, content, tokenize=porter)");
  const insert = db.prepare("insert into notes values (?, ?)");
  db.transaction(() => {
    for (const [number, texts] of scopes.entries()) for (const text of texts) insert.run(`s${number}`, text);
  })();
  const search = db.prepare("select rowid, content from notes where notes match ? order by bm25(notes, 0, 1) limit 10");
  return (round) => search.all(`scope:s${scopeIn(round)} AND (${queries[round].join(" OR ")})`);
}

const [small, large] = [await serverWith(10_000), await serverWith(100_000)];
const emptyCall = () => large.request("ping");
for (const radius of [0, 1]) {
  const [among10k, among100k] = await compare(ROUNDS, ask(small, radius), ask(large, radius));
  report(`query at radius ${radius}, among 100,000 against 10,000`, { value: among100k, floor: among10k, atMost: 3 });
}
const [exact, wide, statement, empty] = await compare(ROUNDS, ask(large, 0), ask(large, 1), bareSearch(), emptyCall);
for (const [radius, value] of [exact, wide].entries()) {
  report(`query at radius ${radius}, against bare FTS5 and an empty call`, {
    value,
    floor: statement + empty,
    atMost: 2,
  });
}
await Promise.all([small.close(), large.close()]);
