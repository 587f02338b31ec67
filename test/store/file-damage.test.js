import assert from "node:assert/strict";
import {
  appendFileSync,
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { FileStore } from "../../src/store/files/file-store.ts";
import { newRunId } from "../../src/store/run-id.ts";
import { StorageError } from "../../src/store/storage-error.ts";
import { scratchFolder, writeFiles } from "../support/scratch.js";
import { creation, ended, fromTheFuture, idsIn, noted, noteOf, notesIn, quiet } from "./runs.js";

const ALL = { limit: 100 };
const read = (path) => readFileSync(path, "utf8");

/** A folder with one run of three revisions. Each `open()` is a process that has not seen it yet. */
async function given(t) {
  const folder = join(scratchFolder(), "runs");
  const open = () => {
    const store = new FileStore(folder, quiet);
    t.after(() => store.close());
    return store;
  };
  const store = open();
  const run = await store.append(await store.append(await store.create(creation()), noted("a")), noted("b"));
  await store.close();
  const [history, snapshot] = [".jsonl", ".json"].map((ending) => join(folder, run.id + ending));
  const lines = read(history).trim().split(/\n+/).map(JSON.parse);
  const nextLine = (fields) =>
    `\n${JSON.stringify({ format: 1, revision: 4, id: "next", follows: lines[2].id, ...fields })}\n`;
  return { folder, open, run, id: run.id, history, snapshot, lines, nextLine };
}

test("a record torn at any byte is passed over, and the next writer goes on", async (t) => {
  const { open, id, history, nextLine } = await given(t);
  const whole = readFileSync(history);
  const torn = Buffer.from(nextLine({ events: noted("torn 😀") }));
  for (let length = 1; length < torn.length - 1; length += 3) {
    writeFileSync(history, Buffer.concat([whole, torn.subarray(0, length)]));
    const store = open();
    await store.append(await store.load(id), noted("c"));
    assert.deepEqual(await notesIn(open(), id), ["a", "b", "c"], `cut at ${length}`);
  }
});

test("a record that lacks only its newline wins, and the writer that completes it is told that it lost", async (t) => {
  const { open, id, history, nextLine } = await given(t);
  appendFileSync(history, nextLine({ events: noted("nearly") }).slice(0, -1));
  const store = open();
  assert.equal(await store.append(await store.load(id), noted("c")), undefined);
  assert.deepEqual(await notesIn(open(), id), ["a", "b", "nearly"]);
});

test("of two records for one revision, the first counts", async (t) => {
  const { open, id, history, nextLine } = await given(t);
  appendFileSync(history, nextLine({ events: noted("winner") }) + nextLine({ id: "rival", events: noted("loser") }));
  const store = open();
  await store.append(await store.load(id), noted("c"));
  assert.deepEqual(await notesIn(open(), id), ["a", "b", "winner", "c"]);
});

test("a damaged history is named and left untouched, and other runs keep working", async (t) => {
  const { open, id, history, run } = await given(t);
  const whole = read(history);
  const healthy = await open().create(creation());
  const damages = [
    whole.replace('"note":"a"', "\0\0\0"),
    whole.slice(whole.indexOf("\n", 1)),
    "",
    "not ours\n",
    whole.replace('"step":"work","note"', '"step":"none","note"').concat("\n"),
  ];
  for (const damaged of damages) {
    writeFileSync(history, damaged);
    const store = open();
    await assert.rejects(store.load(id), StorageError);
    await assert.rejects(store.append(run, noted("c")), StorageError);
    const listing = await store.list({}, ALL);
    assert.deepEqual([idsIn(listing), listing.unreadable.map(({ file }) => file)], [[healthy.id], [`${id}.jsonl`]]);
    await store.sweep(false);
    await store.close();
    assert.equal(read(history), damaged);
  }
});

test("a history that an editor saved with CRLF and a BOM reads the same", async (t) => {
  const { open, id, history } = await given(t);
  writeFileSync(history, `\ufeff${read(history).trimStart().replaceAll("\n", "\r\n")}`);
  assert.equal(noteOf(await open().load(id)), "b");
  assert.equal((await open().history(id, 0, 10)).length, 3);
});

test("a run's files copied under another id are no second run, and never write to the first", async (t) => {
  const { open, id, folder, history, snapshot } = await given(t);
  const copy = newRunId();
  copyFileSync(history, join(folder, `${copy}.jsonl`));
  copyFileSync(snapshot, join(folder, `${copy}.json`));
  await assert.rejects(open().load(copy), new RegExp(`is that of ${id}`));
  assert.deepEqual(idsIn(await open().list({}, ALL)), [id]);
});

test("foreign files are named in listings, and never swept", async (t) => {
  const { open, id, folder } = await given(t);
  const foreign = { "notes.txt": "mine", "run_0000000000.json": '{"theirs":true}' };
  writeFiles(folder, foreign);
  mkdirSync(join(folder, "run_1111111111.json"));
  const store = open();
  const listing = await store.list({}, ALL);
  assert.deepEqual(idsIn(listing), [id]);
  for (const name of Object.keys(foreign))
    assert.ok(
      listing.unreadable.some(({ file }) => file === name),
      name,
    );
  assert.deepEqual(await store.sweep(false), []);
  for (const [name, text] of Object.entries(foreign)) assert.equal(read(join(folder, name)), text);
});

test("a stale or damaged snapshot is rebuilt from the history", async (t) => {
  const { open, run, snapshot } = await given(t);
  const stale = read(snapshot);
  await open().append(run, ended("failed"));
  const good = read(snapshot);
  assert.equal(JSON.parse(good).status, "failed");
  for (const bad of [stale, "", "{}", good.slice(0, -10)]) {
    writeFileSync(snapshot, bad);
    const store = open();
    assert.equal((await store.list({}, ALL)).runs[0].status, "failed");
    await store.close();
    assert.equal(read(snapshot), good);
  }
});

test("editing a snapshot changes nothing, and is undone", async (t) => {
  const { open, id, snapshot } = await given(t);
  const good = read(snapshot);
  writeFileSync(snapshot, good.replace('"running"', '"completed"'));
  const store = open();
  assert.equal((await store.load(id)).phase, "running");
  await store.close();
  assert.equal(read(snapshot), good);
});

for (const [removed, left] of [
  ["snapshot", "history"],
  ["history", "snapshot"],
]) {
  test(`deleting the ${removed} by hand deletes the run, and a sweep takes the ${left}`, async (t) => {
    const { open, id, folder, ...files } = await given(t);
    const store = open();
    const run = await store.append(await store.load(id), noted("c"));
    rmSync(files[removed]);
    assert.equal(await store.append(run, noted("d")), undefined);
    assert.deepEqual(await store.list({}, ALL).then(({ total, unreadable }) => [total, unreadable]), [0, []]);
    await store.close();
    assert.equal(existsSync(files[removed]), false);
    utimesSync(files[left], 0, 0);
    assert.equal((await store.sweep(true)).length, 1);
    assert.equal((await store.sweep(false)).length, 1);
    assert.deepEqual(readdirSync(folder, { recursive: true }), [".unfinished"]);
  });
}

test("a sweep takes what a killed process left, but not what a live one may be writing", async (t) => {
  const { open, id, folder } = await given(t);
  const leftovers = [`.${id}.123.tmp`, `${newRunId()}.jsonl`];
  for (const name of leftovers) writeFileSync(join(folder, name), "");
  assert.deepEqual(await open().sweep(false), []);
  for (const name of leftovers) utimesSync(join(folder, name), 0, 0);
  assert.deepEqual((await open().sweep(false)).sort(), leftovers);
});

test("a run that was deleted by hand can be restored", async (t) => {
  const { open, id, snapshot } = await given(t);
  const store = open();
  const records = await store.history(id, 0, 10);
  rmSync(snapshot);
  assert.equal(noteOf(await store.restore(records)), "b");
});

for (const [what, fields] of [
  ["format", { format: 99 }],
  ["event", { events: fromTheFuture() }],
]) {
  test(`a later release's ${what} makes the run read-only, and its files stay as they are`, async (t) => {
    const { open, id, history, snapshot, nextLine } = await given(t);
    appendFileSync(history, nextLine(fields));
    const before = [read(history), read(snapshot)];
    const store = open();
    const run = await store.load(id);
    assert.deepEqual([run.isFromLaterRelease, noteOf(run)], [true, "b"]);
    assert.equal((await store.list({}, ALL)).runs[0].read_only, true);
    await assert.rejects(store.append(run, noted("c")), /later release/);
    await store.close();
    assert.deepEqual([read(history), read(snapshot)], before);
  });
}

test("everything is private to the user", { skip: process.platform === "win32" }, async (t) => {
  const { open, id, folder } = await given(t);
  await open().setLive(id, "output-1", "text");
  for (const name of ["", ...readdirSync(folder, { recursive: true })]) {
    const stats = statSync(join(folder, name));
    assert.equal(stats.mode & 0o777, stats.isDirectory() ? 0o700 : 0o600, name);
  }
});

test("unfinished runs are found without reading the others, and a lost mark is put back", async (t) => {
  const { folder, open, run, id } = await given(t);
  const marks = () => readdirSync(join(folder, ".unfinished"));
  const unfinished = async () => idsIn(await open().list({ statuses: ["running"] }, ALL));
  const store = open();
  const done = await store.append(run, ended("completed"));
  assert.deepEqual([marks(), await unfinished()], [[], []]);

  await store.append(done, [{ type: "runStarted", at: done.updatedAt }]);
  assert.deepEqual([marks(), await unfinished()], [[id], [id]]);

  rmSync(join(folder, ".unfinished", id));
  await open().list({}, ALL);
  assert.deepEqual(await unfinished(), [id]);
  await store.delete(id);
  assert.deepEqual(marks(), []);
});
