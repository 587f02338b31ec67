import assert from "node:assert/strict";
import { test } from "node:test";
import { blocksDocument, projectWith, shell, startAutomation } from "../support/automation.js";
import { writeFiles } from "../support/scratch.js";
import { activeIds, stepgate } from "../support/server.js";

test("steps with a type", async (t) => {
  const server = await startAutomation(
    t,
    projectWith([blocksDocument([shell("a", "echo child >> child")], { name: "inner" })]),
  );
  const { project, report } = server;
  const startTrusted = async (steps, more, inputs) => {
    writeFiles(project.cwd, { "mixed.yaml": JSON.stringify({ name: "mixed", steps, ...more }) });
    await stepgate(project, "trust", "mixed.yaml");
    return server.call("start_workflow", { path: "mixed.yaml", inputs });
  };

  await t.test("are refused until a person trusts them", async () => {
    assert.equal(
      (await server.start({ name: "x", steps: [shell("a", "touch untrusted")] })).refused.code,
      "untrusted_commands",
    );
  });

  await t.test("are done in their turn, see earlier outputs, and hand theirs to the agent", async () => {
    const run = await startTrusted([
      { id: "draft", output_schema: { type: "object" } },
      { id: "save", type: "CreateFile", inputs: { path: "title", content: "{{ steps.draft.output.title }}" } },
      { id: "tell", uses: ["save"] },
    ]);
    const { active } = await report(run, "draft", { output: '{"title": "Hello"}' });
    assert.deepEqual([active[0].id, active[0].uses.save.size_bytes, project.read("title")], ["tell", 5, "Hello"]);
  });

  await t.test("never treat a command as a template: values arrive as variables", async () => {
    const hostile = "$(touch owned); {{ 7 * 7 }}";
    const command = `{ echo "$INPUT_WHO"; echo "$DRAFT"; cat "$STEP_OUTPUT_FILE"; echo; echo '{{inputs.who}}' $STEP_ID; } > said`;
    const steps = [
      { id: "draft" },
      { id: "say", type: "Shell", inputs: { command, env: { DRAFT: "{{steps.draft.output}}" } } },
    ];
    const run = await startTrusted(steps, { inputs: { who: { type: "str" } } }, { who: hostile });
    assert.equal((await report(run, "draft", { output: hostile })).status, "completed");
    assert.deepEqual(project.lines("said"), [hostile, hostile, hostile, "{{inputs.who}} say"]);
  });

  await t.test("use their attempts and then fail the run, and cannot be reported or jumped over", async () => {
    const run = await startTrusted([
      { id: "work" },
      shell("test", "echo x >> tries; exit 1", { max_attempts: 2 }),
      { id: "ship" },
    ]);
    assert.equal((await report(run, "work", { next_step_id: "ship" })).refused.code, "jump_not_allowed");
    assert.equal((await report(run, "work")).status, "failed");
    assert.equal(project.lines("tries").length, 2);
    assert.equal(
      (await server.call("rewind", { run_id: run.run_id, to_step_id: "work" })).refused.code,
      "jump_not_allowed",
    );
  });

  await t.test("run beside the agent's steps in a group", async () => {
    const run = await startTrusted([
      { id: "read", group: "g" },
      shell("build", "until [ -e go ]; do sleep 0.05; done", { group: "g" }),
      { id: "end" },
    ]);
    assert.deepEqual(activeIds(run), ["read", "build"]);
    assert.equal((await report(run, "build")).refused.code, "step_not_active");
    writeFiles(project.cwd, { go: "" });
    assert.deepEqual(activeIds(await report(run, "read")), ["end"]);
  });

  await t.test("run once a person approves the step before, from another process", async () => {
    const run = await startTrusted([{ id: "plan", approval: true }, shell("deploy", "echo deployed > deployed")]);
    await report(run, "plan");
    await stepgate(project, "approve", run.run_id, "plan");
    while ((await server.status(run, { wait_seconds: 5 })).status === "running");
    assert.equal(project.read("deployed"), "deployed\n");
  });

  await t.test("may ask the agent a question", async () => {
    const run = await startTrusted([
      { id: "ask", type: "Prompt", inputs: { prompt: "Which?" } },
      { id: "use", uses: ["ask"] },
    ]);
    assert.equal(run.active[0].prompt, "Which?");
    assert.deepEqual((await report(run, "ask", { output: "This" })).active[0].uses, { ask: { response: "This" } });
  });

  await t.test("call only child workflows that are trusted too", async () => {
    const steps = [{ id: "call", type: "Workflow", inputs: { workflow: "inner" } }];
    const refused = await startTrusted(steps);
    assert.match(refused.next, /stepgate trust inner/);
    await stepgate(project, "trust", "inner");
    assert.equal((await startTrusted(steps)).status, "completed");
    assert.deepEqual(project.lines("child"), ["child"]);
  });
});
