// The page of a command that is the only server, and the runs that a command has left.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { agentProject } from "../agents/support.js";
import { startListener } from "../http/support.js";
import { prompt, shell } from "../support/automation.js";
import { needsChromium } from "../support/browser.js";
import { eventually } from "../support/eventually.js";
import { audit, goToRun, lists, node, numbered, shows, useBrowser, useViewer } from "./support.js";

const EACH = ["run", "flow.yaml", "--agent", "scripted", "--each", "tasks.txt"];

const batchOf = (count, env) =>
  agentProject({
    workflow: { inputs: { task: { type: "str" } }, steps: [{ id: "a" }] },
    script: { a: { until: "go" } },
    files: { "tasks.txt": numbered(count, "Task ").join("\n") },
    env,
  });

describe("the page when a command goes", needsChromium, () => {
  const [start, open] = [useViewer(), useBrowser()];

  test("it says whether its server was killed or has ended, and what to run then", async (t) => {
    const project = batchOf(3, { WORKFLOWS_DASHBOARD: "on" });
    const killed = project.begin(t, ...EACH);
    const [url, port] = await killed.says(/http:\S+:(\d+)/);
    const run_id = (await project.started(1)).run;
    const page = await open(t, { viewer: { url } }, { run_id });
    await shows(page.locator(".panel"), /agent is at work/);

    await killed.kill();
    await shows(page.locator(".offline"), /has been stopped.*stepgate resume --all/s);
    await shows(page.locator(".run"), new RegExp(`Interrupted.*stepgate resume ${run_id}`, "s"));
    await shows(page.locator(".group h2"), /^Interrupted\s+3$/);
    await lists(page.getByText(/\bat work/), []);
    await page.clock.install();
    const shown = await page.locator(".run").innerText();
    await page.clock.fastForward(70_000);
    await shows(page.locator(".row .when"), /1m/);
    assert.equal(await page.locator(".run").innerText(), shown);
    await page.clock.resume();

    project.env.WORKFLOWS_PORT = port;
    const resumed = project.begin(t, "resume", "--all");
    await shows(page.locator(".panel"), /agent is at work/);
    project.release("go");
    const { code, results } = await resumed.ended;
    assert.equal(code, 0);
    await shows(page.locator(".offline"), /has ended.*stepgate viewer/s);
    await shows(page.locator(".group h2"), /^Completed\s+3$/);
    await goToRun(page, results[2]);
    await shows(page.locator("main"), /Task 3\s+This run can be read once a server is back, such as stepgate viewer/);
    await audit(page);

    await startListener(t, project, ["viewer.js"], { WORKFLOWS_PORT: port });
    await shows(page.locator(".run-title"), /Task 3\s+Completed/);
  });

  test("a dead batch needs a person, and so does a dead run of blocks, each with advice that works", async (t) => {
    const { viewer } = await start(t);
    const batch = batchOf(2, viewer.env);
    const command = "[ -e began ] || { touch began; sleep 60; }";
    const blocks = agentProject({
      workflow: {
        description: "Slow",
        blocks: [shell("slow", command), prompt("ask", "Go?", { depends_on: ["slow"] })],
      },
      env: viewer.env,
    });
    const commands = [batch.begin(t, ...EACH), blocks.begin(t, "run", "flow.yaml")];
    const page = await open(t, { viewer });
    await batch.started(1);
    await eventually(() => existsSync(join(blocks.cwd, "began")));
    await lists(page.locator("h1"), ["Nothing needs you"]);
    for (const each of commands) await each.kill();
    for (const look of [() => {}, () => page.reload()]) {
      await look();
      await shows(page.locator("main"), /3 runs need you.*stepgate resume --all/s);
      await shows(page.getByRole("region", { name: "Interrupted" }), /^Interrupted\s+3.*stepgate resume --all/s);
      await eventually(async () => (await page.title()) === "(3) Stepgate");
    }
    batch.release("go");
    assert.equal((await batch.carry("resume", "--all")).code, 0);
    await lists(page.locator("h1"), ["1 run needs you"]);

    await page.locator(".suggested a").click();
    await shows(page.locator(".run"), /Interrupted.*once stepgate worker, or your agent, is started in/s);
    await lists(page.locator(".notices code"), ["stepgate worker", blocks.cwd]);
    blocks.begin(t, "worker");
    await shows(node(page, "ask"), /Needs you/);
  });
});
