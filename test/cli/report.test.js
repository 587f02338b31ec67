import assert from "node:assert/strict";
import { test } from "node:test";
import { blocksDocument, child, projectWith, shell, startAutomation } from "../support/automation.js";
import { stepgate } from "../support/server.js";

async function given(t, documents) {
  const project = projectWith(documents, { WORKFLOWS_TEMPLATE_PATHS: ".workflows", WORKFLOWS_USER: "ada" });
  const agent = await startAutomation(t, project);
  const person = async (...args) => {
    const { code, stdout, stderr } = await stepgate(project, ...args);
    assert.equal(code, 0, stderr);
    return stdout;
  };
  return { agent, person, reportOf: (id) => person("show", id, "--markdown") };
}

function assertInOrder(text, parts) {
  parts.reduce((from, part) => {
    const at = text.indexOf(part, from);
    assert.ok(at >= 0, `${JSON.stringify(part)} is missing or out of order in:\n${text}`);
    return at + part.length;
  }, 0);
}

test("the report holds what failed, was rejected and was rewound, without colour codes", async (t) => {
  const verify = `printf '\\033[31mchecked\\033[0m\\n'; grep -q draft "$STEP_OUTPUT_FILE"`;
  const steps = [{ id: "plan", approval: true, verify }, { id: "build" }, { id: "ship" }];
  const { agent, person, reportOf } = await given(t, [JSON.stringify({ name: "gated", steps })]);
  const run = await agent.call("start_workflow", { workflow: "gated", title: "\u001b[1mBold\u001b[0m" });
  await agent.report(run, "plan", { output: "\u001b[32mnothing\u001b[0m yet\u0007" });
  await agent.report(run, "plan", { output: "First draft" });
  await person("reject", run.run_id, "plan", "--comment", "Too vague");
  await agent.report(run, "plan", { output: { text: "\u001b[32mSecond draft\u001b[0m" } });
  await person("approve", run.run_id, "plan");
  await agent.report(run, "build", { output: "Built once" });
  await person("rewind", run.run_id, "plan");

  const report = await reportOf(run.run_id);
  assertInOrder(report, [
    "# Bold\n",
    "**Attempt 1 of 4:** failed.",
    "nothing yet\\u0007",
    "exited with 1",
    "\nchecked\n",
    "**Attempt 2 of 4, after a retry:** rejected by ada (cli): Too vague",
    "First draft",
    "**Attempt 3 of 4, after a rejection:** approved by ada (cli)",
    '"text": "Second draft"',
    "**Attempt 4 of 4, after a rewind:** under way.",
    "### build\n\nState: pending.\n\n**Attempt 1 of 1:** succeeded, and later undone.",
    "Built once",
    "### ship\n\nState: pending.\n\n**Attempt 1 of 1:** cut short",
  ]);
  assert.doesNotMatch(report, /[^\P{Cc}\n]|u001b/u);
});

test("the report keeps the work on a list that a loop has dropped", async (t) => {
  const { agent, person, reportOf } = await given(t);
  const loop = { id: "tasks", for_each: "steps.plan.output.tasks", steps: [{ id: "do" }] };
  const run = await agent.start({ name: "looped", steps: [{ id: "plan" }, loop, { id: "end" }] });
  await agent.report(run, "plan", { output: { tasks: ["apples", "pears"] } });
  await agent.report(run, "tasks[1].do", { output: "Picked apples" });
  await agent.report(run, "tasks[2].do", { output: "Picked pears" });
  await person("rewind", run.run_id, "plan");
  await agent.report(run, "plan", { output: { tasks: ["plums"] } });
  await agent.report(run, "tasks[1].do", { output: "Picked plums" });
  assertInOrder(await reportOf(run.run_id), [
    "Item: plums",
    "for the item apples of an earlier list",
    "Picked apples",
    "Picked plums",
    "### tasks\\[2\\].do\n\nState: no longer in the plan.",
    "Picked pears",
  ]);
});

test("the report has each item of a block's loop, and names the run of a child", async (t) => {
  const blocks = [
    child("inner", "inner", {}),
    shell("each", "echo fruit {{each.value}}; test {{each.value}} != pear", {
      for_each: ["apple", "pear", "plum"],
      for_each_mode: "sequential",
    }),
  ];
  const documents = [blocksDocument(blocks), blocksDocument([shell("only", "true")], { name: "inner" })];
  const { agent, reportOf } = await given(t, documents);
  await agent.call("execute_workflow", { workflow: "test" });
  const [{ run_id }] = (await agent.call("list_runs")).runs;
  assertInOrder(await reportOf(run_id), [
    "Its steps are in the run `run_",
    "#### Item 0: apple\n\n**Attempt 1 of 1:** succeeded.",
    '"stdout": "fruit apple',
    "#### Item 1: pear\n\n**Attempt 1 of 1:** failed.",
    '"stdout": "fruit pear',
    "#### Item 2: plum\n\nSkipped",
  ]);
});
