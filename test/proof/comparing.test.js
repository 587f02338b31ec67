// The rules of a comparison, against a lab that knows every result by construction.
import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { compare, TEST_KINDS } from "../../src/proof/comparison.ts";
import { notRenamed } from "../../src/proof/renames.ts";
import { seenIn } from "../../src/proof/seen.ts";

/**
 * A tree is "CODE/TESTS". Each test gives its results on the base, with the old code, as it was written with the new
 * code, and on the candidate: p, f, s, o for a failure in an outage, or - for none.
 * "pf" is a pass on the first run, and a failure on every later one.
 */
const TREES = ["old/old", "old/new", "new/old", "new/new"];
const CHANGE = { from: ["old/old"], tree: "new/new" };
const STATUSES = { p: "passed", f: "failed", o: "failed", s: "skipped" };

function labOf(tests, { isolates = false, flaky = [] } = {}) {
  const made = new Map();
  const rows = Object.entries({ "other.js: steady": "p p p p", ...tests }).map(([id, results]) => {
    const [file, name = ""] = id.replace(/ #\d$/, "").split(": ");
    return { file, name, results: results.split(" ") };
  });
  const run = (tree, nth, only) => {
    const results = rows.flatMap(({ file, name, results }) => {
      const letters = results[TREES.indexOf(tree)] ?? "f";
      const message = letters[nth] ?? letters.at(-1);
      const status = STATUSES[message];
      return status && (!only || only.includes(file)) ? { file, name, status, message } : [];
    });
    const exitCode = Number(results.some(({ status }) => status === "failed"));
    return { tests: results, only, exitCode, timedOut: false, durationMs: 1, output: "" };
  };
  return {
    command: "test",
    made,
    async runs(tree, { occasion, only }) {
      const kept = made.get(tree) ?? [];
      const suffices = (each) =>
        each.occasion === occasion && (!each.only || only?.every((f) => each.only.includes(f)));
      if (!kept.some(suffices)) kept.push({ occasion, ...run(tree, kept.length, isolates ? only : undefined) });
      made.set(tree, kept);
      return [...kept];
    },
    flakyOf: async () => flaky,
    noteFlaky: async (_, tests) => flaky.push(...tests),
    pick: async () => undefined,
    sides: async () => ({ tests: ["edited.js"], settings: [] }),
    mix: async ({ code, tests: other }) => `${code.split("/")[0]}/${other.split("/")[1]}`,
    withoutCode: async () => "none/new",
    hasTestFiles: async () => true,
    text: async () => undefined,
  };
}

async function listsOf(lab) {
  const comparison = await compare(lab, CHANGE);
  return TEST_KINDS.flatMap((kind) => comparison[kind].map(({ unloaded }) => kind + (unloaded ? " unloaded" : "")));
}

for (const [name, tests, expected] of [
  ["a new test that fails with the old code", { "edited.js: a": "- f - p" }, ["shown"]],
  ["a new test that passes with both", { "edited.js: a": "- p - p" }, []],
  ["a new test that the old settings do not run", { "edited.js: a": "- - - p" }, []],
  [
    "a new test whose file cannot load with the old code",
    { "edited.js": "- f - -", "edited.js: a": "- - - p" },
    ["shown unloaded"],
  ],
  ["an old test in such a file", { "edited.js": "- f - -", "edited.js: a": "p - p p" }, []],
  ["an old failing test that is mended", { "other.js: a": "f f p p" }, ["shown"]],
  ["one that failed only once", { "other.js: a": "f fp p p" }, ["flaky"]],
  ["one that passed only once", { "other.js: a": "f f p pf" }, ["flaky"]],
  ["a test that now fails", { "other.js: a": "p p f f" }, ["broken"]],
  ["a new test that fails", { "edited.js: a": "- f - f" }, ["broken"]],
  ["a skipped test that now fails", { "edited.js: a": "s f s f" }, ["broken"]],
  ["a test that failed once on the candidate", { "other.js: a": "p p p fp" }, ["flaky"]],
  ["one that is flaky on the base, and fails twice in other words", { "other.js: a": "po p ffp ffp" }, ["flaky"]],
  ["a test that the base has come to fail too", { "other.js: a": "pf f f f" }, ["flaky"]],
  ["a test that fails on both", { "other.js: a": "f f f f" }, ["known"]],
  ["a test that the base failed only in an outage", { "other.js: a": "op p f f" }, ["broken"]],
  ["such a test, gutted", { "edited.js: a": "op p f p" }, ["changed", "flaky"]],
  ["a test that fails on both, in other words", { "other.js: a": "o o f f" }, ["known"]],
  [
    "namesakes of which one is mended and one broken",
    { "other.js: a #1": "f f p p", "other.js: a #2": "p p f f" },
    ["shown", "broken"],
  ],
  [
    "a test that fails under a new name each time",
    { "other.js: a": "- - - f-", "other.js: b": "- - - -f" },
    ["broken", "broken"],
  ],
  ["a file that no longer loads", { "other.js": "- - f f", "other.js: a": "p p - -" }, ["broken"]],
  ["a test that was rewritten to fit", { "edited.js: a": "p f f p" }, ["shown", "changed"]],
  ["a test that was deleted, and would fail", { "edited.js: a": "p - f -" }, ["changed"]],
  ["a test that the new settings do not run", { "other.js: a": "p p - -" }, ["changed"]],
  ["a test that was skipped, and would pass", { "edited.js: a": "p s p s" }, ["lost"]],
  ["a failing test that was deleted", { "edited.js: a": "f - f -" }, ["lost"]],
  ["a failing test that was bent to pass", { "edited.js: a": "f p f p" }, ["changed"]],
  ["a file that cannot load on either", { "other.js": "f f f f" }, ["known"]],
  ["one that cannot load for a new reason", { "other.js": "o o f f" }, ["changed", "known"]],
  ["a failing test that was skipped", { "edited.js: a": "f s f s" }, ["lost"]],
  ["a broken test that was made to pass by chance", { "edited.js: a": "p p f fp" }, ["changed", "flaky"]],
  ["a test that has moved", { "edited.js: a": "p - p -", "moved.js: a": "- p - p" }, []],
  ["one of two with the same name, deleted", { "edited.js: a #1": "p p p p", "edited.js: a #2": "p - p -" }, ["lost"]],
  [
    "one that breaks beside a red namesake",
    { "other.js: a #1": "f f f f", "other.js: a #2": "p p f f" },
    ["broken", "known"],
  ],
  ["a new one beside a green namesake", { "edited.js: a #1": "p p p p", "edited.js: a #2": "- f - p" }, ["shown"]],
])
  test(`${name} is ${expected.join(" and ") || "in no list"}`, async () => {
    for (const isolates of [false, true]) assert.deepEqual(await listsOf(labOf(tests, { isolates })), expected);
  });

for (const [results, unknown, known] of [
  ["p p p ffffp", "broken", "flaky"],
  ["p p ffp p", "changed", "flaky"],
  ["p ffp p p", "shown", "flaky"],
  ["p p f f", "broken", "broken"],
  ["p p f p", "changed", "changed"],
])
  test(`a test that gives ${results} is ${unknown}, and ${known} if an earlier change found it flaky`, async () => {
    const flaky = [];
    const lists = (given) => listsOf(labOf({ "edited.js: a": given, "edited.js: b": "- p - p" }, { flaky }));
    await lists("p p p fp");
    assert.deepEqual(await lists(results), [unknown], "A change that edits a test says nothing of the base's.");
    const editsNoTest = {
      ...labOf({ "edited.js: a": "p p p fp" }, { flaky }),
      sides: async () => ({ tests: [], settings: [] }),
    };
    await listsOf(editsNoTest);
    assert.deepEqual(await lists(results), [known]);
  });

for (const [results, expected] of [
  ["fp p f f", "broken"],
  ["fp p fffp fffp", "flaky"],
])
  test(`a test that gives ${results} is ${expected}, once the base is known to have passed it`, async () => {
    const lab = labOf({ "other.js: a": results });
    for (const occasion of ["first", "again"]) await lab.runs("old/old", { occasion });
    assert.deepEqual(await listsOf(lab), [expected]);
  });

test("a test that passed either passes as it was written and as it is, or is listed", async () => {
  const letter = fc.constantFrom("p", "f", "s", "-");
  await fc.assert(
    fc.asyncProperty(
      fc.array(fc.tuple(letter, letter, letter, letter), { maxLength: 6 }),
      fc.boolean(),
      async (rows, isolates) => {
        const lab = labOf(Object.fromEntries(rows.map((row, at) => [`edited.js: ${at}`, row.join(" ")])), { isolates });
        const comparison = await compare(lab, CHANGE);
        for (const [at, [base, withOld, asWritten, now]] of rows.entries()) {
          const kinds = TEST_KINDS.filter((kind) => comparison[kind].some(({ name }) => name === String(at)));
          const isStopped = kinds.some((kind) => ["broken", "changed", "lost"].includes(kind));
          const isDropped = now === "s" || (now === "-" && asWritten !== "-");
          const isBent = now === "p" && asWritten === "f";
          const expected = { p: asWritten !== "p" || now !== "p", f: isDropped || isBent }[base] ?? now === "f";
          assert.equal(isStopped, expected);
          assert.equal(kinds.includes("shown"), withOld === "f" && now === "p");
        }
      },
    ),
    { seed: 1, numRuns: 300 },
  );
});

test("a test is renamed only if its body is the same", async () => {
  const source = (title, body) => `describe("sums", () => {\n  it("${title}", () => {\n    ${body}\n  });\n});\n`;
  const [gone, come] = [[{ file: "a.js", name: "sums > adds (1)" }], [{ file: "a.js", name: "sums > sums up" }]];
  const left = (body) =>
    notRenamed(gone, come, {
      before: async () => source("adds (1)", "check(1);"),
      after: async () => source("sums up", body),
    });
  assert.deepEqual([await left("check( 1 )"), await left("check(2);")], [[], gone]);
});

test("the history keeps a few of many tests, and counts the rest", async () => {
  const tests = Object.fromEntries(Array.from({ length: 2000 }, (_, at) => [`edited.js: ${at}`, "p - p -"]));
  const comparison = await compare(labOf(tests), CHANGE);
  const { lost, more } = seenIn({ ...comparison, failing: [] }, { gate: "green", tree: "new/new" });
  assert.deepEqual([lost.length, more], [300, { lost: 1700 }]);
});
