import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { POSIX } from "../gates/gated.js";
import { scratchFolder, scratchProject, writeFiles } from "../support/scratch.js";
import { activeIds, startServer, stepgate } from "../support/server.js";

const CHECKLIST = `name: checklist
inputs: {version: {}}
steps:
  - {id: check, instruction: "Check {{inputs.version}}", verify: 'echo "$INPUT_VERSION" >> checked'}
  - {id: sign, uses: check, route: {key: ok, pass: "true", to: {"false": check}}}
`;
const shelf = (documents) =>
  Object.fromEntries(Object.entries(documents).map(([name, text]) => [`.workflows/${name}.yaml`, text]));

test("included steps stand in place, with their inputs, also in a loop, and trust covers them", POSIX, async (t) => {
  const ship = `name: ship
inputs: {parts: {type: list}}
steps:
  - {id: release, include: checklist, with: {version: 1.10}}
  - {id: parts, for_each: inputs.parts, steps: [{id: each, include: checklist, with: {version: "{{item}}-next"}}]}
  - {id: end, uses: release}`;
  const project = scratchProject({ files: shelf({ ship, checklist: CHECKLIST }) });
  const server = await startServer(t, project);
  const start = () => server.call("start_workflow", { workflow: "ship", inputs: { parts: ["api"] } });
  assert.equal((await start()).refused.code, "untrusted_commands");
  assert.match((await stepgate(project, "trust", "ship")).stdout, /release\.check\n.*\n {4}\$ echo/);

  const run = await start();
  assert.equal(run.active[0].instruction, "Check 1.10");
  await server.report(run, "release.check");
  assert.equal(
    (await server.report(run, "release.sign", { output: { ok: true } })).active[0].instruction,
    "Check api-next",
  );
  for (const ok of [false, true]) {
    await server.report(run, "parts[1].each.check");
    const reply = await server.report(run, "parts[1].each.sign", { output: { ok } });
    assert.deepEqual(activeIds(reply), [ok ? "end" : "parts[1].each.check"]);
    if (ok) assert.deepEqual(Object.keys(reply.active[0].uses), ["release.check", "release.sign"]);
  }
  assert.equal(readFileSync(join(project.cwd, "checked"), "utf8"), "1.10\napi-next\napi-next\n");

  writeFiles(project.cwd, shelf({ checklist: CHECKLIST.replace("echo", "true") }));
  assert.equal((await start()).refused.code, "untrusted_commands");
});

const PAIR = "name: pair\nsteps: [{id: one}, {id: two}]";
const INCLUDING_PAIR = "{id: work, include: pair}";

for (const [key, way, report] of [
  ["route", "{key: v, to: {again: work}}", { output: { v: "again" } }],
  ["on_failure", "work", { status: "failure" }],
  ["next", "work", { next_step_id: "work" }],
]) {
  test(`${key} leads to an include by its name, also within a loop or another include`, async (t) => {
    const steps = `[${INCLUDING_PAIR}, {id: judge, ${key}: ${way}}]`;
    const server = await startServer(t, scratchProject({ files: shelf({ PAIR, lap: `name: lap\nsteps: ${steps}` }) }));
    for (const [prefix, outer] of [
      ["each[1].", `{id: each, for_each: inputs.list, steps: ${steps}}`],
      ["inner.", "{id: inner, include: lap}"],
    ]) {
      const yaml = `name: w\ninputs: {list: {type: list}}\nsteps: [{id: work}, ${outer}]`;
      const run = await server.call("start_workflow", { yaml, inputs: { list: ["x"] } });
      for (const id of ["work", `${prefix}work.one`, `${prefix}work.two`]) await server.report(run, id);
      assert.deepEqual(activeIds(await server.report(run, `${prefix}judge`, report)), [`${prefix}work.one`]);
    }
  });
}

test("in a loop, uses means the item's own step before an include of that name", async (t) => {
  const server = await startServer(t, scratchProject({ files: shelf({ PAIR }) }));
  const loop = "{id: each, for_each: inputs.list, steps: [{id: work}, {id: judge, uses: work}]}";
  const yaml = `name: w\ninputs: {list: {type: list}}\nsteps: [${INCLUDING_PAIR}, ${loop}]`;
  const run = await server.call("start_workflow", { yaml, inputs: { list: ["x"] } });
  for (const id of ["work.one", "work.two"]) await server.report(run, id);
  assert.deepEqual(Object.keys((await server.report(run, "each[1].work")).active[0].uses), ["each[1].work"]);
});

test("an include's id wins over a group's name, as any step's does", async (t) => {
  const server = await startServer(t, scratchProject({ files: shelf({ PAIR }) }));
  const yaml = `name: w\nsteps: [{id: a, group: work}, ${INCLUDING_PAIR}, {id: judge, on_failure: work}]`;
  const run = await server.call("start_workflow", { yaml });
  for (const id of ["a", "work.one", "work.two"]) await server.report(run, id);
  assert.deepEqual(activeIds(await server.report(run, "judge", { status: "failure" })), ["work.one"]);
});

test("a fault in an include names its file, and a cycle is refused", async () => {
  const including = (name, step) => `name: ${name}\nsteps:\n  - {id: it, ${step}}`;
  const faults = {
    a: ["include: b", /cycle: "[ab]", "[ab]", "[ab]"/],
    b: ["include: a", /cycle/],
    c: ["include: broken", /broken\.yaml does not load:\nline 3, column 14: Unknown key "verfy"/],
    d: ["include: checklist", /^\S*d\.yaml:3:\d+: For "checklist": The input "version" \(str\) is required/],
    e: ["include: checklst", /Did you mean "checklist"/],
    f: ["include: project-checks", /is a block workflow/],
    g: ["type: Workflow, inputs: {workflow: checklist}", /write include: checklist instead/],
  };
  const documents = Object.entries(faults).map(([name, [step]]) => [name, including(name, step)]);
  const files = shelf({
    ...Object.fromEntries(documents),
    checklist: CHECKLIST,
    broken: including("broken", "verfy: x"),
  });
  const project = scratchProject({ files });
  for (const [name, [, message]] of Object.entries(faults)) {
    const { code, stdout } = await stepgate(project, "validate", `.workflows/${name}.yaml`);
    assert.equal(code, 1, name);
    assert.match(stdout, message);
  }
});

test("an input that may be left out cannot stand for one that an include needs", async () => {
  const outer =
    "name: outer\ninputs: {v: {required: false}}\nsteps: [{id: a, include: checklist, with: {version: '{{inputs.v}}'}}]";
  const project = scratchProject({ files: shelf({ outer, checklist: CHECKLIST }) });
  assert.match(
    (await stepgate(project, "validate", ".workflows/outer.yaml")).stdout,
    /Make it required, or give it a default/,
  );
});

test("a trusted folder vouches for the project's names, but for no include from elsewhere", async (t) => {
  const trusted = scratchFolder({
    "a.yaml": "name: a\nsteps: [{id: a, verify: {use: test}}]",
    "b.yaml": "name: b\nsteps: [{id: b, include: checklist, with: {version: 1}}]",
  });
  const files = { ...shelf({ checklist: CHECKLIST }), "stepgate.yaml": "commands: {test: make}" };
  const { call } = await startServer(t, scratchProject({ files, env: { WORKFLOWS_TEMPLATE_PATHS: trusted } }));
  assert.equal((await call("start_workflow", { workflow: "a" })).refused, undefined);
  assert.equal((await call("start_workflow", { workflow: "b" })).refused.code, "untrusted_commands");
});
