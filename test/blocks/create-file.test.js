import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { createFile } from "../../src/blocks/create-file.ts";
import { blockBench } from "../support/blocks.js";

test("a file is created with its folders, and keeps its mode when replaced", async () => {
  const { run, home } = blockBench();
  const path = join(home, "a/b.sh");
  assert.deepEqual(await run(createFile, { path: "~/a/b.sh", content: "é", mode: "750" }), {
    outputs: { path, size_bytes: 2, created: true, content: "é" },
  });
  assert.equal((await run(createFile, { path, content: "new" })).outputs.created, false);
  assert.deepEqual([readFileSync(path, "utf8"), statSync(path).mode & 0o7777], ["new", 0o750]);
  assert.deepEqual(readdirSync(join(home, "a")), ["b.sh"]);
});

test("a numeric mode is used as it is, with a warning if it looks like octal", async () => {
  const { run, cwd } = blockBench();
  const warnings = [];
  const log = { warn: (message) => warnings.push(message) };
  for (const mode of [0o644, 0o600, 0o755, 0o400, 644, 400]) {
    await run(createFile, { path: `f${mode}`, content: "", mode }, { log });
    assert.equal(statSync(join(cwd, `f${mode}`)).mode & 0o7777, mode);
  }
  assert.equal(warnings.length, 2);
  assert.match(warnings[0], /644 sets mode 1204/);
});

test("text is written in the encoding asked for", async () => {
  const { run, cwd } = blockBench();
  const expected = { "latin-1": "e9", utf_8_sig: "efbbbfc3a9", "UTF-16": "fffee900", "utf-16-be": "00e9" };
  for (const [encoding, hex] of Object.entries(expected)) {
    await run(createFile, { path: "f", content: "é", encoding });
    assert.equal(readFileSync(join(cwd, "f"), "hex"), hex);
  }
});

test("what cannot be written is refused by name, and the old file stays", async () => {
  const { run, cwd } = blockBench({ files: { old: "old" } });
  symlinkSync("old", join(cwd, "link"));
  for (const [inputs, reason] of [
    [{ overwrite: false }, /already exists/],
    [{ path: "link" }, /symbolic link/],
    [{ path: "." }, /is a folder/],
    [{ path: "a/b", create_parents: false }, /folder .*a does not exist/],
    [{ encoding: "ascii" }, /"é" cannot be written in ascii/],
    [{ encoding: "shift_jis" }, /Cannot write the encoding/],
    [{ mode: "rw" }, /mode must be octal/],
    [{ content: 5 }, /content must be text/],
  ]) {
    assert.match((await run(createFile, { path: "old", content: "é", ...inputs })).failure, reason);
  }
  assert.equal(readFileSync(join(cwd, "old"), "utf8"), "old");
});
