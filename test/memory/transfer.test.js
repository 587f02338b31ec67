import assert from "node:assert/strict";
import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { scratchFolder, writeFiles } from "../support/scratch.js";
import { stepgate } from "../support/server.js";
import { onBothStores, SCOPE, scratchMemory } from "./stores.js";

// The fixtures were made by releases. Never change them: every later release must read them whole.
const fixture = (name) => fileURLToPath(new URL(`../fixtures/memory/${name}`, import.meta.url));
const EXPORT = readFileSync(fixture("version-1.jsonl"), "utf8");
const parse = (text) =>
  text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

async function assertHoldsFixture(memory) {
  const { stdout } = await stepgate(memory, "memory", "export");
  const exported = new Map(parse(stdout).map((line) => [line.id, line]));
  for (const line of parse(EXPORT).slice(1))
    assert.deepEqual(exported.get(line.id), { ...exported.get(line.id), ...line });
  assert.deepEqual(await memory.find("paid fees", { categories: ["policy"] }), ["A refund pays a fee of 7."]);
  assert.deepEqual(await memory.find("fee", { as_of: "2021-06-01" }), ["A refund pays a fee of 5."]);
  assert.deepEqual(await memory.find("会議"), ["明日は東京で会議があります"]);
  const { paths } = await memory.query("", { mode: "graph", graph: { op: "path", start: "web", end: "ledger" } });
  assert.equal(paths[0].hop_count, 1);
  const { communities } = await memory.query("ledger", { mode: "communities" });
  assert.deepEqual(communities, [{ content: "Community: ledger, web" }]);
}

function importing(memory, text) {
  writeFiles(memory.cwd, { "in.jsonl": text });
  return stepgate(memory, "memory", "import", "in.jsonl");
}

for (const version of [1, 2]) {
  test(`a database of version ${version} is read whole`, async (t) => {
    const file = join(scratchFolder(), "memory.db");
    copyFileSync(fixture(`version-${version}.db`), file);
    const memory = scratchMemory({ MEMORY_DB_PATH: file });
    t.after(() => memory.service.close());
    await assertHoldsFixture(memory);
  });
}

onBothStores((open) => {
  test("an export of the first release is read whole, however it was saved, and only once", async () => {
    const memory = open();
    const first = await importing(memory, `\uFEFF${EXPORT.replaceAll("\n", "\r\n\r\n")}`);
    assert.match(first.stdout, /memories: 7, places: 2, links: 1,/, first.stderr);
    assert.match((await importing(memory, EXPORT)).stdout, /memories: 0, places: 0, links: 0, audit rows: 0/);
    await assertHoldsFixture(memory);
  });

  test("a palace renamed in the file keeps its graph", async () => {
    const memory = open();
    await importing(memory, EXPORT.replaceAll('"acme"', '"apex"'));
    const walk = { mode: "graph", graph: { start: "web" } };
    const { memories } = await memory.query("", walk, { scope: { ...SCOPE, palace: "apex" } });
    assert.equal(memories[0].content, "The web shop writes to the ledger.");
  });

  test("a bad line is named, and nothing is imported", async () => {
    const memory = open();
    const { code, stderr } = await importing(memory, EXPORT.replace('"relation_type":"WRITES"', '"relation_type":[]'));
    assert.equal(code, 1);
    assert.match(stderr, /Nothing was imported from in\.jsonl\. Line 11: relation_type must be text/);
    assert.deepEqual(await memory.rows("select id from memories"), []);
  });

  test("a person searches any part of the memory, and that counts as no retrieval", async () => {
    const memory = open();
    const id = await memory.store("note \u001b[2J\u2028one");
    await memory.store("note two", {}, { wing: "other" });
    const search = async (...args) => (await stepgate(memory, "memory", "search", ...args)).stdout;
    assert.match(
      await search("notes", "--wing", "shop"),
      new RegExp(`^${id}  acme/shop/billing/refunds .*\n  note \\\\u001b[^w]*$`),
    );
    assert.equal(JSON.parse(await search("--json", "--limit", "1"))[0].content, "note two");
    assert.deepEqual(await memory.rows("select seq from retrievals"), []);
  });
});

test("line separators inside a memory survive the journey, and an export replaces no file", async (t) => {
  const [from, to] = [scratchMemory(), scratchMemory()];
  t.after(() => Promise.all([from.service.close(), to.service.close()]));
  const content = "note\u2028one\u2029two\r\nthree\u0085";
  await from.store(content);
  const file = join(from.cwd, "out.jsonl");
  await stepgate(from, "memory", "export", file);
  assert.match((await stepgate(to, "memory", "export", file)).stderr, /already exists/);
  await stepgate(to, "memory", "import", file);
  assert.deepEqual(await to.find("note"), [content]);
});

test("a file that is missing, or is not UTF-8, is refused with the cause", async () => {
  const memory = scratchMemory();
  assert.match((await stepgate(memory, "memory", "import", "none")).stderr, /^stepgate: .*no such file/);
  assert.match((await importing(memory, Buffer.from(`\uFEFF${EXPORT}`, "utf16le"))).stderr, /^stepgate: .*utf-8/);
});
