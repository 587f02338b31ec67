import assert from "node:assert/strict";
import { test } from "node:test";
import { findMismatch } from "../../src/runtime/gates/output-schema.ts";

test("text that happens to be JSON may fit as that JSON or as text", async () => {
  for (const [schema, output] of [
    [{ type: "number" }, "1"],
    [{ enum: ["1", "2"] }, "1"],
    [{ type: ["string", "null"] }, "[]"],
    [{ type: "null" }, "null"],
  ]) {
    assert.equal(await findMismatch(schema, output), undefined);
  }
});

test("a map that misses its schema does not pass as text", async () => {
  assert.match(await findMismatch({ required: ["verdict"] }, "{}"), /verdict is required/);
});
