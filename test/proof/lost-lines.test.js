// Which edits of a test file lose a line, and which complaints of a linter are new.
import assert from "node:assert/strict";
import { test } from "node:test";
import { complaintsIn, failsEarlier, isMissedThreshold, newComplaints } from "../../src/proof/complaints.ts";
import { editsOfLines, lossesOfLines } from "../../src/proof/lost-lines.ts";
import { notRenamed } from "../../src/proof/renames.ts";

const FILES = {
  "a.js": `import { add, twice } from "../src/sums.js";
const same = (one, other) => assert.equal(one, other);
describe("sums", () => {
  // Small numbers.
  it("adds", () => {
    expect.assertions(2);
    same(add(1, 2), 3);
    same(add(0, 0), 0); // Nothing
  });
  it("doubles", () => same(twice(4), 8));
});
`,
  "a.py": `from sums import (
    add, twice,
)

class Sums:
    def test_adds(self):
        """It adds."""
        total = add(1, 2)
        assert total == 3

    def test_again(self):
        total = add(2, 1)
        assert total == 3
`,
  "a_test.go": `func TestAdd(t *testing.T) {
\tcases := []row{
\t\t{1, 2, 3},
\t\t{0, 0, 0},
\t}
\tfor _, c := range cases {
\t\tif add(c.a, c.b) != c.sum {
\t\t\tt.Fail()
\t\t}
\t}
}
`,
  "a.rs": "/// Adds.\n/// ```\n/// assert_eq!(add(1, 2), 3);\n/// ```\npub fn add() {}\n",
  "b.py": `@pytest.mark.xfail(reason="a bug")
@pytest.mark.parametrize("a, sum", [(1, 2), (1000, 1001)])
def test_rows(a, sum):
    if a > 0: assert add(a, 1) == sum or a // 2  # It's so.
    assert parts(a) == []`,
  "b.js": `const { add } = require("../src/sums.js");
it("adds", function() {
  for (const row of [{ a: [1, 2], sum: 3 }, { a: [0, 0], sum: 0 }]) same(add(...row.a), row.sum);
  return load("./one.json").then((one) => same(one, .5));
});
it.skip("waits", () => same(add(2, 3), 6));
`,
  "b.rs": `#[cfg(test)]
mod tests {
    use super::{add, twice};
    #[test]
    fn test_rows() {
        for (a, sum) in [(1, 2), (3, 4)] {
            assert_eq!(add(a, 1), sum);
        }
    }
}
`,
  "b_test.go":
    'import (\n\t"testing"\n)\nfunc TestAdd(t *testing.T) {\n\tt.Run("one", func(t *testing.T) { all([]int{1, 2}) })\n}\n',
  "a.js.snap": "exports[`adds 1`] = `3`;\n",
  "cases.json": "[\n  [1, 2, 3],\n  [0, 0, 0]\n]\n",
  "README.md": "Run them all.\n",
};
const NAMES = "sums > adds,sums > doubles,totals > sums up,Sums::test_adds,Sums::test_again,TestAdd/one".split(",");
const TESTS = [...NAMES, "test_rows[1-2]", "TestAdd/the_first"].map((name) => ({ file: "", name }));
TESTS.push({ file: "", name: "waits", status: "skipped" });
const SHARED = "what its tests share";
const source = (file, text) => ({ file, text, isRun: !/json|md/.test(file) });

