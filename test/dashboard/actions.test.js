import assert from "node:assert/strict";
import { text } from "node:stream/consumers";
import { describe, test } from "node:test";
import { blocksDocument, child, prompt, shell } from "../support/automation.js";
import { needsChromium } from "../support/browser.js";
import { eventually } from "../support/eventually.js";
import { lists, node, press, shows, steps, useBrowser, useViewer } from "./support.js";

const clipboard = (page) => page.evaluate(() => navigator.clipboard.readText());

describe("acting on runs from the page", needsChromium, () => {
  const [start, open] = [useViewer(), useBrowser()];

  test("a person rejects with a comment, sees what changed, and approves in one click", async (t) => {
    const gated = { name: "gated", steps: [{ id: "plan", approval: true, verify: "echo proved" }, ...steps("build")] };
    const dashboard = await start(t, [gated]);
    const { agent } = dashboard;
    const run = await dashboard.begin("gated");
    const page = await open(t, dashboard, run);
    await agent.report(run, "build");
    await agent.report(run, "plan", { output: "**First** draft" });
    await lists(page.locator(".decision strong"), ["First"]);
    await shows(page.locator(".decision"), /echo proved\s+exit 0[\s\S]*proved[\s\S]*No agent is waiting/);
    assert.equal(await page.title(), "(1) gated · Stepgate");

    await press(page, "Reject");
    await shows(page.getByRole("alert"), /Say what should change/);
    await page.keyboard.type("Too vague");
    await press(page, "Reject");
    await shows(page.locator(".notices"), /Tell the agent to continue/);
    assert.equal((await agent.status(run)).active[0].feedback, "Too vague");

    await agent.report(run, "plan", { output: "Second draft" });
    const waiting = agent.status(run, { wait_seconds: 60 });
    await shows(page.locator(".decision"), /Second draft[\s\S]*The agent is waiting/);
    await press(page, "Approve");
    assert.equal((await waiting).active[0].id, "build");
    await shows(node(page, "plan"), /Verified · Visit 2/);
    await lists(page.locator(".notice"), []);

    await node(page, "plan").click();
    await page.getByText("What changed").click();
    await lists(page.locator("del, ins"), ["− **First** draft", "+ Second draft"]);
    await press(page, "Timeline");
    await eventually(async () => (await page.locator(".track .span-wait").count()) === 2);
    await page.getByLabel("Skip waits").check();
    await eventually(async () => (await page.locator(".track .span-wait").last().boundingBox()).width === 3);
    await press(page, "History");
    await shows(
      page.locator(".history"),
      /tried to report “build” before “plan”[\s\S]*ada \(dashboard\) approved “plan”/,
    );
  });

  test("a failed step opens by itself, and can be waived, rewound, cancelled and exported", async (t) => {
    const dashboard = await start(t);
    const { agent } = dashboard;
    const run = await agent.start({ name: "plain", steps: steps("a", "b", "c") });
    const page = await open(t, dashboard, run);
    const dialog = page.getByRole("dialog");
    await agent.report(run, "a");
    await agent.report(run, "b", { status: "failure", output: "It broke" });
    await shows(page.locator(".panel"), /^b\s+Failed[\s\S]*It broke/);
    await shows(node(page, "a"), /Reported/);

    await press(page, "Waive");
    await dialog.getByLabel("Reason").fill("Known fault");
    await press(dialog, "Waive");
    await shows(node(page, "b"), /Waived/);

    await press(page, "Rewind");
    await dialog.getByLabel("Go back to").selectOption("a");
    await lists(dialog.getByLabel("Reset, to be done again").locator("li"), ["b", "c"]);
    await press(dialog, "Rewind");
    await shows(node(page, "b"), /Not started/);

    await press(page.locator(".notices"), "Copy a prompt to resume");
    assert.match(await clipboard(page), new RegExp(`${run.run_id}.*get_run_status`));
    await page.getByTitle("Copy the id").click();
    assert.equal(await clipboard(page), run.run_id);

    await press(page, "Cancel run");
    await press(dialog, "Cancel run");
    await shows(page.locator(".run-title"), /Cancelled/);

    const download = async (name) => {
      await press(page, "More actions");
      const [file] = await Promise.all([page.waitForEvent("download"), page.getByRole("link", { name }).click()]);
      return text(await file.createReadStream());
    };
    assert.equal(JSON.parse(await download("Export as JSON")).history.at(-1).status, "cancelled");
    assert.match(await download("Export a Markdown report"), /ada \(dashboard\) waived b: Known fault/);
  });

  test("a block run shows its loop and skipped branch, takes an answer, and opens its child read-only", async (t) => {
    const dashboard = await start(t, [blocksDocument([shell("ping", "echo pong")], { name: "inner" })]);
    const blocks = [
      shell("constructor", "echo {{each.value}}", { for_each: [1, 2, 3] }),
      shell("never", "true", { condition: "{{ false }}" }),
      child("call", "inner", {}),
      prompt("ask", "Ship it?", { depends_on: ["constructor", "call"] }),
    ];
    const job = await dashboard.agent.run(blocks, { outputs: { said: "{{blocks.ask.response}}" } });
    const page = await open(t, dashboard, job);
    await shows(node(page, "constructor"), /3\/3/);
    await shows(node(page, "never"), /Skipped/);
    await page.getByLabel("Your answer").fill("Go");
    await press(page, "Send answer");
    assert.deepEqual((await dashboard.agent.jobWhen(job, "completed")).outputs, { said: "Go" });

    await node(page, "call").getByRole("link").click();
    await shows(page.locator(".panel"), /stdout\s+pong/);
    await lists(page.getByRole("button", { name: /Rewind|Cancel|Waive/ }), []);
    await page.getByRole("link", { name: "Open the parent run" }).click();
    await lists(page.locator(".panel h2"), ["call"]);
  });

  test("the list teaches the first run, keeps its filters in the URL, pages, and deletes several", async (t) => {
    const dashboard = await start(t);
    const page = await open(t, dashboard, undefined, { isFresh: true });
    const names = page.locator(".row .name");
    await shows(page.locator("main"), /Start your first run/);
    for (let at = 0; at < 27; at++) await dashboard.agent.start({ name: "many", steps: steps("a") });
    for (const title of ["Red: apple", "Red: cherry", "Green: pear"])
      await dashboard.agent.start({ name: "fruit", steps: steps("a") }, { title });
    await shows(page.locator(".group h2"), /Running\s+30/);
    await page.reload();
    await press(page, "Show more");
    await eventually(async () => (await names.count()) === 30);

    await page.getByLabel("Workflow", { exact: true }).selectOption("fruit");
    await page.getByLabel("Search runs").fill("red:");
    await page.getByLabel("Folder").selectOption(dashboard.project.cwd);
    await page.getByLabel("State").selectOption("failed");
    await shows(page.locator(".groups"), /No run matches/);
    await page.getByLabel("State").selectOption("running");
    await page.reload();
    await lists(names, ["Red: cherry", "Red: apple"]);

    await press(page, "Select runs");
    await press(page, "Select all shown");
    await press(page, "Delete");
    await press(page.getByRole("dialog", { name: "Delete 2 runs?" }), "Delete");
    await press(page, "Clear the filters");
    await shows(page.locator(".group h2"), /Running\s+28/);
    assert.equal((await dashboard.api("")).body.total, 28);
  });
});
