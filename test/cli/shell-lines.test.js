// What is made of a line for the shell: Claude Code's rules for it, and the warnings about a check.
import assert from "node:assert/strict";
import { test } from "node:test";
import { rulesToRun } from "../../src/clients/claude/allow-rules.ts";
import { caveatOf } from "../../src/engine/checks.ts";

test("a line is taken apart only where the shell would, and the end of a pipe takes no more arguments", () => {
  for (const [line, patterns] of Object.entries({
    "a 'b && c' \"d; e\"": ["a 'b && c' \"d; e\" *"],
    "a f\\;g": ["a f\\\\;g *"],
    "a && b || c; d &\ne": ["a *", "b *", "c *", "d *", "e *"],
    "a 2>&1 >log |& b # c; d": ["a *", "b"],
    "(cd x && a $(b; c)) | sh": ["cd x *", "a $(b; c) *", "sh"],
    "a |\n (sh)": ["a *", "sh"],
    "a `b`\nc": ["a `b` *", "c *"],
    "if a; then b; fi": [],
    "bash <(cat check.sh)": [],
    "cat x | tee >(sh)": [],
    "case $x in py) a;; node) npm test;; esac": [],
    "langs=(node); ./t.sh": [],
    "sh <<END\nrm x\nEND\nb": ["b *"],
  })) {
    const rules = rulesToRun(line).filter((rule) => rule.startsWith("Bash("));
    assert.deepEqual(
      rules.map((rule) => rule.slice("Bash(".length, -1).replace(/\\(.)/g, "$1")),
      [line, ...patterns],
    );
  }
});

test("what is quoted, commented or in a here-document is no part of a check's logic", () => {
  for (const command of [
    "echo '; ! npm test'",
    'node -e "a() && exit 1; b | c"',
    "npm test # && exit 1",
    "python3 <<END\na = 1 | 2\nprint(a)\nEND",
  ])
    assert.equal(caveatOf(command), undefined, command);
});

test("a check that inverts itself is warned of through brackets, redirections and another shell", () => {
  for (const command of [
    "! (cd web && npm test)",
    "{ ! npm test; }",
    "(npm test) && exit 1 || exit 0",
    "npm test >log 2>&1 && exit 1 || exit 0",
    "bash -ec 'npm test && exit 1 || exit 0'",
    "CI=1 timeout 60 /bin/sh -c 'npm test && exit 1 || exit 0'",
  ]) {
    assert.match(caveatOf(command), /^This check/, command);
  }
  assert.equal(caveatOf("grep x log 2>&1 && exit 1 || exit 0"), undefined);
});

test("a redirection after a bracket is the group's", () => {
  assert.match(caveatOf("(npm test) &> /dev/null"), /sh reads &> as the end of a command/);
});