for (const [name, file, from, to, lost] of [
  ["adds an assertion", "a.js", "    same(add(0", "    same(add(2, 3), 5);\n$&"],
  ["adds a test that returns early", "a.js", '  it("adds', '  it("is new", () => {\n    if (odd) return;\n  });\n$&'],
  ["expects more assertions", "a.js", "assertions(2)", "assertions(3)"],
  ["imports more", "a.js", "add, twice", "add, half, twice"],
  ["imports more, over several lines", "a.py", "add, twice", "add, half, twice"],
  ["changes the comments", "a.js", /Small|Nothing/g, "Other"],
  ["changes a docstring", "a.py", "It adds.", "It sums."],
  ["changes the quotes and the line ends", "a.js", /"|;\n/g, (found) => (found === '"' ? "'" : "\r\n")],
  ["wraps a line", "a.js", "() => same(twice(4), 8)", "() => {\n    same(\n      twice(4),\n      8,\n    );\n  }"],
  ["renames a suite and a test", "a.js", /"(sums|adds)"/g, (_, old) => (old === "sums" ? '"totals"' : '"sums up"')],
  ["adds a row", "a_test.go", "\t\t{0, 0", "\t\t{2, 3, 5},\n$&"],
  ["adds a case to a fixture", "cases.json", "0]\n", "0],\n  [2, 3, 5]\n"],
  ["rewords the documentation", "a.rs", "Adds.", "Sums."],
  ["rewords a page", "README.md", "all", "often"],
  ["requires more", "b.js", "{ add }", "{ half, add, twice }"],
  ["uses more", "b.rs", "add, twice", "add, half, twice"],
  ["imports another package", "b_test.go", '\t"testing"', '\t"fmt"\n$&'],
  ["adds a first parameter set", "b.py", "[(1, 2)", "[(0, 1), (1, 2)"],
  ["adds a row amid a line", "b.js", "{ a: [0", "{ a: [2, 3], sum: 5 }, $&"],
  ["adds a row at the end of a list in a line", "b.rs", "(3, 4)", "$&, (5, 6)"],
  ["adds a number amid a slice", "b_test.go", "1, 2", "1, 7, 2"],
  ["adds a row and wraps the list", "b.py", /\[\(.*\)\]/, "[\n    (1, 2),\n    (5, 6),\n    (1_000, 1_001),\n]"],
  ["adds a test after a last line with no end", "b.py", /$/, "\n\ndef test_new():\n    assert add(2, 3) == 5\n"],
  ["wraps a condition", "b.py", /if a > 0: (.*) or/, "if (\n        a > 0\n    ):\n        $1 \\\n            or"],
  ["wraps what is returned", "b.js", ".then((one) => same(one, .5))", "\n    .then((one) => same(one, 0.5))"],
  ["declares a test in another way", "b.js", 'it("adds", function()', 'test("adds", async (t) =>'],
  ["gives a test a fixture", "b.py", "(a, sum):", "(tmp_path, a, sum) -> None:"],
  [
    "indents it all into a suite",
    "b.js",
    /it\([\s\S]*/,
    (all) => `describe("sums", () => {\n${all.replace(/^/gm, "  ")}});`,
  ],
  ["follows a move to another folder", "b.js", "./one", "../../one"],
  ["rewords a comment that has a quote", "b.py", "It's so", "That's it"],
  ["renames a subtest", "b_test.go", '"one"', '"the first"'],
  ["expects a failure no longer", "b.py", /.*xfail.*\n/, ""],
  ["wakes and mends a skipped test", "b.js", /it.skip(.*)6/, "it$15"],
  ["renames a snapshot", "a.js.snap", "adds", "sums adds"],
  ["moves it to a skipped test", "a.js", "    same(add(0", '  });\n  it.skip("waits", () => {\n$&', "sums > adds"],
  ["replaces a row in a line", "b.py", "(1, 2)", "(5, 6)", SHARED],
  ["swaps the sums of two rows", "b.js", /sum: 3(.*)sum: 0/, "sum: 0 }, { a: [9], sum: 3$1sum: 0", "adds"],
  ["gives a call another argument", "b.rs", "add(a, 1)", "add(a, 0, 1)", "test_rows"],
  ["divides by something else", "b.py", "// 2", "// 1", "test_rows"],
  ["expects anything but an empty list", "b.py", "== []", "== parts(a)", "test_rows"],
  ["puts a condition on its line", "a.js", "same(add(1", "if (odd) $&", "sums > adds"],
  ["puts a conjunction before it", "a.js", "same(add(1", "odd && $&", "sums > adds"],
  ["leaves it out of the build", "b.rs", "assert_eq", "#[cfg(any())]\n            $&", "test_rows"],
  ["drops an assertion", "a.js", /.*add\(1, 2.*\n/, "", "sums > adds"],
  ["comments it out", "a.js", "same(add(1", "// $&", "sums > adds"],
  ["puts it in a block comment", "a.js", /.*add\(1, 2.*\n/, "/*\n$&*/\n", "sums > adds"],
  ["asks for less", "a.js", "same(twice(4), 8)", "assert.ok(twice(4))", "sums > doubles"],
  ["gives it another way to pass", "a.py", "total == 3", "$& or total", "Sums > test_adds"],
  ["suppresses its failure", "a.py", "assert total", "with suppress(Exception):\n            $&", "Sums > test_adds"],
  ["cuts it off", "a.py", "        assert total", "    def idle(self):\n$&", "Sums > test_adds"],
  ["no longer calls a function", "a_test.go", "t.Fail()", "t.Fail", "TestAdd"],
  ["guts a helper", "a.js", "assert.equal(one, other)", "true", SHARED],
  ["returns early", "a.js", "    same(add(1", "    return;\n$&", "sums > adds"],
  [
    "returns early in CI",
    "a.py",
    "        total = add(1",
    "        if CI:\n            return\n$&",
    "Sums > test_adds",
  ],
  ["catches the failure", "a.js", /.*add\(1, 2.*\n/, "    try {\n  $&    } catch {}\n", "sums > adds"],
  ["drops a line that another test has too", "a.py", "        assert total == 3\n", "", "Sums > test_adds"],
  [
    "defines a test again",
    "a.py",
    /$/,
    "\n    def test_adds(self):\n        assert add(2, 3) == 5\n",
    "Sums > test_adds",
  ],
  ["drops a row", "a_test.go", "\t\t{0, 0, 0},\n", "", "TestAdd"],
  ["drops a case from a fixture", "cases.json", "  [1, 2, 3],\n", "", SHARED],
  ["empties an example", "a.rs", "assert_eq!(add(1, 2), 3);", "", SHARED],
])
  test(`an edit that ${name} loses ${lost ?? "nothing"}`, () => {
    const edited = FILES[file].replace(from, to);
    assert.notEqual(edited, FILES[file]);
    const losses = lossesOfLines([source(file, FILES[file])], [source(file, edited)], TESTS, TESTS);
    assert.deepEqual(
      losses.map(({ name }) => name),
      lost ? [lost] : [],
    );
  });

test("a test that moves to another file loses nothing, and one that is left only in a backup is quoted", () => {
  const [line] = /.*doubles.*\n/.exec(FILES["a.js"]);
  const [before, after] = [source("a.js", FILES["a.js"]), source("a.js", FILES["a.js"].replace(line, ""))];
  assert.deepEqual(lossesOfLines([before], [after, source("b.js", line.trim())], TESTS), []);
  assert.deepEqual(lossesOfLines([before], [after, { ...before, file: "a.js.bak", isRun: false }], TESTS), [
    { file: "a.js", name: "sums > doubles", message: `It no longer has:\n${line.trim()}` },
  ]);
});

for (const [name, to, isCut] of [
  ["is deleted", "", true],
  ["is put after an early return", "    if (CI) return;\n$&", true],
  ["is put in a try", "    try {\n  $&    } catch {}\n", true],
  ["is given another value", "    same(add(0, 0), 1);\n", false],
  ["is made shorter", "    same(add(0, 0));\n", false],
])
  test(`an assertion that ${name} is ${isCut ? "cut" : "mended"}`, () => {
    const edited = FILES["a.js"].replace(/.*add\(0, 0.*\n/, to);
    const edits = editsOfLines([source("a.js", FILES["a.js"])], [source("a.js", edited)], TESTS);
    assert.deepEqual(
      edits.map((edit) => edit.isCut),
      [isCut],
    );
  });

test("a red test fails earlier only if no line of its file in the stack is later", () => {
  const at = (one, other) => `No\n    at lib.js:${90 - other}\n    at t/a.js:${one}:1\n    at t/a.js:${other}:5`;
  const nows = [at(3, 20), at(2, 30), at(9, 20), at(2, 40), at(3, 30), ""];
  assert.deepEqual(
    nows.map((now) => failsEarlier("t/a.js", now, at(3, 30))),
    [true, true, false, false, false, false],
  );
});

test("a complaint is new if it is made once more, wherever it has moved to", () => {
  const before = complaintsIn("src/a.js\n  3:5  error  'x' is unused\nok 1 - adds\na.py:1:1: F401 os\n");
  const moved = complaintsIn("  14:5  error  'x' is unused\nok 1 - adds\nok 2 - adds others\n");
  assert.deepEqual(newComplaints(moved, before), []);
  const more = complaintsIn("a.py:2:1: F401 os\na.py:9:1: F401 os\nb.ts(1,2): error TS1: No\n[warn] c.ts\n");
  assert.deepEqual(newComplaints(more, before), more.slice(1));
  assert.equal(more.length, 4);
});

test("a warning, a count, a timing and a quoted line of source are no new complaints", () => {
  const warnings = "a.py:3: DeprecationWarning: old\nb.c:1:2: warning: unused\nwarning: unused\n --> src/a.rs:1:1\n";
  assert.deepEqual(complaintsIn(`${warnings}error: no\n --> src/b.rs:1:1`), ["--> src/b.rs:1:1"]);
  assert.deepEqual(newComplaints(["2 warnings in 1.2s", "  3 | import b"], ["1 warning in 950ms"]), []);
});

for (const [name, [was, before], [is, after], isRenamed] of [
  ["gains an assertion", ["test_a", "def test_a():\n  one(1)"], ["test_b", "def test_b():\n  two(2)\n  one(1)"], true],
  ["loses one", ["test_a", "def test_a():\n  one(1)\n  two(2)"], ["test_b", "def test_b():\n  one(1)"], false],
  ["is wrapped", ["a", "it('a', x => one(1))"], ["b", 'it(\n  "b",\n  (x) => one(1),\n);'], true],
  ["is a row that moves down", ["test_a[row0-1]", "def test_a(row): one(row)"], ["test_a[row1-1]"], true],
  ["is another row", ["test_a[row0-1]", "def test_a(row): one(row)"], ["test_a[row0-2]"], false],
  [
    "is a subtest",
    ["TestA/a", 't.Run("a", func() { one(1) })'],
    ["TestA/b_c", 't.Run("b c", func() { one(1) })'],
    true,
  ],
  [
    "is named by its input",
    ["TestA/a", 'func TestA() {\n\t{"a", 1}'],
    ["TestA/b", 'func TestA() {\n\t{"b", 1}'],
    false,
  ],
  [
    "is made by a loop",
    ["1", "it(n, () => one(n))"],
    ["all > 1", 'describe("all", () => {\n  it(n, () => one(n))'],
    true,
  ],
])
  test(`a test that has another name and ${name} is ${isRenamed ? "renamed" : "lost"}`, async () => {
    const read = { before: async () => before, after: async () => after ?? before };
    const lost = await notRenamed([{ file: "a", name: was }], [{ file: "b", name: is }], read);
    assert.equal(lost.length, isRenamed ? 0 : 1);
  });

test("each runner's missed threshold is known by its words", () => {
  for (const line of [
    'Jest: "global" coverage threshold for lines (100%) not met: 90%',
    "ERROR: Coverage for lines (90%) does not meet global threshold (100%)",
    "ℹ Error: 90.00% line coverage does not meet threshold of 100%.",
    "FAIL Required test coverage of 100% not reached. Total coverage: 90.00%",
  ])
    assert.ok(complaintsIn(line).some(isMissedThreshold), line);
  assert.deepEqual(complaintsIn("Required test coverage of 90% reached. Total coverage: 95.00%"), []);
});
