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
