// Back-off, deadlines and what a stopped command leaves behind.
import assert from "node:assert/strict";
import { test } from "node:test";
import { historiesInFolder } from "../../torture/evidence.js";
import { blocksDocument, projectWith, prompt, shell, startAutomation } from "../support/automation.js";
import { eventually } from "../support/eventually.js";
import { stepgate } from "../support/server.js";

const eventsOf = ({ runsDir }, { job_id }, type) =>
  (historiesInFolder(runsDir).get(job_id) ?? []).filter((event) => event.type === type);
const SECOND_TIME_LUCKY = 'echo "$WHO" >> log; [ $(wc -l < log) = 2 ]';

test("a job that has paused for longer than its timeout starts its time afresh when it is rewound", async (t) => {
  const blocks = [shell("a", "echo a >> log"), prompt("ask", "Go?", { depends_on: ["a"] })];
  const project = projectWith([blocksDocument(blocks)]);
  const server = await startAutomation(t, project);
  const job = await server.submit("test", { timeout: 3 });
  const { started_at } = await server.jobWhen(job, "paused");
  await eventually(() => Date.now() > Date.parse(started_at) + 3000);

  await stepgate(project, "rewind", job.job_id, "a");
  await eventually(async () => (await server.job(job)).status !== "running");
  assert.deepEqual([(await server.job(job)).status, project.lines("log")], ["paused", ["a", "a"]]);
});

for (const signal of ["SIGKILL", "SIGTERM"]) {
  test(`a server that gets ${signal} during a back-off interrupts nothing, even with rerun: false`, async (t) => {
    const flaky = shell("a", SECOND_TIME_LUCKY, { max_attempts: 2, retry_delay: 2, rerun: false });
    const project = projectWith([blocksDocument([flaky])]);
    const first = await startAutomation(t, project, { WHO: "first" });
    const job = await first.submit("test");
    const { retry } = await eventually(() => eventsOf(project, job, "stepStarted")[1]);
    await first.kill(signal);

    const second = await startAutomation(t, project, { WHO: "second" });
    assert.equal((await second.jobWhen(job, "completed")).failed_blocks, undefined);
    assert.deepEqual(project.lines("log"), ["first", "second"]);
    assert.ok(eventsOf(project, job, "workClaimed")[1].at >= retry.at);
  });
}

test("a retry stays with the process that made the first attempt", async (t) => {
  const project = projectWith([blocksDocument([shell("a", SECOND_TIME_LUCKY, { max_attempts: 2, retry_delay: 1.5 })])]);
  await startAutomation(t, project, { WHO: "server" });
  assert.equal((await stepgate({ ...project, env: { ...project.env, WHO: "terminal" } }, "run", "test")).code, 0);
  assert.deepEqual(project.lines("log"), ["terminal", "terminal"]);
});

test("what a command had printed stays readable, with no exit code, however it is stopped", async (t) => {
  const project = projectWith([
    blocksDocument([shell("a", "echo so far; echo oh >&2; sleep 0.3; echo >> log; sleep 60")]),
  ]);
  const server = await startAutomation(t, project);
  const printed = { exit_code: null, stdout: "so far\n", stderr: "oh\n" };
  const outputOf = ({ job_id }) =>
    eventually(async () => (await server.status({ run_id: job_id }, { step_id: "a" })).output);

  const cancelled = await server.submit("test");
  await eventually(() => project.read("log") !== "");
  await stepgate(project, "cancel", cancelled.job_id);
  assert.deepEqual(await outputOf(cancelled), printed);

  const late = await server.submit("test", { timeout: 3 });
  assert.match((await server.jobWhen(late, "failed")).error, /timed out/);
  assert.deepEqual(await outputOf(late), printed);

  const slow = { id: "a", type: "Shell", inputs: { command: "echo so far; sleep 60", timeout: 1 } };
  const { outputs } = await server.run([slow], { outputs: { a: "{{ [blocks.a.stdout, blocks.a.exit_code] }}" } });
  assert.deepEqual(outputs.a, ["so far\n", null]);
});
