import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { test } from "node:test";
import { startInRepository } from "../code/repository.js";
import { POSIX, startGated } from "../gates/gated.js";
import { scratchProject } from "../support/scratch.js";
import { activeIds, startServer, stepgate } from "../support/server.js";

const TASKS = { tasks: [{ title: "Parse" }, { title: "Print" }] };
const loopOf = (steps, after = { id: "end", uses: "tasks" }, plan = {}) => [
  { id: "plan", ...plan },
  { id: "tasks", for_each: "steps.plan.output.tasks", steps },
  after,
];
const TEST_AND_CODE = [
  { id: "test", instruction: "Test {{item.title}} of {{inputs.feature}}" },
  { id: "code", uses: "test" },
];

test("each item gets its own steps, across a crash, and a later step gets all their outputs", async (t) => {
  const { project, server, run, report } = await startGated(t, loopOf(TEST_AND_CODE), { inputs: { feature: "CSV" } });
  const first = await report("plan", { output: JSON.stringify(TASKS) });
  assert.deepEqual([first.active[0].instruction, first.active[0].item], ["Test Parse of CSV", { title: "Parse" }]);
  assert.deepEqual(first.progress, { done: 1, total: 7 });
  assert.deepEqual((await report("tasks[1].test")).active[0].uses, { "tasks[1].test": "did tasks[1].test" });
  await report("tasks[1].code");
  await server.kill();

  const next = await startServer(t, project);
  const shown = (await stepgate(project, "show", run.run_id)).stdout;
  assert.match(
    shown,
    /▶ tasks {2}running, 2 items\n {2}Item 1 of 2: Parse\n.*Item 2 of 2: Print\n {2}▶ tasks\[2\]\.test/s,
  );
  assert.equal((await next.report(run, "end")).refused.code, "step_not_active");
  await next.report(run, "tasks[2].test");
  const { uses } = (await next.report(run, "tasks[2].code")).active[0];
  assert.deepEqual(uses.tasks[1], {
    item: { title: "Print" },
    outputs: { test: "did tasks[2].test", code: "did tasks[2].code" },
  });
  assert.deepEqual((await next.status(run, { step_id: "tasks" })).output, uses.tasks);
  assert.deepEqual((await next.report(run, "end")).progress, { done: 7, total: 7 });
});

test("an output without a fit list is refused before any check or approval", POSIX, async (t) => {
  const steps = loopOf([{ id: "do" }], undefined, { verify: "touch ran", approval: true });
  const { report, path } = await startGated(t, steps);
  for (const output of ["Two tasks", { tasks: "a, b" }, { tasks: Array(201).fill("a") }])
    assert.equal((await report("plan", { output })).refused.code, "invalid_output");
  assert.equal(existsSync(path("ran")), false);
  assert.equal((await report("plan", { output: { tasks: Array(200).fill("a") } })).status, "waiting");
});

test("an item stays text: commands get it as ITEM, and it is never read as a reference", POSIX, async (t) => {
  const body = [
    { id: "do", instruction: "Do {{item}}", verify: 'printf "%s\\n" "$ITEM" >> seen' },
    { id: "log", type: "Shell", inputs: { command: 'printf "%s\\n" "$ITEM" >> seen' } },
    {
      id: "note",
      type: "CreateFile",
      inputs: { path: "note", content: "{{item}}: {{steps.do.output}}", overwrite: true },
    },
  ];
  const { report, read } = await startGated(t, loopOf(body), { inputs: { key: "hidden" } });
  const item = "$(touch x) '{{inputs.key}}' {{item}}";
  assert.equal((await report("plan", { output: { tasks: [item] } })).active[0].instruction, `Do ${item}`);
  assert.deepEqual(activeIds(await report("tasks[1].do")), ["end"]);
  assert.deepEqual([read("seen"), read("note")], [`${item}\n${item}\n`, `${item}: did tasks[1].do`]);
});

