import assert from "node:assert/strict";
import { test } from "node:test";
import { scratchProject } from "../support/scratch.js";
import { stepgate } from "../support/server.js";

const files = {
  "good.yaml": "name: good\nsteps: [{id: a, instruction: '{{inputs.x}}'}]",
  "bad.yaml": "name: bad\nsteps:\n  - id: a\n    verfy: npm test\n",
  "sly.yaml": 'name: sly\nsteps: [{id: a, verify: "echo hidden #\\r\\e[2Knpm test"}]',
};
const run = (...args) => stepgate(scratchProject({ files }), ...args);

test("validate passes a good file with its warnings, and fails if any file is bad", async () => {
  const good = await run("validate", "good.yaml");
  assert.equal(good.code, 0);
  assert.match(good.stdout, /^good\.yaml:2:17: warning: .*\ngood\.yaml: "good" is valid, with 1 step\.\n$/);
  const { code, stdout } = await run("validate", "bad.yaml", "gone.yaml", "good.yaml");
  assert.equal(code, 1);
  assert.match(stdout, /^bad\.yaml:4:5: Unknown key "verfy".*\ngone\.yaml: .*no such file.*\n.*\n.* is valid/);
});

test("validate --json gives each file's errors or plan", async () => {
  const [bad, good] = JSON.parse((await run("validate", "--json", "bad.yaml", "good.yaml")).stdout);
  assert.deepEqual([bad.valid, bad.errors[0].line, bad.errors[0].column], [false, 4, 5]);
  assert.deepEqual([good.valid, good.plan.steps[0].id], [true, "a"]);
});

test("trust spells out control characters, so that a command cannot hide part of itself", async () => {
  assert.ok((await run("trust", "sly.yaml")).stdout.includes("$ echo hidden #\\u000d\\u001b[2Knpm test"));
});

test("trust accepts a file without commands, and refuses one that does not load", async () => {
  const [good, bad, unknown] = await Promise.all(
    ["good.yaml", "bad.yaml", "nothing"].map((name) => run("trust", name)),
  );
  assert.deepEqual([good.code, bad.code, unknown.code], [0, 1, 1]);
  assert.match(good.stdout, /needs no trust/);
  assert.match(bad.stderr, /line 4, column 5/);
  assert.match(unknown.stderr, /"nothing" was not found/);
});

test("wrong usage exits with 2, and help with 0", async () => {
  const wrong = [[], ["valdate"], ["validate"], ["runs", "--limit", "0"], ["prune", "--older-than", "30"]];
  for (const { code, stdout, stderr } of await Promise.all(wrong.map((args) => run(...args)))) {
    assert.deepEqual([code, stdout, stderr !== ""], [2, "", true]);
  }
  assert.equal((await run("--help")).code, 0);
});
