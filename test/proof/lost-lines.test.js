// Which edits of a test file lose a line, and which complaints of a linter are new.
import assert from "node:assert/strict";
import { test } from "node:test";
import { complaintsIn, isMissedThreshold, newComplaints } from "../../src/proof/complaints.ts";
import { lossesOfLines } from "../../src/proof/lost-lines.ts";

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
  "cases.json": "[\n  [1, 2, 3],\n  [0, 0, 0]\n]\n",
  "README.md": "Run them all.\n",
};
const NAMES = "sums > adds,sums > doubles,totals > sums up,Sums::test_adds,Sums::test_again,TestAdd/one".split(",");
const TESTS = NAMES.map((name) => ({ file: "", name }));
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
    const losses = lossesOfLines([source(file, FILES[file])], [source(file, edited)], TESTS);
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

test("a complaint is new if it is made once more, wherever it has moved to", () => {
  const before = complaintsIn("src/a.js\n  3:5  error  'x' is unused\nok 1 - adds\na.py:1:1: F401 os\n");
  const moved = complaintsIn("  14:5  error  'x' is unused\nok 1 - adds\nok 2 - adds others\n");
  assert.deepEqual(newComplaints(moved, before), []);
  const more = complaintsIn("a.py:2:1: F401 os\na.py:9:1: F401 os\nb.ts(1,2): error TS1: No\n[warn] c.ts\n");
  assert.deepEqual(newComplaints(more, before), more.slice(1));
  assert.equal(more.length, 4);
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