test("a loop over an input runs at once, and one over no items completes at once", async (t) => {
  const server = await startServer(t, scratchProject());
  const steps = [{ id: "each", for_each: "inputs.files", steps: [{ id: "read", instruction: "Read {{item}}" }] }];
  const start = (files) =>
    server.start({ name: "w", inputs: { files: { type: "list" } }, steps }, { inputs: { files } });
  assert.equal((await start(["a.js"])).active[0].instruction, "Read a.js");
  assert.equal((await start([])).status, "completed");
  assert.equal((await start(Array(201).fill(1))).refused.code, "invalid_arguments");
});

test("each item is protected and committed by itself, and the run has a proof", POSIX, async (t) => {
  const body = [{ id: "test" }, { id: "code", protect: "test/**", verify: "true", commit: true }];
  const { report, write, sh, cli, id, feedback } = await startInRepository(t, loopOf(body));
  await report("plan", { output: TASKS });
  for (const number of [1, 2]) {
    write({ "test/a.js": `test ${number}\n` });
    await report(`tasks[${number}].test`);
    write({ "test/a.js": "weakened\n" });
    assert.match(await feedback(`tasks[${number}].code`), /test\/a\.js \(changed\)/);
    write({ "test/a.js": `test ${number}\n`, "src/a.js": `code ${number}\n` });
    await report(`tasks[${number}].code`, { output: `Add part ${number}` });
  }
  assert.deepEqual((await cli("diff", id, "tasks")).stdout.match(/^[+-]\w.*/gm), ["-a", "+code 2", "-test", "+test 2"]);
  await report("end");
  assert.equal(sh("git log --format=%s"), "Add part 2\nAdd part 1\nBegin");
  assert.equal((await cli("proof", "--workflow", "gated")).code, 0);
});

test("a person's rewind to a loop puts its files back, and reads the list again", POSIX, async (t) => {
  const { report, write, read, cli, id, status } = await startInRepository(t, loopOf([{ id: "do" }]));
  await report("plan", { output: TASKS });
  write({ "src/a.js": "changed\n" });
  await report("tasks[1].do");
  assert.equal((await cli("rewind", id, "tasks", "--files", "--reason", "Again")).code, 0);
  const [step] = (await status()).active;
  assert.deepEqual([step.id, step.feedback, read("src/a.js")], ["tasks[1].do", "Again", "a\n"]);
});

test("a reviewer is given the whole of a loop's work, and of the run's, whatever was redone", POSIX, async (t) => {
  const body = [{ id: "test", verify: { run: "echo no such function; false", expect: "failure" } }, { id: "code" }];
  const { report, rewind, write, sh, cli, id } = await startInRepository(t, loopOf(body));
  write({ "notes.md": "plan\n" });
  await report("plan", { output: { tasks: [1] } });
  write({ "test/new.js": "draft\n" });
  await report("tasks[1].test");
  await rewind("test");
  write({ "test/new.js": "final\n" });
  await report("tasks[1].test");
  const [{ changes, whole_diff }] = (await report("tasks[1].code")).active;
  assert.equal(sh(`${changes.tasks.diff} --name-status`), "A\ttest/new.js");
  assert.equal(sh(`${whole_diff} --name-only`), "notes.md\ntest/new.js");
  assert.match((await cli("show", id)).stdout, /failed, as expected:\n +no such function\n/);
});

test("a route reads a server step's output too, and a failed step goes back with its failure", POSIX, async (t) => {
  const { report, write } = await startGated(t, [
    { id: "write" },
    {
      id: "judge",
      type: "Shell",
      inputs: { command: "cat verdict" },
      route: { key: "stdout.is", pass: "good", to: { bad: "write" } },
    },
    { id: "ship", verify: "echo no room; false", max_attempts: 1, on_failure: "write" },
  ]);
  write({ verdict: '{"is": "bad"}' });
  assert.match((await report("write")).active[0].feedback, /"judge" reported: .*bad/);
  write({ verdict: '{"is": "good"}' });
  assert.deepEqual(activeIds(await report("write")), ["ship"]);
  const [back] = (await report("ship")).active;
  assert.deepEqual([back.id, /no room/.test(back.feedback)], ["write", true]);
});
