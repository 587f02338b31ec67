// A start still works without its bytecode, only more slowly, so no other test would notice the loss.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { bytecodeOf, scriptOf } from "../../src/support/compiled.ts";
import { scratchFolder, scratchProject } from "../support/scratch.js";
import { dist } from "../support/server.js";

test("the Node that built the bundles accepts their bytecode", () => {
  for (const bundle of ["stepgate.cjs", "hook.cjs"].map(dist))
    assert.equal(scriptOf(bundle, readFileSync(bytecodeOf(bundle))).cachedDataRejected, false, bundle);
});

test("a command runs its source if its bytecode is missing, cut short or older", () => {
  const bytecode = readFileSync(bytecodeOf(dist("stepgate.cjs")));
  const source = readFileSync(dist("stepgate.cjs"), "latin1").replace("Holds a coding", "HOLDS A coding");
  for (const [content, age] of [[], [bytecode.subarray(0, 1000)], [bytecode, 1]]) {
    const copy = scratchFolder({ "package.json": readFileSync(dist("../package.json")), "stepgate.cjs": source });
    cpSync(dist("cli.js"), join(copy, "cli.js"));
    const file = bytecodeOf(join(copy, "stepgate.cjs"));
    if (content) writeFileSync(file, content);
    if (age) utimesSync(file, age, age);
    assert.match(String(execFileSync(process.execPath, [join(copy, "cli.js"), "--help"], scratchProject())), /HOLDS A/);
  }
});
