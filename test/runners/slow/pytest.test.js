import assert from "node:assert/strict";
import { test } from "node:test";
import { needs, read } from "../projects.js";

const options = needs("pytest");
const FILES = {
  "app/pytest.ini": "[pytest]\naddopts = --doctest-modules\n",
  "app/code_.py": 'def one():\n    """\n    >>> one()\n    1\n    """\n    return 1\n',
  "app/tests/test_broken.py": "import missing\n",
  "app/tests/test_a.py": `import os, subprocess, sys, pytest

class TestGroup:
    @pytest.mark.parametrize("n", [1, 2])
    def test_n(self, n):
        assert n == 2

@pytest.mark.skip
def test_skipped(): pass

@pytest.mark.xfail
def test_expected(): assert False

@pytest.fixture
def untidy():
    yield
    raise Exception("cleaning")

def test_teardown(untidy): pass

def test_starts_pytest(tmp_path):
    (tmp_path / "test_red.py").write_text("def test_red(): assert False")
    assert subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path).returncode == 1
`,
};

/** By its path, it passes the shim by. */
const UNSHIMMED = `PYTHONPATH=. "$(PATH=\${PATH#*:} command -v pytest)"`;

for (const command of ["pytest -x", "PYTHONPATH=. pytest --maxfail=1", UNSHIMMED]) {
  test(`${command} gives every test`, options, async () => {
    const { lines, messageOf } = await read(FILES, `cd app && ${command}`);
    assert.deepEqual(lines, [
      "failed app/tests/test_a.py: TestGroup::test_n[1]",
      "failed app/tests/test_a.py: test_teardown",
      "failed app/tests/test_broken.py:",
      "passed app/code_.py: code_.one (inline)",
      "passed app/tests/test_a.py: TestGroup::test_n[2]",
      "passed app/tests/test_a.py: test_starts_pytest",
      "skipped app/tests/test_a.py: test_expected",
      "skipped app/tests/test_a.py: test_skipped",
    ]);
    assert.match(messageOf("TestGroup::test_n[1]"), /^assert 1 == 2/);
    assert.match(messageOf("app/tests/test_broken.py"), /No module named 'missing'/);
  });
}

for (const exit of ["os._exit(0)", "pytest.exit('enough', 0)"]) {
  test(`${exit} fails the folder, and keeps what had finished`, options, async () => {
    const files = { "test_a.py": `import os, pytest\ndef test_first(): pass\ndef test_second(): ${exit}\n` };
    assert.deepEqual((await read(files, "pytest")).lines, ["failed :", "passed test_a.py: test_first"]);
  });
}

test("a conftest that cannot load fails the folder, and says why", options, async () => {
  const { lines, messageOf } = await read({ "conftest.py": "import missing\n" }, "pytest");
  assert.deepEqual(lines, ["failed :"]);
  assert.match(messageOf(""), /No module named 'missing'/);
});

test("pytest has no results where there are no tests", options, async () => {
  assert.deepEqual((await read({}, "pytest --version; pytest --help; pytest")).tests, []);
});
