import assert from "node:assert/strict";
import { test } from "node:test";
import { complaintsIn } from "../../src/proof/complaints.ts";
import { needs, read } from "./projects.js";

const CASES = `import subprocess, sys, unittest
class A(unittest.TestCase):
    def test_holds(self): subprocess.run([sys.executable, "-m", "unittest", "inner"])
    def test_parts(self):
        for n in (1, 2):
            with self.subTest(n): self.assertEqual(n, 1)
    @unittest.skip("later")
    def test_later(self): pass
    @unittest.expectedFailure
    def test_known(self): self.fail()
class B(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise OSError("no disk")
    def test_never(self): pass
`;
const INNER = "import unittest\nclass C(unittest.TestCase):\n    def test_inner(self): pass\n";

test("unittest's results are read, but not those of a run that a test starts", needs("python3"), async () => {
  const files = { "test_a.py": CASES, "test_b.py": "import absent", "inner.py": INNER };
  const { lines, messageOf, exitCode, isExitOwn, output } = await read(
    files,
    "python3 -m unittest --failfast && exit 9",
  );
  assert.deepEqual(
    lines,
    [
      "failed test_a.py: A > test_parts",
      "failed test_a.py: B",
      "failed test_b.py:",
      "passed test_a.py: A > test_holds",
      "skipped test_a.py: A > test_known",
      "skipped test_a.py: A > test_later",
    ],
    output,
  );
  assert.deepEqual(
    [exitCode, isExitOwn, messageOf("A > test_parts")],
    [9, true, "AssertionError: 2 != 1\n    at test_a.py:6"],
  );
});

test("each failing subtest is a complaint", needs("python3"), async () => {
  const { messageOf } = await read({ "test_a.py": CASES.replace("(1, 2)", "(1, 2, 3)") }, "python3 -m unittest");
  assert.deepEqual(complaintsIn(messageOf("A > test_parts")), [
    "test_a.py:6: AssertionError: 2 != 1",
    "test_a.py:6: AssertionError: 3 != 1",
  ]);
});

test("Python's own sitecustomize is still loaded", needs("python3"), async () => {
  const files = { "base/lib/sitecustomize.py": "print('loaded')" };
  const script = 'PYTHONPATH="$PYTHONPATH:$PWD/base/lib" python3 -c "import stepgate_unittest"';
  assert.equal((await read(files, script)).output, "loaded\n");
});
