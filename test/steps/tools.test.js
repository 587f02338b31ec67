import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { eventually } from "../support/eventually.js";
import { scratchFolder, scratchProject, writeFiles } from "../support/scratch.js";
import { activeIds, startServer } from "../support/server.js";

const FEATURE = `
name: feature
steps:
  - {id: discuss, skill: discuss-phase, args: --analyze}
  - {id: read-code, group: research, description: The code}
  - {id: read-docs, group: research, instruction: Read the docs, max_attempts: 3}
  - {id: build, instruction: Kept back until its turn}
`;
const open = (t, options) => startServer(t, scratchProject(options));

test("the six step tools run unasked, fit in 4.5 KB, and their loop comes first in the instructions", async (t) => {
  const { client } = await open(t, { env: { WORKFLOWS_TOOLS: "steps" } });
  const { tools } = await client.listTools();
  assert.deepEqual(
    tools.map(({ name }) => name),
    ["start_workflow", "report_step_result", "get_run_status", "list_runs", "rewind", "cancel_run"],
  );
  for (const { annotations: hints } of tools) {
    assert.ok(hints.readOnlyHint || (hints.destructiveHint === false && hints.openWorldHint === false));
  }
  assert.ok(JSON.stringify(tools).length <= 4500);
  assert.match(client.getInstructions().slice(0, 250), /start_workflow.*report_step_result.*list_runs/);
});

test("each reply gives the position, the same in text and structure, and hides the steps to come", async (t) => {
  const server = await open(t);
  const { content, structuredContent: run } = await server.callTool("start_workflow", { yaml: FEATURE });
  assert.deepEqual(JSON.parse(content[0].text), run);
  assert.match(run.run_id, /^run_[a-z0-9]{10,}$/i);
  assert.match(run.next, /invoking \/discuss-phase --analyze/);
  assert.match((await server.report(run, "discuss")).next, /may be delegated.*you call report_step_result/);
  assert.deepEqual(await server.report(run, "read-code"), {
    run_id: run.run_id,
    workflow: "feature",
    status: "running",
    progress: { done: 2, total: 4 },
    active: [
      { id: "read-docs", ticket: 3, attempt: 1, max_attempts: 3, group: "research", instruction: "Read the docs" },
    ],
    next: "Do read-docs, then call report_step_result.",
  });
  for (const more of [{}, { step_id: "build", part: "instruction" }]) {
    assert.doesNotMatch(JSON.stringify(await server.status(run, more)), /Kept back/);
  }
  await server.report(run, "read-docs");
  assert.equal((await server.report(run, "build")).status, "completed");
});

test("a new agent learns enough from get_run_status to carry on", async (t) => {
  const project = scratchProject();
  const first = await startServer(t, project);
  const run = await first.start(`${FEATURE}inputs: {topic: {}}`, { title: "Dark mode", inputs: { topic: "css" } });
  await first.report(run, "discuss", { output: { agreed: [1, null] } });
  await first.report(run, "read-docs", { status: "failure", output: "offline" });
  await first.report(run, "read-docs", { status: "progress", output: "half way" });
  await first.kill();

  const second = await startServer(t, project);
  const { runs } = await second.call("list_runs", { only_incomplete: true });
  const { title, cwd, inputs, steps, active } = await second.status(runs[0]);
  assert.deepEqual([title, cwd, inputs], ["Dark mode", project.cwd, { topic: "css" }]);
  assert.deepEqual(steps[0], { id: "discuss", status: "completed", attempt: 1, output: { agreed: [1, null] } });
  assert.deepEqual([active[1].attempt, active[1].feedback, active[1].note], [2, "offline", "half way"]);
});

test("a refusal sets isError, leads with its code, and is followed by the real position", async (t) => {
  const server = await open(t);
  const { run_id, active } = await server.start(FEATURE);
  const report = (more) => ["report_step_result", { run_id, step_id: "discuss", output: "x", ...more }];
  for (const [code, message, name, args] of [
    ["invalid_arguments", /status must be "success"/, ...report({ status: "done" })],
    ["invalid_arguments", /Did you mean "next_step_id"/, ...report({ nextStepId: "build" })],
    ["invalid_arguments", /reason is required/, "cancel_run", { run_id }],
    ["invalid_arguments", /wait_seconds must be <= 240/, "get_run_status", { run_id, wait_seconds: 241 }],
    ["limit_exceeded", /2 MiB/, ...report({ output: "x".repeat(2 * 1024 * 1024 + 1) })],
    ["unknown_step", /Did you mean "discuss"/, ...report({ step_id: "discus" })],
    ["unknown_step", /no step "z"/, "get_run_status", { run_id, step_id: "z" }],
    ["step_not_active", /report "discuss" now/, ...report({ step_id: "build" })],
    ["stale_ticket", /now has ticket 1/, ...report({ ticket: 7 })],
    ["step_not_reached", /never moves forward/, "rewind", { run_id, to_step_id: "build" }],
  ]) {
    const { isError, structuredContent: reply } = await server.callTool(name, args);
    assert.deepEqual([isError, Object.keys(reply)[0], reply.refused.code], [true, "refused", code]);
    assert.match(reply.refused.message, message);
    assert.deepEqual(reply.active, active);
  }
  assert.equal((await server.call("cancel_run", { run_id, reason: "dropped" })).status, "cancelled");
  assert.equal((await server.call(...report())).refused.code, "run_ended");
  assert.deepEqual(activeIds(await server.call("rewind", { run_id, to_step_id: "discuss" })), ["discuss"]);
});

