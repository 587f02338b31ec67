import assert from "node:assert/strict";
import { test } from "node:test";
import { needs, PROJECTS, read } from "../projects.js";

const options = needs("go");
const source = (body, imports = "") => `package p\n\nimport ("testing"; ${imports})\n\n${body.join("\n")}\n`;
const FIRST = "func TestFirst(t *testing.T) {}";

test("each package of a module gives its tests, or says why not", options, async () => {
  const files = {
    "app/go.mod": "module example.com/app\n\ngo 1.19\n",
    "app/a/one_test.go": source([
      'func TestParent(t *testing.T) { t.Run("red one", func(t *testing.T) { t.Error("wrong") }); t.Run("green", func(t *testing.T) {}) }',
    ]),
    "app/a/two_test.go": source(["func TestSkipped(t *testing.T) { t.Skip() }"]),
    "app/broken/a_test.go": source(["func TestNever(t *testing.T) { missing() }"]),
    "app/exits/a_test.go": source([FIRST, "func init() { os.Exit(0) }"], '"os"'),
    "app/panics/a_test.go": source([FIRST, 'func TestPanics(t *testing.T) { panic("oh") }']),
    "app/untested/a.go": "package p\n",
  };
  const { lines, messageOf, output } = await read(files, "go -C app test -failfast -cover ./...");
  assert.deepEqual(lines, [
    "failed app/a/one_test.go: TestParent",
    "failed app/a/one_test.go: TestParent/red_one",
    "failed app/broken:",
    "failed app/exits:",
    "failed app/panics/a_test.go: TestPanics",
    "failed app/panics:",
    "passed app/a/one_test.go: TestParent/green",
    "passed app/panics/a_test.go: TestFirst",
    "skipped app/a/two_test.go: TestSkipped",
  ]);
  assert.equal(messageOf("TestParent/red_one"), "one_test.go:5: wrong");
  assert.match(messageOf("app/broken"), /undefined: missing/);
  assert.match(messageOf("app/panics"), /^panic: oh/);
  assert.match(output, /--- FAIL: TestParent /);
  assert.doesNotMatch(output, /"Action"|--- PASS/);
});

test("no result comes from Go's cache, and other commands are untouched", options, async () => {
  const { lines, output, exitCode } = await read(PROJECTS.go.files, "go vet ./... && go test ./... && go test ./...");
  assert.deepEqual([lines, exitCode], [Array(2).fill("passed add_test.go: TestAdds"), 0]);
  assert.doesNotMatch(output, /cached/);
});

test("a module that Go cannot read fails the folder", options, async () => {
  const { lines, messageOf } = await read({ "go.mod": "nonsense\n" }, "go test ./...");
  assert.deepEqual(lines, ["failed :"]);
  assert.match(messageOf(""), /go\.mod/);
});
