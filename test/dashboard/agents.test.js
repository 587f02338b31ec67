import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { agentProject } from "../agents/support.js";
import { startListener } from "../http/support.js";
import { needsChromium } from "../support/browser.js";
import { eventually } from "../support/eventually.js";
import { audit, lists, node, press, shows, useBrowser } from "./support.js";

describe("started agents on the page", needsChromium, () => {
  const open = useBrowser();

  async function watch(t, options, ...flags) {
    const project = agentProject(options);
    const viewer = await startListener(t, project, ["viewer.js"]);
    const carrying = project.begin(t, "run", "flow.yaml", "--agent", "claude", ...flags);
    const [run_id] = await carrying.says(/run_\w+/);
    return { project, carrying, run_id, page: await open(t, { viewer }, { run_id }) };
  }

  test("it shows what the agent says, its question, its cost and what it was denied", async (t) => {
    const denials = [{ tool_name: "Bash", tool_input: { command: "git push" } }];
    const asks = {
      say: "Reading with hunter2-hunter2",
      until: "go",
      status: "question",
      output: "Which database?",
      usd: 0.5,
      denials,
    };
    const { project, page, carrying } = await watch(t, {
      workflow: { budget: { usd: 2 }, steps: [{ id: "plan" }] },
      script: { plan: [asks, { words: "Done" }, {}] },
      env: { WORKFLOW_SECRET_KEY: "hunter2-hunter2" },
      git: true,
    });
    await shows(page.locator(".live"), /Reading with \*\*\*REDACTED/);
    await shows(node(page, "plan"), /Agent at work/);
    await shows(page.locator(".run-facts"), /\$0.00 of \$2.00[\s\S]*stepgate\/flow-/);
    project.release("go");

    await shows(page.locator(".decision"), /Which database\?[\s\S]*goes on by itself/);
    await shows(page.locator(".budget"), /\$0.50 of \$2.00/);
    await page.getByLabel("Your answer").fill("SQLite");
    await press(page, "Send answer");
    assert.equal((await carrying.ended).code, 0);
    await shows(page.locator(".spent"), /\$0.52 · 300 tokens/);
    const { session } = project.starts()[0];
    await shows(
      page.locator(".panel"),
      new RegExp(
        `was not a report[\\s\\S]*scripted · \\$0.50[\\s\\S]*claude --resume ${session}[\\s\\S]*Bash: git push`,
      ),
    );
    await lists(page.locator(".notice"), []);
    await audit(page);
    await press(page, "History");
    await shows(page.locator(".history"), /worktree was set up[\s\S]*“claude” worked on “plan”[\s\S]*asked again/);
    assert.doesNotMatch(await page.locator(".history").innerText(), /[a-z][A-Z]/);
  });

  test("each reason to wait is named, with the action that mends it", async (t) => {
    const script = { a: [{ error: 429, resetsIn: 3000 }, { error: 401 }, { usd: 1.5 }] };
    const { page, carrying } = await watch(
      t,
      { workflow: { steps: [{ id: "a" }, { id: "b" }] }, script },
      "--budget-usd",
      "1",
    );
    const card = page.locator(".decision");
    await shows(card, /A limit of the model's service holds up “a”[\s\S]*tries again by itself at/);
    await press(card, "Try again now");
    await shows(card, /is not signed in[\s\S]*claude auth login/);
    await lists(page.getByRole("button", { name: "Approve" }), []);
    await audit(page);
    await press(card, "Try again now");

    await shows(card, /budget is spent, at “b”[\s\S]*used \$1.50, and its budget is \$1.00/);
    await press(card, "Raise the budget");
    const dialog = page.locator("dialog");
    await dialog.getByLabel("New limit").fill("1.2");
    await press(dialog, "Raise the budget");
    await shows(dialog, /Give more than the \$1.50/);
    await dialog.getByLabel("New limit").fill("5");
    await press(dialog, "Raise the budget");
    assert.equal((await carrying.ended).code, 0);
    await lists(card, []);
  });

  test("a run whose process was killed says so at once, and how to resume it", async (t) => {
    const { project, page, carrying, run_id } = await watch(t, {
      workflow: { steps: [{ id: "a" }] },
      script: { a: { until: "go" } },
    });
    await project.started(1);
    await carrying.kill();
    await shows(page.locator(".notices"), new RegExp(`No process is carrying[\\s\\S]*stepgate resume ${run_id}`));
    await shows(page.locator(".run-title"), /Interrupted/);
    await lists(page.getByText(/at work|Live output/), []);
    await page.reload();
    await shows(page.locator(".group-interrupted"), /flow/);
    await eventually(async () => /interrupted[\s\S]*stepgate resume/.test((await project.cli("show", run_id)).stdout));

    project.release("go");
    await project.carry("resume", run_id);
    await shows(page.locator(".run-title"), /Completed/);
    await lists(page.locator(".notice"), []);
  });
});
