// `--each` from a list to its runs. test/workflow/task-lists.test.js has the formats.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { agentProject } from "./support.js";

const url = "https://github.com/o/r/issues/7";
const body = "{{inputs.bug}} {{ secrets.KEY }} {{ 6 * 7 }} ***SECRET:KEY*** $(touch pwned) `touch pwned`";
const issues = JSON.stringify([
  { body, number: 7, title: "It hangs", url },
  { body: "", number: 8, title: "No bug" },
]);

test("issues from standard input become runs that keep their title, number and address, and their text stays text", async () => {
  const say = { id: "say", type: "Shell", inputs: { command: 'echo "$BUG"', env: { BUG: "{{ inputs.bug }}" } } };
  const project = agentProject({
    workflow: { inputs: { bug: {} }, steps: [{ id: "look", instruction: "Bug: {{inputs.bug}}", verify: "true" }, say] },
    files: { "issues.json": issues },
    env: { WORKFLOW_SECRET_KEY: "not-for-strangers" },
  });
  const printed = project.shell("stepgate run flow.yaml --agent scripted --each - < issues.json 2> /dev/null");
  const results = printed.split("\n").map((line) => JSON.parse(line));
  assert.deepEqual(
    results.map(({ status, issue }) => [status, issue]),
    [
      ["completed", { number: 7, url }],
      ["completed", { number: 8 }],
    ],
  );
  const { title, issue, steps } = await project.show(results[0].run_id);
  assert.deepEqual([title, issue, steps[1].output.stdout], ["It hangs", { number: 7, url }, `It hangs\n\n${body}\n`]);
  assert.ok(project.starts()[0].prompt.includes(`Bug: It hangs\n\n${body}`));
  assert.equal(project.shell("test -e pwned || echo safe"), "safe");
});

test("--dry-run prints each task and starts nothing, also from a file that PowerShell wrote", async () => {
  const project = agentProject({
    workflow: { inputs: { bug: {} }, steps: [{ id: "a" }] },
    files: { "done.md": "- [x] One" },
  });
  writeFileSync(join(project.cwd, "bugs.md"), Buffer.from("\uFEFF# Bugs\r\n- [ ] Café\r\n- [x] Done\r\n", "utf16le"));
  const { code, stdout, stderr } = await project.cli("run", "flow.yaml", "--each", "bugs.md", "--dry-run");
  assert.deepEqual(
    [code, stdout, stderr],
    [0, '{"title":"Café","inputs":{"bug":"Café"}}\n', "Line 3 is left out: it is done.\n"],
  );
  const done = await project.cli("run", "flow.yaml", "--agent", "scripted", "--each", "done.md");
  assert.deepEqual(
    [done.code, /no open task/.test(done.stderr), await project.runs(), project.starts()],
    [0, true, [], []],
  );
  assert.match(
    (await project.cli("run", "flow.yaml", "--each", "none.md", "--dry-run")).stderr,
    /none\.md: there is no such file/,
  );
});