test("what cannot be started or found is refused with the whole reason", async (t) => {
  const server = await open(t, { files: { ".workflows/bad.yaml": "name: bad\nstep: []" } });
  for (const [code, message, args] of [
    ["invalid_arguments", /exactly one of.*four-steps/, {}],
    ["invalid_arguments", /exactly one of/, { yaml: FEATURE, workflow: "four-steps" }],
    ["invalid_arguments", /is not a folder/, { yaml: FEATURE, cwd: "missing" }],
    ["invalid_arguments", /must lie in/, { yaml: FEATURE, cwd: scratchFolder() }],
    ["invalid_workflow", /line 2, column 9: .*\nline 2, column 10: /, { yaml: "name: x\nsteps: [{di: a}]" }],
    ["invalid_workflow", /no such file/, { path: "missing.yaml" }],
    ["invalid_workflow", /Did you mean "four-steps"/, { workflow: "for-steps" }],
    ["invalid_workflow", /bad\.yaml does not load:\n.*line 1/, { workflow: "bad" }],
    ["limit_exceeded", /2 MiB/, { yaml: FEATURE.padEnd(3_000_000, "#") }],
  ]) {
    const { refused } = await server.call("start_workflow", args);
    assert.equal(refused.code, code);
    assert.match(refused.message, message);
  }
  for (const run_id of ["run_0000000000", "../outside", ""]) {
    assert.equal((await server.status({ run_id })).refused.code, "unknown_run");
  }
  assert.equal((await server.call("list_runs")).total, 0);
});

test("a runs folder that cannot be written gives storage_error", async (t) => {
  const server = await open(t, { files: { taken: "" }, env: { WORKFLOWS_RUNS_DIR: "taken/runs" } });
  assert.equal((await server.start(FEATURE)).refused.code, "storage_error");
});

test("arguments are read as a model means them", async (t) => {
  const server = await open(t);
  const run = await server.start(FEATURE, { path: "", workflow: null, inputs: "" });
  const reply = await server.report(run, "discuss", { ticket: "1", status: "", next_step_id: "", output: "" });
  assert.deepEqual(activeIds(reply), ["read-code", "read-docs"]);
  assert.equal((await server.report(run, "read-code", { ticket: "", output: null })).progress.done, 2);
});

test("text is never evaluated, and any name will do", async (t) => {
  const server = await open(t);
  const instruction = "{{ 1 + 1 }} {% if %} $HOME $& `id` {{inputs.other}}";
  const ids = ["__proto__", "設計 😀", "constructor"];
  const run = await server.start({ name: "../名前", steps: ids.map((id) => ({ id, instruction })) });
  assert.equal(run.active[0].instruction, instruction);
  for (const id of ids) assert.equal((await server.report(run, id)).refused, undefined);
});

test("a workflow is found by name in the last folder that has it, and a run keeps the version that it began with", async (t) => {
  const version = (id) => `name: four-steps\nsteps: [{id: ${id}}, {id: after-${id}}]`;
  const folder = scratchFolder();
  const project = scratchProject({ env: { WORKFLOWS_TEMPLATE_PATHS: folder } });
  const server = await startServer(t, project);
  const start = () => server.call("start_workflow", { workflow: "four-steps" });
  assert.deepEqual(activeIds(await start()), ["understand"]);
  for (const [id, place] of Object.entries({
    home: join(project.home, ".workflows/templates"),
    project: join(project.cwd, ".workflows"),
    paths: folder,
  })) {
    writeFiles(place, { "any.yml": version(id) });
    assert.deepEqual(activeIds(await start()), [id]);
  }
  const run = await server.call("start_workflow", { path: ".workflows/any.yml" });
  writeFiles(project.cwd, { ".workflows/any.yml": version("edited") });
  assert.deepEqual(activeIds(await server.report(run, "project")), ["after-project"]);
});

