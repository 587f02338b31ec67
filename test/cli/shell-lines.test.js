// What is made of a line for the shell: Claude Code's rules for it.
import assert from "node:assert/strict";
import { test } from "node:test";
import { rulesToRun } from "../../src/clients/claude/allow-rules.ts";

test("a line is taken apart only where the shell would, and the end of a pipe takes no more arguments", () => {
  for (const [line, patterns] of Object.entries({
    "a 'b && c' \"d; e\"": ["a 'b && c' \"d; e\" *"],
    "a f\\;g": ["a f\\\\;g *"],
    "a && b || c; d &\ne": ["a *", "b *", "c *", "d *", "e *"],
    "a 2>&1 >log |& b # c; d": ["a *", "b"],
    "(cd x && a $(b; c)) | sh": ["cd x *", "a $(b; c) *", "sh"],
    "a |\n (sh)": ["a *", "sh"],
    "a `b`\nc": ["a `b` *", "c *"],
    "x=0; a || x=$?; x=1 b": ["x=0", "a *", "x=$?", "x=1 b *"],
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
