// A start still works without its bytecode, only more slowly, so no other test would notice the loss.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { bytecodeOf, scriptOf } from "../../src/support/compiled.ts";
import { scratchFolder, scratchProject } from "../support/scratch.js";
import { dist } from "../support/server.js";

test("the Node that built the bundles accepts their bytecode", () => {
  for (const bundle of ["stepgate.cjs", "hook.cjs"].map(dist))
    assert.equal(scriptOf(bundle, readFileSync(bytecodeOf(bundle))).cachedDataRejected, false, bundle);
});

test("a command runs though its bytecode is missing or cut short", () => {
  const manifest = readFileSync(dist("../package.json"), "utf8");
  const bytecode = bytecodeOf("stepgate.cjs");
  for (const files of [{}, { [bytecode]: readFileSync(dist(bytecode)).subarray(0, 1000) }]) {
    const copy = scratchFolder({ "package.json": manifest, ...files });
    for (const file of ["cli.js", "stepgate.cjs"]) cpSync(dist(file), join(copy, file));
    const printed = execFileSync(process.execPath, [join(copy, "cli.js"), "--version"], scratchProject());
    assert.equal(String(printed).trim(), JSON.parse(manifest).version);
  }
});
