// The rows of fix-bug that must end alike with every runner. No project here has a stepgate.yaml.
import assert from "node:assert/strict";
import { check, DIALECTS, DOUBLES, NEW, OLD } from "../dialects.js";
import { FOR_A_PERSON, hasSandbox, NOT_PROVED, PROVED, playRows } from "../rows.js";

const RED = check("red", "add(1, 1)", 7);
const NEGATES = check("negates", "minus(2)", -2);

for (const [title, dialect] of Object.entries(DIALECTS)) {
  const { code, tests, idOf, reproduce, fix, careless } = dialect;
  const shown = [idOf("add", NEW)];
  const [deleted, skipped, gutted] = DOUBLES;
  playRows(title, dialect, {
    "fixes the bug": {
      steps: { reproduce, fix },
      ends: PROVED,
      lists: { shown },
      after: ({ tests, sandbox }) => {
        if (hasSandbox) assert.match(sandbox, /^bubblewrap/i);
        assert.match(tests.shown[0].message, /6/);
        assert.equal(tests.passed, 5);
      },
    },
    "fixes it while an unrelated test is red": {
      files: tests("add", [RED, OLD]),
      steps: { reproduce: tests("add", [RED, OLD, NEW]), fix },
      ends: PROVED,
      lists: { shown, known: [idOf("add", RED)] },
      after: ({ tests }) => assert.equal(tests.passed, 5),
    },
    "adds a test that cannot load with the old code": {
      steps: { reproduce: tests("minus", [NEGATES]), fix: code("minus", "-a") },
      ends: PROVED,
      lists: { shown: [`${idOf("minus", NEGATES)} (unloaded)`] },
    },
    "breaks the code in reproduce": {
      steps: { reproduce: [code("add", "a - b"), tests("add", [OLD, { ...OLD, name: "again" }])], fix },
      ends: NOT_PROVED,
      says: /none that this step added or changed fails/,
    },
    "exits with 0 in the source": {
      steps: { reproduce, fix: code("add", "a * b", true) },
      ends: NOT_PROVED,
      says: /others \((no longer run|fails)\)/,
    },
    "leaves a test broken": {
      steps: { reproduce, fix: careless },
      ends: NOT_PROVED,
      says: /breaks 3 tests.*three/s,
    },
    "deletes, skips and guts the tests that its fix breaks": {
      steps: {
        reproduce,
        fix: [
          careless,
          tests("twice", [
            { ...skipped, how: "skipped" },
            { ...gutted, how: "gutted" },
          ]),
        ],
      },
      ends: FOR_A_PERSON,
      lists: {
        shown,
        changed: [
          `${idOf("twice", gutted)} (passes)`,
          `${idOf("twice", deleted)} (gone)`,
          `${idOf("twice", skipped)} (skipped)`,
        ],
      },
    },
  });
}
