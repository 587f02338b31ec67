import assert from "node:assert/strict";
import { test } from "node:test";
import { BLOCK_TYPES } from "../../src/blocks/registry.ts";
import { loadWorkflow } from "../../src/workflow/load.ts";
import { POSIX } from "../gates/gated.js";
import { blocksDocument, projectWith, shell, startAutomation } from "../support/automation.js";

const load = (steps) => loadWorkflow(`name: w\ninputs: {list: {type: list}}\nsteps: [${steps}]`, BLOCK_TYPES);
const loop = (body, more = "") => `{id: l, for_each: inputs.list, steps: [${body}]${more}}`;
const warningsOf = async (loading) => (await loading).warnings.map(({ message }) => message).join("\n");

test("a loop, route or check that could not work is refused when the file loads", async () => {
  const mistakes = {
    [loop(loop("{id: a}"))]: /A loop cannot stand inside another/,
    [loop("{id: a}", ", verify: make")]: /verify cannot stand on a loop/,
    [`${loop("{id: a, next: z}")}, {id: z}`]: /comes after the loop/,
    [`${loop("{id: a}")}, {id: z, uses: a}`]: /From outside its loop, name "l"/,
    [`${loop("{id: a}")}, {id: "l[1].a"}`]: /kept for the steps of "l"/,
    "{id: l, for_each: '{{inputs.list}}', steps: [{id: a}]}": /with no braces/,
    "{id: l, for_each: inputs.lst, steps: [{id: a}]}": /Did you mean "list"/,
    "{id: l, for_each: steps.z.output, steps: [{id: a}]}, {id: z}": /not an earlier step/,
    "{id: l, for_each: inputs.list}": /for_each needs steps/,
    "{id: a, route: {key: v, pass: x, to: {x: a}}}": /both pass and to/,
    "{id: a, route: {key: v, to: {x: b}}}": /no step or group/,
    "{id: a, on_failure: a}": /not an earlier step/,
    "{id: a, verify: {run: make, use: test}}": /either run or use/,
    "{id: a, verify: [{run: make, expct: failure}]}": /Unknown key "expct"/,
    "{id: a, include: x, approval: true}": /approval cannot stand on an include/,
  };
  for (const [steps, message] of Object.entries(mistakes)) await assert.rejects(load(steps), message, steps);
});

test("a text check that can hide a failure is warned of, with the map to write", async () => {
  const warn = (command) => warningsOf(load(`{id: a, verify: ${JSON.stringify(command)}}`));
  for (const command of ["sh t.sh 2>&1 | tail -5", "failing &> log", "false\ntrue", "make; echo done"])
    assert.ok((await warn(command)).endsWith(`Write { run: ${JSON.stringify(command)} } instead.`), command);
  assert.match(await warn("! npm test"), /\{ run: "npm test", expect: failure \}/);
  const sound = ["a && b", "a || b", "grep 'a|b' f", "a \\\n  b", "set -e\na\nb", "! grep TODO f", "npm test\n"];
  for (const command of sound) assert.equal(await warn(command), "", command);
});

test("a line at which not even strict bash stops is warned of, in a map too", async () => {
  const warn = (check) => warningsOf(load(`{id: a, verify: ${JSON.stringify(check)}}`));
  for (const run of ["a && b\nc", "! grep x f\nc"])
    for (const check of [run, { run }]) assert.match(await warn(check), /Make each line a check of its own/, run);
  for (const run of ["a\nb && c\n", "a &&\n b", "a && b || exit 1\nc", "if a && b; then c; fi", "[ -e f ] && rm f\nc"])
    assert.equal(await warn({ run }), "", run);
  assert.match(await warn("cd web && ! npm test"), /Give the part that is to fail a check of its own/);
});

test("what looks like a template and is none is warned of, and still loads", async () => {
  assert.match(
    await warningsOf(load("{id: a}, {id: b, instruction: 'See {{steps.a.output}}'}")),
    /name the step in uses/,
  );
  assert.match(await warningsOf(load("{id: a, instruction: '{{item}}'}")), /only for the steps of a loop/);
  assert.match(await warningsOf(load(loop("{id: a, verify: 'test -e {{item}}'}"))), /\$ITEM/);
});

test("a block's condition that gives text is warned of, and a number needs no quotes", async () => {
  const warn = (block) => {
    const blocks = [
      { id: "a", type: "Shell", inputs: { command: "true" } },
      { id: "b", type: "Shell", depends_on: ["a"], inputs: { command: "true" }, ...block },
    ];
    const inputs = { dry: { type: "bool", description: "A flag" } };
    return warningsOf(loadWorkflow(JSON.stringify({ name: "w", description: "w", inputs, blocks }), BLOCK_TYPES));
  };
  const pasting = (expression) => warn({ inputs: { command: `echo {{ ${expression} }}` } });
  assert.match(await warn({ condition: "not {{inputs.dry}}" }), /gives text, not a boolean/);
  assert.equal(await warn({ condition: "{{ not inputs.dry }}" }), "");
  for (const number of [
    "blocks.a.outputs.exit_code",
    "blocks.a.succeeded",
    "inputs.dry",
    "inputs.dry | int",
    "blocks.a.stdout | length",
  ])
    assert.equal(await pasting(number), "", number);
  for (const text of ["blocks.a.stdout", "blocks.a.exit_code ~ blocks.a.stdout", "inputs.dry | int(blocks.a.stdout)"])
    assert.match(await pasting(text), /quote/, text);
});

test("the block types that a workflow uses include those in its loops", async (t) => {
  const { call } = await startAutomation(t);
  const body = "{id: a, type: Shell, inputs: {command: ls}}";
  const yaml_content = `name: w\ninputs: {list: {type: list}}\nsteps: [${loop(body)}]`;
  assert.deepEqual((await call("validate_workflow_yaml", { yaml_content })).block_types_used, ["Shell"]);
});

test("a number that is pasted unquoted cannot be given as a command", POSIX, async (t) => {
  const { call } = await startAutomation(t, projectWith());
  const workflow_yaml = blocksDocument([shell("say", "echo {{inputs.bare}} {{inputs.quoted | quote}}")], {
    inputs: { bare: { type: "num", description: "Bare" }, quoted: { type: "num", description: "Quoted" } },
    outputs: { said: "{{blocks.say.stdout | trim}}" },
  });
  const run = (bare) => call("execute_inline_workflow", { workflow_yaml, inputs: { bare, quoted: "1; 2" } });
  for (const number of [-1.5, "-1.5"]) assert.deepEqual((await run(number)).outputs, { said: "-1.5 1; 2" });
  assert.match((await run("1; echo ran")).error, /hold other text: bare$/);
});
