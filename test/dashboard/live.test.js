import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { startListener } from "../http/support.js";
import { needsChromium } from "../support/browser.js";
import { eventually } from "../support/eventually.js";
import { writeFiles } from "../support/scratch.js";
import { lists, node, recordNotifications, shows, startDashboard, steps, useBrowser, useViewer } from "./support.js";

describe("the page as runs change", needsChromium, () => {
  const [start, open] = [useViewer(), useBrowser()];

  test("an update leaves the scroll, an open output, a selection and a half-typed comment alone", async (t) => {
    const dashboard = await start(t);
    const { agent } = dashboard;
    const group = [{ id: "draft", approval: true }, ...steps("b", "c")].map((step) => ({ ...step, group: "g" }));
    const later = steps(...Array.from({ length: 20 }, (_, at) => `later-${at}`));
    const run = await agent.start({ name: "busy", steps: [...steps("first"), ...group, ...later] });
    await agent.report(run, "first", { output: "Read this closely" });
    await agent.report(run, "draft");
    const page = await open(t, dashboard, run);
    await page.getByLabel("Comment").fill("Half a thou");
    await node(page, "first").click();
    await page.getByText("Read this closely").selectText();
    await page.locator("main").evaluate((main) => main.scrollTo(0, 300));

    await agent.report(run, "b");
    await agent.report(run, "c", { status: "progress" });
    await shows(node(page, "b"), /Reported/);
    assert.equal(await page.locator("main").evaluate((main) => main.scrollTop), 300);
    assert.equal(await page.evaluate(() => String(getSelection())), "Read this closely");
    assert.equal(await page.getByLabel("Comment").inputValue(), "Half a thou");
  });

  test("a running check's output streams, masked", async (t) => {
    const verify = "cat token; while [ ! -e go ]; do sleep 0.1; done; echo later; sleep 60";
    const env = { WORKFLOW_SECRET_TOKEN: "hunter2-hunter2" };
    const dashboard = await start(t, [{ name: "slow", steps: [{ id: "check", verify }] }], env);
    writeFiles(dashboard.project.cwd, { token: "token hunter2-hunter2\n" });
    const run = await dashboard.begin("slow");
    const page = await open(t, dashboard, run);
    const reporting = dashboard.agent.report(run, "check");
    await shows(page.locator(".live"), /token \*\*\*REDACTED\*\*\*$/);
    writeFiles(dashboard.project.cwd, { go: "" });
    await shows(page.locator(".live"), /\nlater$/);
    await dashboard.api(`/${run.run_id}/cancel`, { method: "POST" });
    await reporting;
  });

  // A browser keeps at most six connections to one server.
  test("seven tabs stay live, say when the stream drops, and catch up afterwards", async (t) => {
    const dashboard = await startDashboard(t);
    const { agent, viewer, project } = dashboard;
    const run = await agent.start({ name: "plain", steps: steps("a", "b", "c") });
    const tabs = [await open(t, dashboard, run)];
    while (tabs.length < 7) {
      tabs.push(await tabs[0].context().newPage());
      await tabs.at(-1).goto(tabs[0].url());
    }
    await agent.report(run, "a");
    for (const tab of tabs) await shows(tab.locator(".run-facts"), /1 of 3/);

    await tabs.shift().close();
    await viewer.stop();
    await shows(tabs[0].locator(".offline"), /Connection lost/);
    await agent.report(run, "b");
    await startListener(t, project, ["viewer.js"], { WORKFLOWS_PORT: viewer.port });
    for (const tab of tabs) await shows(tab.locator(".run-facts"), /2 of 3/);
    await lists(tabs[0].locator(".offline p"), []);

    await dashboard.api(`/${run.run_id}`, { method: "DELETE" });
    await lists(tabs[0].locator("h1"), ["This run is not here"]);
  });

  test("a run that comes to need a person is counted in the title and, if asked for, announced", async (t) => {
    const dashboard = await start(t);
    const page = await open(t, dashboard, undefined, { permissions: ["notifications"] });
    const announced = await recordNotifications(page);
    const run = await dashboard.agent.start({ name: "gated", steps: [{ id: "plan", approval: true }] });
    await dashboard.agent.report(run, "plan");
    await eventually(async () => (await page.title()) === "(1) Stepgate");
    assert.deepEqual(await announced(), ["Needs you: gated"]);
    await shows(page.locator(".group h2").first(), /Needs you\s+1/);
  });

  test("a cancelled command's output stays on the page", async (t) => {
    const command = "echo so far; sleep 60";
    const blocks = [{ id: "slow", type: "Shell", inputs: { command } }];
    const dashboard = await start(t, [{ name: "slow", description: "Slow", blocks }]);
    const job = await dashboard.agent.submit("slow");
    const page = await open(t, dashboard, job);
    await node(page, "slow").click();
    await shows(page.locator(".live"), /so far/);
    await dashboard.agent.call("cancel_job", { job_id: job.job_id });
    await shows(page.locator(".attempt"), /Output\s+Raw\s+stdout\s+so far/);
  });
});
