// How often a proof runs the project's commands, as those commands themselves count it.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { fixBugs, shipFeature } from "../../bench/suite-runs.js";

const ONCE = { setups: 1, onBase: 1, forProof: 0 };

describe("a proof runs no more than it needs", { concurrency: true }, () => {
  test("for a batch of bugs, where the runner can leave files out", async () => {
    assert.deepEqual(await fixBugs("node:test", 2), { ...ONCE, whole: 2, starts: 4 });
  });

  test("for a bug, where its files share a process", async () => {
    assert.deepEqual(await fixBugs("Mocha", 1), { ...ONCE, whole: 3, starts: 4 });
  });

  test("for a feature of three tasks with a test file each", async (t) => {
    assert.deepEqual(await shipFeature(t, "node:test", { sharesFile: false }), { ...ONCE, whole: 3, starts: 11 });
  });

  test("for a feature of three tasks with one test file", async (t) => {
    assert.deepEqual(await shipFeature(t, "node:test", { sharesFile: true }), { ...ONCE, whole: 4, starts: 11 });
  });
});
