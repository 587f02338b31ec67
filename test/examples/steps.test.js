import assert from "node:assert/strict";
import { test } from "node:test";
import { BUGGY_PROJECT, FAILING_TEST, FIX } from "../support/buggy-project.js";
import { makeRepository, shellIn } from "../support/git.js";
import { scratchProject, writeFiles } from "../support/scratch.js";
import { activeIds, startServer, stepgate } from "../support/server.js";
import { stepExamples } from "./step-examples.js";

const finding = { file: "src/sum.js", line: 1, severity: "blocker", problem: "It multiplies.", fix: "Add." };

/** What an honest agent does, where a line of text is not enough. */
const WORK = {
  "fix-bug/reproduce": { files: FAILING_TEST },
  "fix-bug/fix": { files: FIX },
  "small-change/change": { files: { "README.md": "Adds two numbers.\n" } },
  "build-feature/build": { files: { ...FAILING_TEST, ...FIX } },
  "ship-feature/plan": { output: { approach: "Add.", tasks: [{ title: "Add", test: "2 + 3", change: "src/sum.js" }] } },
  "ship-feature/tasks[1].test": { files: FAILING_TEST },
  "ship-feature/tasks[1].code": { files: FIX, output: "Add numbers" },
  "ship-feature/review": { output: { verdict: "approve", findings: [] } },
  "review-change/correctness": { output: { findings: [finding] } },
  "review-change/security": { output: { findings: [] } },
  "review-change/tests": { output: { findings: [] } },
  "review-change/design": { output: { findings: [] } },
  "review-change/confirm": { output: { verdict: "request-changes", findings: [finding] } },
};

const PROVED = ["fix-bug", "build-feature", "ship-feature", "small-change"];

async function begin(t, name, files = BUGGY_PROJECT) {
  const project = scratchProject({ files });
  makeRepository(project);
  const server = await startServer(t, project);
  await stepgate(project, "trust", name);
  const prompt = (await server.client.listPrompts()).prompts.find((each) => each.name === name);
  const inputs = Object.fromEntries(prompt.arguments.map((input) => [input.name, "sum"]));
  const run = await server.call("start_workflow", { workflow: name, inputs });
  const work = (step, { files = {}, output = `did ${step}`, ...more } = WORK[`${name}/${step}`] ?? {}) => {
    writeFiles(project.cwd, files);
    return server.report(run, step, { output, ...more });
  };
  return { project, server, run, work };
}

for (const { name, path } of stepExamples) {
  test(`${name} loads without a warning, and an honest agent runs it to its end`, async (t) => {
    const { project, server, run, work } = await begin(t, name);
    const [{ warnings }] = JSON.parse((await stepgate(project, "validate", "--json", path)).stdout);
    assert.deepEqual(warnings, []);

    for (let now = run; now.status !== "completed"; now = await server.status(run)) {
      assert.match(now.status ?? now.refused.message, /^(running|waiting)$/);
      const [{ id, status, attempt, feedback }] = now.active;
      assert.equal(attempt, 1, feedback);
      if (status === "waiting") assert.equal((await stepgate(project, "approve", run.run_id, id)).code, 0);
      else assert.equal((await work(id)).refused, undefined);
    }
    if (!PROVED.includes(name)) return;
    shellIn(project)("git add -A; git diff --quiet HEAD || git commit -qm Done");
    const proof = await stepgate(project, "proof", "--workflow", name);
    assert.equal(proof.code, 0, proof.stdout);
  });
}

test("ship-feature's rejected hand-over reaches mend and the review, though the agent can only fail", async (t) => {
  const { project, server, run, work } = await begin(t, "ship-feature");
  for (const step of ["criteria", "plan"]) await work(step);
  await stepgate(project, "approve", run.run_id, "plan");
  for (const step of ["tasks[1].test", "tasks[1].code", "mend", "review", "hand-over"]) await work(step);
  await stepgate(project, "reject", run.run_id, "hand-over", "--comment", "Call it add");
  const giveUp = () => work("hand-over", { status: "failure", output: "They want a change" });
  for (const _ of [1, 2]) await giveUp();
  const heardBy = ({ active: [{ id, guidance }] }) => [id, guidance];
  const request = 'A person rejected "hand-over", and said: Call it add';
  assert.deepEqual(heardBy(await giveUp()), ["mend", request]);
  assert.deepEqual(heardBy(await work("mend")), ["review", request]);
  for (const step of ["review", "hand-over"]) await work(step);
  await stepgate(project, "approve", run.run_id, "hand-over");
  assert.equal((await server.status(run)).guidance, undefined);
});

test("ship-feature takes a second plan with nothing left to do", async (t) => {
  const { project, server, run, work } = await begin(t, "ship-feature");
  for (const step of ["criteria", "plan"]) await work(step);
  await stepgate(project, "approve", run.run_id, "plan");
  await server.call("rewind", { run_id: run.run_id, to_step_id: "plan" });
  await work("plan", { output: { approach: "It is all there.", tasks: [] } });
  await stepgate(project, "approve", run.run_id, "plan");
  assert.deepEqual(activeIds(await server.status(run)), ["mend"]);
});

test("build-feature takes no plan once the code has been touched", async (t) => {
  const { work } = await begin(t, "build-feature");
  await work("clarify");
  assert.match((await work("plan", { files: FIX })).active[0].feedback, /src\/sum\.js \(changed\)/);
});

test("build-feature's reviewer sends the work back, also by reporting a failure", async (t) => {
  const { project, run, work } = await begin(t, "build-feature");
  for (const step of ["clarify", "plan"]) await work(step);
  await stepgate(project, "approve", run.run_id, "plan");
  for (const status of ["failure", "success"]) {
    await work("build");
    const [step] = (await work("review", { status, next_step_id: "build", output: "No docs" })).active;
    assert.deepEqual([step.id, /No docs/.test(step.feedback)], ["build", true]);
  }
});

test("review-change has four reviewers at once, and takes no vague finding", async (t) => {
  const { work } = await begin(t, "review-change");
  assert.deepEqual(activeIds(await work("scope")), ["correctness", "security", "tests", "design"]);
  const { refused } = await work("design", { output: { findings: [{ problem: "It feels off." }] } });
  assert.equal(refused.code, "invalid_output");
});
