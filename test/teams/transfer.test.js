import assert from "node:assert/strict";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { FileStore } from "../../src/store/files/file-store.ts";
import { newDatabase } from "../store/database.js";
import { AWKWARD, creation, fromTheFuture, nextInstant, noted, notesIn, quiet } from "../store/runs.js";
import { needsPostgres } from "../support/postgres.js";
import { scratchProject } from "../support/scratch.js";
import { stepgate } from "../support/server.js";

function laptop(t) {
  const project = scratchProject();
  const store = new FileStore(project.runsDir, quiet);
  t.after(() => store.close());
  return { ...project, store };
}

/** A parent with a child, and a run by itself. */
async function withRuns(t) {
  const source = laptop(t);
  const { store } = source;
  const parent = await store.create(creation({ kind: "blocks" }));
  const child = await store.create(creation({ parent: { run: parent.id, root: parent.id, step: "work", depth: 1 } }));
  await store.append(parent, [{ type: "childStarted", at: nextInstant(), step: "work", child: child.id }]);
  const single = await store.append(await store.create(creation({ title: AWKWARD })), noted(AWKWARD));
  const file = join(source.cwd, "runs.jsonl");
  const exportAll = () => stepgate(source, "export", "--output", file);
  await exportAll();
  return { source, parent, child, single, file, exportAll };
}

const idsOf = (text) =>
  text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line).run_id);

test(
  "runs go from files to PostgreSQL and back whole, and importing twice changes nothing",
  needsPostgres,
  async (t) => {
    const { file, parent, child, single } = await withRuns(t);
    const exported = readFileSync(file, "utf8");
    assert.deepEqual(idsOf(exported), [child.id, parent.id, single.id]);
    if (process.platform !== "win32") assert.equal(statSync(file).mode & 0o777, 0o600);

    const team = scratchProject({ env: { WORKFLOWS_DATABASE_URL: (await newDatabase()).url } });
    assert.match((await stepgate(team, "import", file)).stdout, /^3 added, 0 updated, 0 unchanged/);
    assert.match((await stepgate(team, "import", file)).stdout, /^0 added, 0 updated, 3 unchanged/);
    assert.equal((await stepgate(team, "export")).stdout, exported);

    const home = laptop(t);
    await stepgate(team, "export", "--output", file);
    await stepgate(home, "import", file);
    assert.deepEqual(await notesIn(home.store, single.id), [AWKWARD]);
  },
);

test("a later export brings a run up to date, unless it has gone another way", async (t) => {
  const { source, single, file, exportAll } = await withRuns(t);
  const target = laptop(t);
  await stepgate(target, "import", file);
  const later = await source.store.append(single, noted("later"));
  await exportAll();
  assert.match((await stepgate(target, "import", file)).stdout, /^0 added, 1 updated, 2 unchanged/);

  await target.store.append(await target.store.load(single.id), noted("here"));
  await source.store.append(later, noted("there"));
  await exportAll();
  const { code, stderr } = await stepgate(target, "import", file);
  assert.equal(code, 1);
  assert.match(stderr, /has gone another way/);
  assert.deepEqual(await notesIn(target.store, single.id), [AWKWARD, "later", "here"]);
});

test("naming a child exports its family, and naming an unknown run spares the last export", async (t) => {
  const { source, parent, child, file } = await withRuns(t);
  assert.deepEqual(idsOf((await stepgate(source, "export", child.id, parent.id)).stdout), [child.id, parent.id]);
  const { code, stderr } = await stepgate(source, "export", "run_0000000000", "--output", file);
  assert.deepEqual([code, idsOf(readFileSync(file, "utf8")).length], [1, 3]);
  assert.match(stderr, /unknown_run/);
});

test("a damaged run is named, and the others are exported", async (t) => {
  const { source, single } = await withRuns(t);
  writeFileSync(join(source.runsDir, `${single.id}.jsonl`), "damaged\n");
  const { code, stdout, stderr } = await stepgate(source, "export");
  assert.deepEqual([code, idsOf(stdout).length], [1, 2]);
  assert.match(stderr, new RegExp(`${single.id}.jsonl was not exported`));
});

test("bad lines are named, and the good ones imported, through a BOM and CRLF", async (t) => {
  const { file } = await withRuns(t);
  const [first, second, third] = readFileSync(file, "utf8").split("\n");
  const future = JSON.parse(third);
  future.history[1].events = fromTheFuture();
  const lines = [first, "", third.slice(0, 99), "[]", JSON.stringify(future), '{"stepgate_export":2}', second];
  writeFileSync(file, `\ufeff${lines.join("\r\n")}`);
  const { code, stdout, stderr } = await stepgate(laptop(t), "import", file);
  assert.deepEqual([code, stdout], [1, "2 added, 0 updated, 0 unchanged, 4 refused.\n"]);
  assert.match(
    stderr,
    /Line 3 .*cut short.*\n.*Line 4 .*not a run.*\n.*Line 5 .*later release.*\n.*Line 6 .*later release/,
  );
});

test("a file that cannot be read or written is named", async (t) => {
  const project = laptop(t);
  for (const args of [
    ["import", "missing.jsonl"],
    ["import", "."],
    ["export", "--output", "missing/runs.jsonl"],
  ]) {
    const { code, stderr } = await stepgate(project, ...args);
    assert.equal(code, 1);
    assert.ok(
      stderr.startsWith(`stepgate: Could not ${args[0] === "import" ? "read" : "write"} ${args.at(-1)}:`),
      stderr,
    );
  }
});
