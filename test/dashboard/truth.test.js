import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { startListener } from "../http/support.js";
import { blocksDocument, child, prompt, shell, startAutomation } from "../support/automation.js";
import { needsChromium } from "../support/browser.js";
import { eventually } from "../support/eventually.js";
import { writeFiles } from "../support/scratch.js";
import { stepgate } from "../support/server.js";
import {
  goToRun,
  lists,
  node,
  numbered,
  press,
  recordNotifications,
  reopen,
  shows,
  startDashboard,
  steps,
  useBrowser,
  useViewer,
} from "./support.js";

const gated = { name: "gated", steps: [{ id: "plan", approval: true }, ...steps("build")] };
const SIGNALS = { skip: process.platform === "win32" && "Windows cannot suspend a process" };

/** Stops a process as Ctrl-Z does, for as long as `look` takes. */
async function whileSuspended({ pid }, look) {
  process.kill(pid, "SIGSTOP");
  try {
    await look();
  } finally {
    process.kill(pid, "SIGCONT");
  }
}

describe("what the page says is true", needsChromium, () => {
  const [start, open] = [useViewer(), useBrowser()];

  test("an agent that has quit, or is suspended, is not said to be waiting", SIGNALS, async (t) => {
    const dashboard = await start(t, []);
    const { agent } = dashboard;
    const run = await agent.start(gated);
    await agent.report(run, "plan");
    const page = await open(t, dashboard, run);
    const state = page.locator(".agent-state");
    agent.status(run, { wait_seconds: 240 }).catch(() => {});
    await shows(state, /The agent is waiting/);
    await whileSuspended(agent, () => shows(state, /No agent is waiting/));
    await shows(state, /The agent is waiting/);
    await agent.kill();
    await press(page, "Approve");
    await shows(page.locator(".notices"), /Tell the agent to continue/);
  });

  test("a suspended server is noticed, and what began to wait meanwhile is announced", SIGNALS, async (t) => {
    const dashboard = await startDashboard(t);
    const { agent, viewer } = dashboard;
    const earlier = await agent.start(gated, { title: "Earlier" });
    await agent.report(earlier, "plan");
    const page = await open(t, dashboard, undefined, { permissions: ["notifications"] });
    const announced = await recordNotifications(page);
    await eventually(async () => (await page.title()) === "(1) Stepgate");
    await whileSuspended(viewer, () => shows(page.locator(".offline"), /stopped answering.*Ctrl-Z/));
    await lists(page.locator(".offline p"), []);

    await viewer.stop();
    await agent.report(await agent.start(gated, { title: "Meanwhile" }), "plan");
    await startListener(t, dashboard.project, ["viewer.js"], { WORKFLOWS_PORT: viewer.port });
    await eventually(async () => (await page.title()) === "(2) Stepgate");
    assert.deepEqual(await announced(), ["Needs you: Meanwhile"]);
  });

  test("a run that no server has taken up says where one must be started", async (t) => {
    const dashboard = await start(t, []);
    const { agent, project } = dashboard;
    const job = await agent.run([prompt("ask", "Go?"), shell("go", "true", { depends_on: ["ask"] })]);
    await agent.close();
    const page = await open(t, dashboard, job);
    await page.getByLabel("Your answer").fill("Yes");
    await press(page, "Send answer");
    await lists(page.locator(".notices code"), ["stepgate worker", project.cwd]);
    await shows(page.locator(".run-title"), /Interrupted/);
    assert.match((await stepgate(project, "show", job.job_id)).stdout, /No server has taken this run up/);
    await startAutomation(t, project);
    await shows(page.locator(".run-title"), /Completed/);
    await lists(page.locator(".notice"), []);
  });

  test("a loop that stopped at a failure counts what ran, and names the item as its row does", async (t) => {
    const dashboard = await start(t);
    const loop = { for_each: numbered(20, "host"), for_each_mode: "sequential" };
    const page = await open(
      t,
      dashboard,
      await dashboard.agent.run([shell("each", "test {{each.value}} != host2", loop)]),
    );
    await shows(page.locator(".panel"), /the first being "host2".*2 of 20 items, 1 failed, 18 skipped\s+Item host2/s);
    await shows(node(page, "each"), /2\/20/);
  });

  test("of two jumps from one group, only the one that was taken is credited", async (t) => {
    const dashboard = await start(t);
    const group = steps("a", "b").map((step) => ({ ...step, group: "g" }));
    const run = await dashboard.agent.start({ name: "jumps", steps: [...group, ...steps("c", "d", "e")] });
    await dashboard.agent.report(run, "a", { next_step_id: "e" });
    await dashboard.agent.report(run, "b", { next_step_id: "d" });
    const page = await open(t, dashboard, run);
    await shows(page.locator(".graph"), /×1/);
    assert.deepEqual(await page.locator(".jump.taken title").allTextContents(), ["“b” sent the run to “d”"]);
    await press(page, "History");
    await shows(page.locator(".history"), /\n“b” sent the run to “d”\s+The jump that “a” asked for was not taken/);
  });

  test("a route is drawn to where the engine takes it, in a loop too", async (t) => {
    const dashboard = await start(t);
    const { agent } = dashboard;
    const inGroup = (id, more) => ({ id, group: "work", ...more });
    const body = (on) => [inGroup(`${on}1`), { id: `${on}2` }, inGroup(`${on}3`, { on_failure: "work" })];
    const loop = { id: "tasks", for_each: "steps.a3.output.list", steps: body("b") };
    const run = await agent.start({ name: "routed", steps: [...body("a"), loop] });
    const page = await open(t, dashboard, run);
    await shows(page.locator(".graph"), /For each item/);
    assert.deepEqual((await page.locator(".jump title").allTextContents()).sort(), [
      "“a3” may send the run to “a1”",
      "“tasks[].b3” may send the run to “tasks[].b1”",
    ]);
    await node(page, "a3").click();
    await press(page.locator(".panel"), "work");
    await lists(page.locator(".panel h2"), ["a1"]);
    for (const id of ["a1", "a2"]) await agent.report(run, id);
    assert.equal((await agent.report(run, "a3", { status: "failure" })).active[0].id, "a1");
  });

  test("a failure in a child run shows in its parent, however deep it lies", async (t) => {
    const dashboard = await start(t, [
      blocksDocument([shell("broken", "exit 1")], { name: "inner" }),
      blocksDocument([child("down", "inner", {})], { name: "middle" }),
    ]);
    const job = await dashboard.agent.run([child("call", "middle", {}), shell("fine", "true")]);
    const page = await open(t, dashboard, job);
    await shows(page.locator(".notices"), /A block failed in a child run of “call”/);
    await shows(page.locator(".node.tone-failed"), /^call\s.*Failure in child run/s);
    assert.equal(await page.locator(".node.tone-failed").count(), 1);
    assert.match((await stepgate(dashboard.project, "show", job.job_id)).stdout, /A block failed in its child run/);
  });

  test("a failure comes first in a long loop and beside a question, and its run is not green", async (t) => {
    const inputs = { n: { type: "str", description: "Its number" } };
    const dashboard = await start(t, [
      blocksDocument([shell("try", "test {{inputs.n}} != n7")], { name: "one", inputs }),
    ]);
    const job = await dashboard.agent.run([
      child("each", "one", { n: "{{each.value}}" }, { for_each: numbered(70, "n") }),
      prompt("ask", "Go on?"),
    ]);
    const page = await open(t, dashboard, job);
    await shows(page.locator(".notices"), /A block failed in a child run of “each”/);
    await shows(page.locator(".panel"), /^each\s.*70 of 70 items\s+Item n7\s.*Open the child run.*Show earlier/s);

    const broken = await dashboard.agent.run([shell("a", "false"), shell("b", "false"), prompt("ask", "Go on?")]);
    await goToRun(page, broken);
    await shows(page.locator(".notices"), /^2 blocks failed/);
    await lists(page.locator(".panel h2"), ["a"]);
    await dashboard.agent.resume(broken, "Yes");
    await shows(page.locator(".run-title .tone-failed"), /Completed with failures/);
    await shows(page.locator(".row:has(.mark.tone-failed)"), /2 failed\s*3\/3/);
  });

  test("a block whose server was killed is shown as interrupted, and run again", async (t) => {
    const command = "if [ -e began ]; then echo done; else touch began; echo first; sleep 60; fi";
    const dashboard = await start(t, [blocksDocument([shell("slow", command)], { name: "slow" })]);
    const page = await open(t, dashboard, await dashboard.agent.submit("slow"));
    await shows(page.locator(".live"), /first/);
    await dashboard.agent.kill();
    await startAutomation(t, dashboard.project);
    await shows(page.locator(".run-title"), /Completed/);
    await press(page, "History");
    await shows(page.locator(".history"), /“slow” started.*“slow” was interrupted.*“slow” completed/s);
    await press(page, "Timeline");
    assert.match(await page.locator(".track").getAttribute("aria-label"), /^Interrupted .*, Working /);
  });

  test("abandoned runs are counted as interrupted, however many fresh ones come first", async (t) => {
    const dashboard = await start(t, []);
    const { agent, project, api } = dashboard;
    writeFiles(project.cwd, {
      "yesterday.cjs": `const Real = Date, now = () => Real.now() - 864e5;
      globalThis.Date = class extends Real { constructor(...at) { super(...(at.length ? at : [now()])); } static now = now; };`,
    });
    const yesterday = await startAutomation(t, {
      ...project,
      node: [process.execPath, "--require", "./yesterday.cjs"],
    });
    for (const title of numbered(27, "Old ")) await yesterday.start({ name: "plain", steps: steps("a") }, { title });
    for (const title of numbered(26, "New ")) await agent.start({ name: "plain", steps: steps("a") }, { title });
    const page = await open(t, dashboard, undefined, { isFresh: true });
    await shows(page.locator(".group h2"), /^Running\s+26\nInterrupted\s+27$/);
    for (const name of ["Running", "Interrupted"]) await press(page.getByRole("region", { name }), "Show more");
    await eventually(async () => (await page.locator(".row").count()) === 53);
    await lists(page.locator(".more"), []);
    assert.equal((await api("?interrupted=false&query=plain 26")).body.runs[0].title, "New 26");
  });

  test("the menus know every run, and the list and menus empty when the runs are deleted elsewhere", async (t) => {
    const dashboard = await start(t);
    const { agent, project } = dashboard;
    for (const name of ["ancient", ...Array(30).fill("recent")])
      await agent.report(await agent.start({ name, steps: steps("a") }), "a");
    const page = await open(t, dashboard, undefined, { isFresh: true });
    const workflows = page.getByLabel("Workflow", { exact: true }).locator("option");
    await lists(workflows, ["Workflow", "ancient", "recent"]);
    await shows(page.locator(".groups"), /Show more/);
    assert.equal((await stepgate(project, "prune", "--older-than", "0s")).code, 0);
    await lists(page.locator(".groups"), ["Runs appear here as they start."]);
    await lists(workflows, ["Workflow"]);
  });

  for (const [action, json] of [
    ["cancel", {}],
    ["waive", { step_id: "fix", comment: "Too slow" }],
  ]) {
    test(`the report and the check's output outlast a ${action} during the check`, async (t) => {
      const dashboard = await start(t, [
        { name: "slow", steps: [{ id: "fix", verify: "echo $((1 + 2)) of 9; sleep 60" }] },
      ]);
      const run = await dashboard.begin("slow");
      const page = await open(t, dashboard, run);
      const reporting = dashboard.agent.report(run, "fix", { output: "Mended the parser" });
      await shows(page.locator(".live"), /3 of 9/);
      await dashboard.api(`/${run.run_id}/${action}`, { json });
      await reporting;
      await reopen(page, run);
      await shows(page.locator(".attempt"), /Mended the parser.*cut short.*3 of 9/s);
    });
  }

  test("a proxy's error, and a request that hangs, each get a plain message", async (t) => {
    const dashboard = await start(t);
    const run = await dashboard.agent.start(gated);
    await dashboard.agent.report(run, "plan");
    const page = await open(t, dashboard, run, { isFresh: true });
    for (const body of ["<h1>Bad Gateway</h1>", '{"error": "upstream"}']) {
      await page.route("**/approve", (route) => route.fulfill({ status: 502, body }), { times: 1 });
      await page.getByLabel("Comment").fill(body);
      await press(page, "Approve");
      await shows(page.getByRole("alert"), /could not be reached.*HTTP 502/);
    }
    await page.clock.install();
    await page.route("**/approve", () => {});
    await press(page, "Approve");
    await page.clock.fastForward(21_000);
    await shows(page.getByRole("alert"), /did not answer in time\. It may still have been done/);
  });
});
