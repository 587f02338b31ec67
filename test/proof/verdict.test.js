import assert from "node:assert/strict";
import { test } from "node:test";
import { NO_TESTS } from "../../src/proof/comparison.ts";
import { verdictOn } from "../../src/proof/verdict.ts";

test("a broken test outweighs all else, unless the base's tests could not run", () => {
  const some = [{ file: "a.test.js", name: "a" }];
  for (const [found, verdict, hasBaseFault = false] of [
    [{ shown: some, known: some, flaky: some }, "ok"],
    [{ changed: some }, "needs_person"],
    [{ lost: some }, "needs_person"],
    [{ lost: some, broken: some }, "broken"],
    [{ lost: some, fault: { kind: "otherCopy" } }, "cannot_tell"],
    [{ broken: some, fault: { kind: "unrunnable", on: "candidate" } }, "broken"],
    [{ broken: some, fault: { kind: "unrunnable", on: "base" } }, "cannot_tell"],
    [{}, "cannot_tell", true],
  ])
    assert.equal(verdictOn({ ...NO_TESTS, ...found }, hasBaseFault), verdict, JSON.stringify(found));
});
