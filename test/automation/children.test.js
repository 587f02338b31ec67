import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { blocksDocument, child, projectWith, prompt, shell, startAutomation } from "../support/automation.js";
import { eventually } from "../support/eventually.js";
import { stepgate } from "../support/server.js";

const number = { type: "num", description: "x" };
const LIBRARY = [
  blocksDocument([shell("inner", "printf {{ inputs.n * 2 }}"), shell("bad", "exit 1")], {
    name: "double",
    inputs: { n: number },
    outputs: { n: { value: "{{blocks.inner.stdout}}", type: "num" }, seen: "{{ [inputs | length, metadata.depth] }}" },
  }),
  blocksDocument([child("again", "count-down", { n: "{{ inputs.n - 1 }}" }, { condition: "{{ inputs.n > 0 }}" })], {
    name: "count-down",
    inputs: { n: number },
    outputs: { deepest: "{{ blocks.again.deepest if blocks.again.succeeded else metadata.depth }}" },
  }),
  blocksDocument(
    [prompt("first", "First?"), prompt("second", "After {{blocks.first.response}}?", { depends_on: ["first"] })],
    {
      name: "ask-twice",
      outputs: { both: "{{blocks.first.response}}+{{blocks.second.response}}" },
    },
  ),
  "name: by-hand\nsteps: [{id: a}]",
];

test("child workflows", async (t) => {
  const server = await startAutomation(t, projectWith(LIBRARY, { WORKFLOWS_MAX_RECURSION_DEPTH: "4" }));
  const { run, resume, project } = server;

  await t.test("a child sees only its inputs, and its outputs and blocks are the caller's to read", async () => {
    const outputs = {
      all: "{{ [blocks.call.n, blocks.call.seen, blocks.call.inner.stdout, blocks.call.blocks.bad.failed, blocks.call.succeeded] }}",
    };
    assert.deepEqual((await run([child("call", "double", '{"n": 21}')], { outputs }, { hidden: 1 })).outputs.all, [
      42,
      [1, 1],
      "42",
      true,
      true,
    ]);
  });

  await t.test("an unknown child, a failed one and a step workflow crash the block", async () => {
    const blocks = [child("a", "nothing"), child("b", "double"), child("c", "by-hand")];
    const { outputs, failed_blocks } = await run(blocks, {
      outputs: { all: "{{ [blocks.a.outcome, blocks.b.outcome, blocks.c.outcome] }}" },
    });
    assert.deepEqual(outputs.all, ["crash", "crash", "crash"]);
    assert.match(
      failed_blocks.map(({ message }) => message).join("\n"),
      /not found[\s\S]*Missing required inputs: n[\s\S]*start_workflow/,
    );
  });

  await t.test("recursion may reach the depth limit, and passing it fails the top-level run", async () => {
    const countDown = (n) => server.call("execute_workflow", { workflow: "count-down", inputs: { n } });
    assert.equal((await countDown(4)).outputs.deepest, 4);
    assert.match((await countDown(5)).error, /Recursion depth limit exceeded/);
  });

  await t.test("a child's pause pauses its parent under one job id, once or more per item", async () => {
    const blocks = [child("call", "ask-twice", {}, { for_each: [1, 2], for_each_mode: "sequential" })];
    let result = await run(blocks, {
      outputs: { all: "{{ blocks.call.outputs.iterations | map(attribute='both') | list }}" },
    });
    const { job_id } = result;
    const asked = [];
    for (const answer of ["a", "b", "c", "d"]) {
      assert.equal(result.job_id, job_id);
      asked.push(result.prompt);
      result = await resume(result, answer);
    }
    assert.deepEqual(asked, ["First?", "After a?", "First?", "After c?"]);
    assert.deepEqual(result.outputs.all, ["a+b", "c+d"]);
  });

  await t.test("children are not listed, and are cancelled and deleted with their parent", async () => {
    const snapshots = () =>
      readdirSync(project.runsDir)
        .filter((name) => name.endsWith(".json"))
        .map((name) => name.slice(0, -5));
    const before = snapshots();
    const { job_id } = await run([child("call", "ask-twice")]);
    const childId = snapshots().find((id) => id !== job_id && !before.includes(id));
    assert.equal((await server.call("list_runs", { query: childId })).total, 0);
    assert.match((await resume({ job_id: childId }, "x")).message, new RegExp(job_id));

    await server.call("cancel_job", { job_id });
    await eventually(async () => (await server.status({ run_id: childId })).status === "cancelled");
    await stepgate(project, "delete", job_id);
    assert.deepEqual(snapshots(), before);
  });
});

test("every question of a wave or a parallel loop is asked in turn, once the rest has ended, and across a restart", async (t) => {
  const first = await startAutomation(t);
  const blocks = [
    prompt("a", "A?"),
    prompt("b", "B{{each.value}}?", { for_each: [1, 2, 3], condition: "{{ each.value != 2 }}" }),
    shell("rest", "sleep 0.2; echo done > rest"),
  ];
  let result = await first.run(blocks, {
    outputs: { all: "{{ [blocks.a.response, blocks.b['0'].response, blocks.b['2'].response] }}" },
  });
  assert.equal(first.project.read("rest"), "done\n");
  await first.kill();

  const second = await startAutomation(t, first.project);
  assert.equal((await second.job(result)).prompt, "A?");
  while (result.status === "paused") result = await second.resume(result, result.prompt.toLowerCase());
  assert.deepEqual(result.outputs.all, ["a?", "b1?", "b3?"]);
  assert.match((await second.resume(result, "again")).error, /not paused: it is completed/);
});
