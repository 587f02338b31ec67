import assert from "node:assert/strict";
import { test } from "node:test";
import { BLOCK_TYPES } from "../../src/blocks/registry.ts";
import { loadWorkflow } from "../../src/workflow/load.ts";
import { POSIX } from "../gates/gated.js";
import { projectWith, shell, startAutomation } from "../support/automation.js";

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

test("text that needs the exit code of a failed line is refused where it stands, with what to write", async () => {
  const loading = (check) => load(`{id: a, verify: [make, ${JSON.stringify(check)}]}`);
  await assert.rejects(
    loading("npm test; test $? -ne 0"),
    /line 3, column 33: .*\$\? .*always 0.*"sh -c 'npm test; test \$\? -ne 0'"/,
  );
  for (const check of ["a\ncode=$?\nb\nexit $code", 'a; if [ "$?" = 0 ]; then exit 1; fi', "a\ncase $? in 1) ;; esac"])
    await assert.rejects(loading(check), /always 0/, check);
  for (const check of [
    ...["sh -c 'a; test $? -ne 0'", "a || code=$?", "set +e\na\ntest $? = 1", "a; echo $?", "a; [ $? -eq 0 ]"],
    ...["a\nif [ $? -ne 0 ]; then exit 1; fi", "if a; then b; else\ncode=$?\nfi", "a | b", "! a", "a && b\nc"],
  ])
    assert.equal(await warningsOf(loading(check)), "", check);
});

test("what looks like a template and is none is warned of, and still loads", async () => {
  assert.match(
    await warningsOf(load("{id: a}, {id: b, instruction: 'See {{steps.a.output}}'}")),
    /name the step in uses/,
  );
  assert.match(await warningsOf(load("{id: a, instruction: '{{item}}'}")), /only for the steps of a loop/);
  assert.match(await warningsOf(load(loop("{id: a, verify: 'test -e {{item}}'}"))), /\$ITEM/);
});

test("a block's condition that gives text is warned of", async () => {
  const warn = (block) => {
    const blocks = [
      { id: "a", type: "Shell", inputs: { command: "true" } },
      { id: "b", type: "Shell", depends_on: ["a"], inputs: { command: "true" }, ...block },
    ];
    const inputs = { dry: { type: "bool", description: "A flag" } };
    return warningsOf(loadWorkflow(JSON.stringify({ name: "w", description: "w", inputs, blocks }), BLOCK_TYPES));
  };
  assert.match(await warn({ condition: "not {{inputs.dry}}" }), /gives text, not a boolean/);
  assert.equal(await warn({ condition: "{{ not inputs.dry }}" }), "");
});

test("the block types that a workflow uses include those in its loops", async (t) => {
  const { call } = await startAutomation(t);
  const body = "{id: a, type: Shell, inputs: {command: ls}}";
  const yaml_content = `name: w\ninputs: {list: {type: list}}\nsteps: [${loop(body)}]`;
  assert.deepEqual((await call("validate_workflow_yaml", { yaml_content })).block_types_used, ["Shell"]);
});

test("a value in a command stays text, even where a number was declared", POSIX, async (t) => {
  const { run } = await startAutomation(t, projectWith());
  const more = { inputs: { n: { type: "num", description: "A number" } }, outputs: { said: "{{blocks.say.stdout}}" } };
  const { outputs } = await run([shell("say", "echo {{inputs.n}}")], more, { n: "1; echo it's" });
  assert.deepEqual(outputs, { said: "1; echo it's\n" });
});
