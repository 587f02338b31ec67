import assert from "node:assert/strict";
import { chmodSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { applyPatch } from "diff";
import fc from "fast-check";
import { editFile } from "../../src/blocks/edit-file.ts";
import { describeChanges } from "../../src/blocks/files/changes.ts";
import { applyOperation } from "../../src/blocks/files/operations.ts";
import { blockBench } from "../support/blocks.js";

async function edit(content, operations, inputs) {
  const { run, cwd } = blockBench({ files: { f: content } });
  const result = await run(editFile, { path: "f", operations, ...inputs });
  return { ...result, cwd, text: readFileSync(join(cwd, "f"), "utf8") };
}

const replace = (old_text, new_text, count) => ({ type: "replace_text", old_text, new_text, ...(count && { count }) });
const insert = (line_start, content) => ({ type: "insert_lines", line_start, content });
const remove = (line_start, line_end) => ({ type: "delete_lines", line_start, line_end });

test("operations apply in order, and are counted, shown as a diff and backed up", async () => {
  const { outputs, text, cwd } = await edit("a\nb\nc\nd\ne\n", [
    { type: "replace_lines", line_start: "1", line_end: 1, content: "x\nx" },
    replace("x", "$&", 1),
    remove(4, 4),
    insert(6, "z"),
    replace("absent", ""),
  ]);
  assert.equal(text, "$&\nx\nb\nd\ne\nz\n");
  assert.deepEqual(outputs, {
    operations_applied: 5,
    lines_added: 1,
    lines_removed: 1,
    lines_modified: 2,
    diff: "--- a/f\n+++ b/f\n@@ -1,5 +1,6 @@\n-a\n+$&\n+x\n b\n-c\n d\n e\n+z\n",
    backup_path: join(cwd, "f.bak"),
    success: true,
    errors: [],
  });
  assert.equal(readFileSync(outputs.backup_path, "utf8"), "a\nb\nc\nd\ne\n");
});

test("a bad operation changes nothing, unless atomic is off", async () => {
  const operations = JSON.stringify([replace("a", "b"), remove(1, 2)]);
  const whole = await edit("a\n", operations);
  assert.deepEqual([whole.text, whole.crashed, readdirSync(whole.cwd)], ["a\n", true, ["f"]]);
  const part = await edit("a\n", operations, { atomic: false });
  assert.deepEqual([part.text, part.crashed, part.outputs.success], ["b\n", undefined, false]);
  assert.deepEqual(part.outputs.errors, ["Operation 2 (delete_lines): Line 2 is out of range: the file has 1."]);
  assert.match((await edit("", [{ type: "patch" }])).failure, /^Invalid inputs: operations\[0\].patch is required.$/);
});

test("a dry run writes nothing", async () => {
  const { outputs, text, cwd } = await edit("a\n", [replace("a", "b")], { dry_run: true });
  assert.deepEqual([text, readdirSync(cwd), outputs.lines_modified, outputs.backup_path], ["a\n", ["f"], 1, null]);
});

test("a missing file is a crash unless it may be created", async () => {
  const { run, cwd } = blockBench();
  const inputs = { path: "new/f", operations: [insert(1, "a")] };
  assert.match((await run(editFile, inputs)).failure, /not found/);
  assert.equal((await run(editFile, { ...inputs, create_if_missing: true })).outputs.backup_path, null);
  assert.equal(readFileSync(join(cwd, "new/f"), "utf8"), "a");
});

test("a BOM, CRLF and a missing final newline survive", async () => {
  assert.equal((await edit("\uFEFFa\r\nb", [insert(1, "z"), replace("a\nb", "c\nd")])).text, "\uFEFFz\r\nc\r\nd");
  assert.equal((await edit("a\r\nb\n", [replace("b", "c")])).text, "a\r\nc\n");
  const { text, outputs } = await edit("a\r\nb", [insert(3, "c")]);
  assert.deepEqual([text, outputs.lines_added, outputs.lines_modified], ["a\r\nb\r\nc\r\n", 1, 0]);
  assert.match((await edit(Buffer.from([0xe9]), [])).failure, /not valid utf-8/);
});

test("concurrent edits all land, and the file and its backup stay private", async () => {
  const { run, cwd } = blockBench({ files: { f: "end\n" } });
  chmodSync(join(cwd, "f"), 0o600);
  await Promise.all(["a", "b", "c"].map((line) => run(editFile, { path: "f", operations: [insert(1, line)] })));
  assert.equal(readFileSync(join(cwd, "f"), "utf8"), "c\nb\na\nend\n");
  for (const name of ["f", "f.bak"]) assert.equal(statSync(join(cwd, name)).mode & 0o777, 0o600);
});

test("a patch applies only where it says, though its counts may be off", () => {
  const patched = (patch) => applyOperation("a\n\nb\nc\n", { type: "patch", patch });
  assert.equal(patched("@@ -1,9 +1,1 @@\n a\n\n-b\n+B"), "a\n\nB\nc\n");
  assert.equal(patched("@@ -1,0 +2 @@\r\n+x\r\n"), "a\nx\n\nb\nc\n");
  assert.throws(() => patched("@@ -1 +1 @@\n-b\n+B\n"), /Hunk 1 does not match line 1/);
  assert.throws(() => patched("-a\n+b\n"), /no hunk header/);
  assert.throws(() => patched("@@ -1 +1 @@\n-a\n+b\n--- a/g\n+++ b/g\n"), /more than one file/);
});

test("every reported diff, applied as a patch, gives the new text", async () => {
  const text = fc.array(fc.constantFrom("a", "b\n", "c\n", "\n", "-- x\n", "++ y\n"), { size: "medium" });
  const property = fc.asyncProperty(text, text, async (from, to) => {
    const [before, after] = [from.join(""), to.join("")];
    fc.pre(before !== after);
    const { diff } = await describeChanges("f", before, after);
    assert.equal(applyOperation(before, { type: "patch", patch: diff }), after);
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

test("a change too large to compare in time still gets a valid diff", async () => {
  const lines = (mark) => `top\n${Array.from({ length: 30_000 }, (_, n) => `${mark}${n}\n`).join("")}end\n`;
  const { diff, lines_modified } = await describeChanges("f", lines("a"), lines("b"));
  assert.equal(lines_modified, 30_000);
  assert.equal(applyPatch(lines("a"), diff), lines("b"));
});

test("an edit that would outgrow the limit is refused", async () => {
  const [text, long] = ["a".repeat(100_000), "b".repeat(100_000)];
  for (const operation of [replace("a", long), { type: "regex_replace", pattern: "a", replacement: long }]) {
    assert.match((await edit(text, [operation])).failure, /limit of 10 MiB/);
  }
});
