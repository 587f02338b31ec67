import assert from "node:assert/strict";
import { test } from "node:test";
import { Statistics } from "../../src/view/stats.ts";
import { agentProject } from "../agents/support.js";
import { POSIX, startGated } from "../gates/gated.js";
import { stepgate } from "../support/server.js";

const CREATED = { type: "runCreated", plan: { name: "w", steps: [{ id: "a" }] } };

test("stats counts each step, and a loop's items under their plain id", POSIX, async (t) => {
  const { project, run, report } = await startGated(t, [
    { id: "plan", approval: true },
    {
      id: "tasks",
      for_each: "steps.plan.output",
      steps: [{ id: "code", verify: ["true", 'grep -q ok "$STEP_OUTPUT_FILE"'] }],
    },
    { id: "end" },
  ]);
  const decide = (verdict, step) => stepgate(project, verdict, run.run_id, step, "--comment", "Because");
  for (const verdict of ["reject", "approve"]) {
    await report("plan", { output: [1, 2, 3] });
    await decide(verdict, "plan");
  }
  for (const [item, output] of [
    [1, "ok"],
    [2, "no"],
    [2, "ok"],
    [3, "no"],
  ])
    await report(`tasks[${item}].code`, { output });
  await decide("waive", "tasks[3].code");

  const stats = async (...args) => JSON.parse((await stepgate(project, "stats", "--json", ...args)).stdout).steps;
  const steps = await stats("gated", "--since", "1d");
  assert.deepEqual(
    steps.map((step) => [step.id, step.runs, step.passed_first_time, step.rejected, step.waived]),
    [
      ["plan", 1, 0, 1, 0],
      ["code", 3, 1, 0, 1],
      ["end", 1, 0, 0, 0],
    ],
  );
  assert.deepEqual(steps[1].most_failed_check, { command: 'grep -q ok "$STEP_OUTPUT_FILE"', failures: 2 });
  assert.deepEqual([await stats("other"), await stats("--since", "0s")], [[], []]);
  assert.match(
    (await stepgate(project, "stats")).stdout,
    /^gated: 1 run\n.*\ntasks\[\]\.code +3 +1 +0 +1 .*grep.* \(2\)\n/s,
  );
});

test("time at work and time waiting for a person are told apart", () => {
  const statistics = new Statistics();
  for (const scale of [1, 2, 10]) {
    const events = [
      [0, CREATED],
      [0, { type: "stepStarted", attempt: 1 }],
      [1, { type: "stepFailed", output: "No" }],
      [1, { type: "stepStarted", attempt: 2 }],
      [3, { type: "stepSucceeded", awaitsApproval: true }],
      [50, { type: "stepApproved" }],
    ];
    statistics.add(events.map(([ms, event]) => ({ step: "a", at: new Date(ms * scale).toISOString(), ...event })));
  }
  assert.deepEqual(
    statistics.steps.map((step) => [step.median_work_ms, step.median_wait_ms]),
    [[6, 94]],
  );
});

test("time held up is waiting, whether a person or the clock ends it", () => {
  const statistics = new Statistics();
  const events = [
    [0, CREATED],
    [0, { type: "stepStarted", attempt: 1 }],
    [1, { type: "workHeld", obstacle: {}, retry: { at: "soon" } }],
    [101, { type: "workClaimed", claim: {} }],
    [103, { type: "workHeld", obstacle: {} }],
    [1103, { type: "holdLifted" }],
    [1104, { type: "workClaimed", claim: {} }],
    [1107, { type: "stepSucceeded" }],
  ];
  statistics.add(events.map(([ms, event]) => ({ step: "a", at: new Date(ms).toISOString(), ...event })));
  const [{ median_work_ms, median_wait_ms, passed_first_time }] = statistics.steps;
  assert.deepEqual([median_work_ms, median_wait_ms, passed_first_time], [7, 1100, 1]);
});

test("a step's cost is that of all its attempts in all runs, and null if no client told one", POSIX, async () => {
  const project = agentProject({
    workflow: {
      steps: [
        { id: "paid", max_attempts: 2 },
        { id: "silent", agent: "scripted" },
      ],
    },
    script: { paid: [{ status: "failure", usd: 0.1 }, { usd: 0.2 }] },
  });
  for (const _ of [1, 2]) await project.carry("run", "flow.yaml", "--agent", "claude");
  const { steps } = JSON.parse((await project.cli("stats", "--json")).stdout);
  assert.deepEqual(
    steps.map(({ cost_usd }) => cost_usd),
    [0.6, null],
  );
  assert.match((await project.cli("stats")).stdout, /COST.*\npaid .* \$0\.60 /);
});