for (const workflow of ["four-steps", "with-skills", "research-and-build"]) {
  test(`the example ${workflow} runs to its end`, async (t) => {
    const server = await open(t);
    let run = await server.call("start_workflow", { workflow });
    while (run.active.length > 0) run = await server.report(run, run.active[0].id, { ticket: run.active[0].ticket });
    assert.equal(run.status, "completed");
  });
}

test("named step workflows are prompts that start them", async (t) => {
  const document = "name: fix bug\ndescription: Fix it\ninputs: {id: {description: The bug}}\nsteps: [{id: a}]";
  const { client } = await open(t, { files: { ".workflows/fix.yaml": document } });
  assert.deepEqual(
    (await client.listPrompts()).prompts.find(({ name }) => name === "fix-bug"),
    { name: "fix-bug", description: "Fix it", arguments: [{ name: "id", description: "The bug", required: false }] },
  );
  const { messages } = await client.getPrompt({ name: "fix-bug", arguments: { id: "7" } });
  assert.match(messages[0].content.text, /start_workflow with \{"workflow":"fix bug","inputs":\{"id":"7"\}\}/);
  await assert.rejects(client.getPrompt({ name: "nothing" }), /no prompt "nothing"/);
});

test("list_runs gives the latest change first, filters over every run, pages, and names what it cannot read", async (t) => {
  const project = scratchProject();
  const server = await startServer(t, project);
  const titles = async (args) => (await server.call("list_runs", args)).runs.map(({ title }) => title);
  const runs = [];
  for (const title of ["done", "failed", "cancelled", "Going"]) {
    runs.push(await server.start("name: one\nsteps: [{id: a}]", { title }));
  }
  for (const change of [
    () => server.call("cancel_run", { run_id: runs[2].run_id, reason: "dropped" }),
    () => server.report(runs[1], "a", { status: "failure" }),
    () => server.report(runs[0], "a"),
  ]) {
    // Changes in the same millisecond have no order.
    const previous = Date.now();
    await eventually(() => Date.now() > previous);
    await change();
  }
  assert.deepEqual(await titles(), ["done", "failed", "cancelled", "Going"]);
  assert.deepEqual(await titles({ only_incomplete: true }), ["failed", "Going"]);
  assert.deepEqual(await titles({ query: "GOING", limit: 1 }), ["Going"]);
  const page = await server.call("list_runs", { limit: 3 });
  assert.deepEqual([page.total, await titles({ cursor: page.next_cursor })], [4, ["Going"]]);

  writeFiles(project.runsDir, { "run_0000000000.json": "{}", "run_0000000000.jsonl": "not ours\n" });
  const { unreadable, total } = await (await startServer(t, project)).call("list_runs");
  assert.match(unreadable[0].file, /run_0000000000/);
  assert.equal(total, 4);
});

test("a run with no change for ten minutes is marked interrupted, and can simply go on", async (t) => {
  const project = scratchProject();
  const first = await startServer(t, project);
  const run = await first.start(FEATURE);
  assert.equal((await first.status(run)).interrupted, undefined);
  await first.close();
  const earlier = new Date(Date.now() - 601_000).toISOString();
  for (const name of readdirSync(project.runsDir).filter((file) => file.startsWith("run_"))) {
    const file = join(project.runsDir, name);
    writeFileSync(file, readFileSync(file, "utf8").replace(/\d{4}-[\d-]+T[\d:.]+Z/g, earlier));
  }

  const second = await startServer(t, project);
  assert.equal((await second.call("list_runs")).runs[0].interrupted, true);
  assert.equal((await second.status(run)).interrupted, true);
  await second.report(run, "discuss");
  assert.equal((await second.status(run)).interrupted, undefined);
});

test("waiting ends with another process's change, not with a refusal, and otherwise when the time is up", async (t) => {
  const project = scratchProject();
  const [waiter, other] = await Promise.all([startServer(t, project), startServer(t, project)]);
  const run = await waiter.start(FEATURE);
  assert.deepEqual(activeIds(await waiter.status(run, { wait_seconds: 0.05 })), ["discuss"]);
  const waiting = waiter.status(run, { wait_seconds: 240 });
  const { updated_at } = await waiter.status(run);
  await other.report(run, "build");
  assert.equal((await waiter.status(run)).updated_at, updated_at);
  await other.report(run, "discuss");
  assert.deepEqual(activeIds(await waiting), ["read-code", "read-docs"]);
});
