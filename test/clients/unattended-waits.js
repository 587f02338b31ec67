// What a started agent waits for, at no cost of an attempt.
import assert from "node:assert/strict";
import { test } from "node:test";
import { startListener } from "../http/support.js";
import { launchBrowser, needsChromium, openTab } from "../support/browser.js";
import { eventually } from "../support/eventually.js";
import { forEachClient, report, unattendedProject } from "./support/model-project.js";

const ONE = [{ id: "work" }];

forEachClient("a started agent waits", (user) => {
  test("for a question to be answered on the page", needsChromium, async (t) => {
    const project = await unattendedProject(t, user, {
      steps: ONE,
      script: { work: [report("Which database?", "question")] },
    });
    const running = project.run("flow.yaml");
    const { run_id } = await eventually(async () => (await project.runs()).find(({ status }) => status === "waiting"));
    const viewer = await startListener(t, project, ["viewer.js"]);
    const browser = await launchBrowser();
    t.after(() => browser.close());
    const { page } = await openTab(browser, `${viewer.url}/#/runs/${run_id}`);
    await page.getByText("Which database?").first().waitFor();
    await page.getByLabel("Your answer").fill("SQLite");
    await page.getByRole("button", { name: "Send answer" }).click();

    const { code, stderr } = await running;
    assert.equal(code, 0, stderr);
    assert.match(project.turnsOf("work")[1].prompt, /The answer to your question\s+SQLite$/);
  });

  test("for a 429 to pass", async (t) => {
    const project = await unattendedProject(t, user, { steps: ONE, script: { work: [{ status: 429 }] } });
    const { code, run_id, stderr } = await project.run("flow.yaml");
    assert.equal(code, 0, stderr);
    assert.match(stderr, /429.*It tries again at/);
    assert.equal((await project.show(run_id)).steps[0].attempt, 1);
    assert.match(project.turnsOf("work")[1].prompt, /You are doing the step "work"/);
  });

  test("for a used-up plan, until the time that the service gave", async (t) => {
    const resets_at = Math.floor(Date.now() / 1000) + 1200;
    const usedUp = {
      status: 429,
      error: { type: "usage_limit_reached", resets_at },
      headers: {
        "anthropic-ratelimit-unified-status": "rejected",
        "anthropic-ratelimit-unified-reset": resets_at,
        "anthropic-ratelimit-unified-representative-claim": "five_hour",
      },
    };
    const project = await unattendedProject(t, user, { steps: ONE, script: { work: [usedUp] } });
    Object.assign(project.env, { ANTHROPIC_API_KEY: undefined, CLAUDE_CODE_OAUTH_TOKEN: "dummy-subscription" });
    project.run("flow.yaml");
    const { retry } = await eventually(
      async () => (await project.events((await project.runs())[0].run_id, "workHeld"))[0],
    );
    const lateBy = Date.parse(retry.at) / 1000 - resets_at;
    assert.ok(lateBy >= 0 && lateBy <= 60, `It tries again at ${retry.at}.`);
  });

  test("for a person after a 401", async (t) => {
    let isSignedIn = false;
    const project = await unattendedProject(t, user, {
      steps: ONE,
      script: { work: () => (isSignedIn ? undefined : { status: 401 }) },
    });
    const { code, status, run_id, stderr } = await project.run("flow.yaml", "--no-wait");
    assert.deepEqual([code, status], [3, "waiting"]);
    assert.match(stderr, new RegExp(`401.*Run \`${user.client}( auth)? login\``));
    isSignedIn = true;
    assert.equal((await project.resume(run_id)).code, 0);
    assert.equal((await project.show(run_id)).steps[0].attempt, 1);
  });

  const BUDGETS = [["tokens", "50000", "900000"], ...(user.client === "claude" ? [["usd", "0.1", "9"]] : [])];
  for (const [unit, tight, ample] of BUDGETS) {
    test(`for a spent budget of ${unit} to be raised`, async (t) => {
      const project = await unattendedProject(t, user, {
        steps: [{ id: "costly" }, { id: "cheap" }],
        script: { costly: [{ shell: "git status", tokens: { input: 60_000, cacheRead: 20_000 } }] },
      });
      const { code, run_id, stderr } = await project.run("flow.yaml", `--budget-${unit}`, tight, "--no-wait");
      assert.equal(code, 3, stderr);
      assert.match(stderr, /is spent/);
      assert.deepEqual(project.turnsOf("cheap"), []);

      await project.cli("budget", run_id, `--${unit}`, ample);
      const { status, cost } = await project.resume(run_id);
      assert.equal(status, "completed");
      assert.ok(cost.tokens >= 60_000 && cost.tokens < 61_000, `${cost.tokens} tokens were counted.`);
    });
  }
});
