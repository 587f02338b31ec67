import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { readFiles } from "../../src/blocks/read-files.ts";
import { blockBench } from "../support/blocks.js";

const read = (files, inputs) => blockBench({ files }).run(readFiles, inputs);
const named = (...names) => Object.fromEntries(names.map((name) => [name, "x"]));
const pathsOf = ({ outputs }) => outputs.files.map(({ path }) => path);

test("one file is read by its absolute path, as if it had no BOM or CRLF", async () => {
  const { run, cwd } = blockBench({ files: { f: "\uFEFFa\r\nb\r\nc" } });
  const { outputs } = await run(readFiles, { path: "f" });
  assert.deepEqual(outputs.files, [{ path: join(cwd, "f"), content: "a\nb\nc", size_bytes: 10 }]);
  assert.deepEqual(Object.keys(outputs), Object.keys(readFiles.outputs));
  assert.equal((await run(readFiles, { path: "f", line_start: 2, line_end: 2 })).outputs.content, "b\n");
});

test("several files come as YAML, sorted by path", async () => {
  const { outputs } = await read({ "a-b": "yes", "a/b": "1\n2\n" }, { patterns: '["a*", "**/b", "a-b"]' });
  assert.equal(
    outputs.content,
    "files:\n- path: a/b\n  content: |\n    1\n    2\n  size_bytes: 4\n- path: a-b\n  content: 'yes'\n  size_bytes: 3\n",
  );
});

test("matches are filtered before they are cut to max_files", async () => {
  const files = named(".env", "a.log", "b/node_modules/m", "c/d/e.test.js", "gen/g", "keep", "t_1", "z1", "z2");
  files[".gitignore"] = "\uFEFFgen/\r\n.gitignore\r\n";
  const inputs = { patterns: ["**/*"], exclude_patterns: ["c*.test.*", "**/t_[!a-z]"], max_files: 3 };
  const result = await read(files, inputs);
  assert.deepEqual([pathsOf(result), result.outputs.patterns_matched], [[".env", "keep", "z1"], 10]);
  assert.deepEqual(pathsOf(await read(files, { patterns: ["gen/*"], respect_gitignore: false })), ["gen/g"]);
});

test("the filters look only below base_path, and parentheses are plain text", async () => {
  const result = await read(named("build/(app)/a"), { patterns: ["(app)/*"], base_path: "build" });
  assert.deepEqual(pathsOf(result), ["(app)/a"]);
});

test("media is base64, and what cannot be read as text is skipped with a reason", async () => {
  const files = {
    "a.png": Buffer.from([0, 1]),
    b: "\0",
    c: "x".repeat(2049),
    d: Buffer.from([0xe9]),
    e: "x".repeat(2047),
  };
  const { outputs } = await read(files, { patterns: ["*"], max_file_size_kb: 2 });
  assert.deepEqual([outputs.files[0].content, outputs.total_files, outputs.total_size_kb], ["AAE=", 2, 1]);
  const reasons = outputs.skipped_files.map(({ path, reason }) => `${path} ${reason}`);
  assert.deepEqual(reasons, ["b binary", "c too_large", "d error"]);
});

test("other encodings are decoded", async () => {
  for (const [encoding, hex, text] of [
    ["latin-1", "e9", "é"],
    ["cp1252", "80", "€"],
    ["utf-16", "feff00e9", "é"],
    ["euc_jp", "a4a2", "あ"],
  ]) {
    assert.equal((await read({ f: Buffer.from(hex, "hex") }, { path: "f", encoding })).outputs.content, text);
  }
});

test("nothing to read, or too much, is an error that says why", async () => {
  const big = Buffer.alloc(7 * 1024 * 1024, "x");
  const { run, cwd } = blockBench({ files: { "a.log": "", big1: big, big2: big, big3: big } });
  symlinkSync("a.log", join(cwd, "link"));
  for (const [inputs, reason] of [
    [{}, /exactly one of path and patterns/],
    [{ path: "a.log", patterns: ["*"] }, /exactly one of path and patterns/],
    [{ path: "absent" }, /not found/],
    [{ path: "link" }, /symbolic link/],
    [{ path: "a.log", encoding: "klingon" }, /Unknown encoding/],
    [{ patterns: ["*.log"] }, /1 left out by the filters/],
    [{ patterns: ["*"], base_path: "absent" }, /not a folder/],
    [{ patterns: ["big*"], max_file_size_kb: 10_240 }, /more than 20 MiB/],
  ]) {
    assert.match((await run(readFiles, inputs)).failure, reason);
  }
});
