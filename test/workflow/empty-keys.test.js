// A gate or a limit that is left empty must not silently be none.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { loadWorkflow } from "../../src/workflow/load.ts";
import { readProjectFile } from "../../src/workflow/project-file.ts";
import { STEPS_SCHEMA } from "../../src/workflow/steps-schema.ts";
import { scratchFolder } from "../support/scratch.js";

const EMPTY = ["", "~", "null", "# later", "''", "' '", "[]", "{}"];
/** Every other key of a step holds it to something. */
const NO_GATE = "id description instruction skill args group interactive uses inputs retry_delay with".split(" ");
const load = (text) => loadWorkflow(text, ["Shell"]);
const project = (text) => readProjectFile(join(scratchFolder({ p: text }), "p"));

async function assertNamed(loading, line, column, name) {
  const { problems = [] } = await loading.catch((error) => error);
  const message = `${name} is left empty. Give it a value, or take it out.`;
  assert.deepEqual(
    problems.filter((problem) => problem.message.startsWith(name)),
    [{ line, column, message }],
  );
}

test("each gate and limit of a step is named once with its place, in a loop too", async () => {
  const keys = Object.keys(STEPS_SCHEMA.properties.steps.items.properties).filter((key) => !NO_GATE.includes(key));
  for (const key of keys) {
    for (const value of EMPTY.filter((each) => `${key}: ${each}` !== "next: []")) {
      await assertNamed(load(`name: x\nsteps:\n- id: a\n  ${key}: ${value}\n`), 4, 3, `steps[0].${key}`);
      if (key === "for_each" || key === "steps") continue;
      const loop = `name: x\nsteps:\n- id: a\n  for_each: inputs.l\n  steps:\n  - id: b\n    ${key}: ${value}\n`;
      await assertNamed(load(loop), 7, 5, `steps[0].steps[0].${key}`);
    }
  }
});

test("so is a part of one, and a limit of the whole workflow", async () => {
  for (const [keys, column, name] of [
    ["verify: {run: make, expect: }", 23, "verify.expect"],
    ["verify: [{run: make, contains: }]", 24, "verify[0].contains"],
    ["verify: [make, ' ']", 19, "verify[1]"],
    ["protect: [~]", 13, "protect[0]"],
  ])
    await assertNamed(load(`name: x\nsteps:\n- id: a\n  ${keys}\n`), 4, column, `steps[0].${name}`);
  for (const [keys, column, name] of [
    ["jumps:", 1, "jumps"],
    ["budget:", 1, "budget"],
    ["budget: {tokens: 5, usd: }", 21, "budget.usd"],
  ])
    await assertNamed(load(`${keys}\nname: x\nsteps: [{id: a}]`), 1, column, name);
});

test("a gate that is switched off in words is no mistake", async () => {
  const { plan } = await load("name: x\nsteps: [{id: a, approval: false, read_only: no, next: []}]");
  assert.deepEqual([plan.steps[0].approval, plan.steps[0].readOnly, plan.steps[0].next], [false, undefined, []]);
});

test("in stepgate.yaml, an empty command, list of files or limit of an agent is named", async () => {
  for (const value of EMPTY) {
    for (const group of ["commands", "files"])
      await assertNamed(project(`${group}:\n  test: ${value}\n`), 2, 3, `${group}.test`);
    for (const key of ["denied_tools", "read_only", "timeout"])
      await assertNamed(project(`agents:\n  claude:\n    ${key}: ${value}\n`), 3, 5, `agents.claude.${key}`);
  }
});

test("a block workflow is refused an empty limit, and warned of an empty condition", async () => {
  const blocks = (keys, more = "") => `name: x\ndescription: y\nblocks:\n- id: a\n  type: Shell\n  ${keys}\n${more}`;
  await assertNamed(load(blocks("rerun:")), 6, 3, "blocks[0].rerun");
  for (const key of ["budget", "strict"]) await assertNamed(load(blocks("", `${key}:`)), 7, 1, key);
  assert.deepEqual((await load(blocks("condition:"))).warnings, [
    { line: 6, column: 3, message: "condition is left empty, so this block always runs." },
  ]);
});

test("a check that is only a comment is as good as empty", async () => {
  for (const check of ["'# TODO'", "[make, {run: '# a\n\n    # b'}]"])
    await assert.rejects(load(`name: x\nsteps:\n- id: a\n  verify: ${check}\n`), /only comments/);
});
