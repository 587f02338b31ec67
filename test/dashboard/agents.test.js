import assert from "node:assert/strict";
import { chmodSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { describe, test } from "node:test";
import { agentProject } from "../agents/support.js";
import { ask } from "../http/support.js";
import { needsChromium } from "../support/browser.js";
import { eventually } from "../support/eventually.js";
import { writeFiles } from "../support/scratch.js";
import { audit, fitsEveryScreen, goToRun, lists, node, press, shows, useBrowser, useViewer } from "./support.js";

describe("started agents on the page", needsChromium, () => {
  const [start, open] = [useViewer(), useBrowser()];

  async function watch(t, options, ...flags) {
    const { viewer } = await start(t);
    const project = agentProject({ ...options, env: { ...viewer.env, ...options.env } });
    const carrying = project.begin(t, "run", "flow.yaml", "--agent", "claude", ...flags);
    const [run_id] = await carrying.says(/run_\w+/);
    return { project, carrying, run_id, viewer, page: await open(t, { viewer }, { run_id }) };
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
    await shows(page.locator(".history"), /clone was set up[\s\S]*“claude” worked on “plan”[\s\S]*asked again/);
    assert.doesNotMatch(await page.locator(".history").innerText(), /[a-z][A-Z]/);
  });

  test("the history tells each thing once and in order, with a route's verdict, and the export has the files", async (t) => {
    const route = { key: "verdict", pass: "fine", to: { redo: "fix" } };
    const { page, carrying, viewer, run_id } = await watch(t, {
      workflow: { steps: [{ id: "fix" }, { id: "review", route }, { id: "ship", commit: true }] },
      script: { fix: { write: { "fix.txt": "Fixed\n" } }, review: { output: { verdict: "fine" } } },
      git: true,
    });
    await carrying.ended;
    await press(page, "History");
    const history = page.locator(".history");
    await shows(history, /“fix” changed 1 file.*“review” started.*verdict: fine.*committed as.*The run completed/s);
    assert.doesNotMatch(await history.innerText(), /nothing to commit|checked|interrupted/);
    const { body } = await ask(`${viewer.url}/api/runs/${run_id}/export?format=markdown`);
    assert.match(body, /It changed these files:\s+- fix\.txt \(added\), \+1 -0/);
  });

  test("each reason to wait is named, with the action that mends it", async (t) => {
    const script = { a: [{ error: 429, resetsIn: 3000 }, { error: 401 }, { error: 413 }, { usd: 1.5 }] };
    const { page, carrying } = await watch(
      t,
      { workflow: { steps: [{ id: "a" }, { id: "b" }] }, script },
      "--budget-usd",
      "1",
    );
    const card = page.locator(".decision");
    await shows(card, /A limit of the model's service holds up “a”[\s\S]*tries again by itself at/);
    await press(card, "Try again now");
    await shows(card, /has no account that it can use[\s\S]*claude auth login/);
    await lists(page.getByRole("button", { name: "Approve" }), []);
    await audit(page);
    await press(card, "Try again now");
    await shows(card, /The model cannot take the request of “a”[\s\S]*API Error: 413/);
    await press(card, "Try again now");

    await shows(card, /budget is spent, at “b”[\s\S]*used \$1.50, and its budget is \$1.00/);
    await press(card, "Raise the budget");
    const dialog = page.locator("dialog");
    await fitsEveryScreen(page);
    await dialog.getByLabel("New limit").fill("1.2");
    await press(dialog, "Raise the budget");
    await shows(dialog, /Give more than the \$1.50/);
    await dialog.getByLabel("New limit").fill("5");
    await press(dialog, "Raise the budget");
    assert.equal((await carrying.ended).code, 0);
    await lists(card, []);
  });

  test("a held batch says why the rest stay queued, and one press carries it all on", async (t) => {
    const { project, page, carrying, viewer, run_id } = await watch(
      t,
      {
        workflow: { inputs: { task: {} }, steps: [{ id: "a" }] },
        script: { a: { error: 400, unless: "mended" } },
        files: { "tasks.txt": "one\ntwo\nthree\n" },
      },
      "--each",
      "tasks.txt",
    );
    await page.goto(
      page
        .url()
        .replace(/#.*/, `#/batches/${(await ask(`${viewer.url}/api/runs?query=${run_id}`)).body.runs[0].batch}`),
    );
    await shows(page.locator(".notices"), /Still queued: 1 task that would be held up too/);
    await goToRun(page, { run_id });
    await shows(page.locator(".decision"), /The model did not answer the agent for “a”[\s\S]*API Error: 400/);
    project.release("mended");
    await press(page, "Try again now");
    assert.equal((await carrying.ended).code, 0);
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
    await lists(page.getByText(/\bat work|Live output/), []);
    await shows(page.locator(".group-interrupted"), /flow/);
    await shows(node(page, "a"), /Interrupted/);
    await press(page, "Timeline");
    await shows(page.locator(".legend"), /Interrupted/);
    await eventually(async () => /interrupted[\s\S]*stepgate resume/.test((await project.cli("show", run_id)).stdout));

    project.release("go");
    await project.carry("resume", run_id);
    await shows(page.locator(".run-title"), /Completed/);
    await lists(page.locator(".notice"), []);
  });

  test("a batch is listed by its project's folder, says which runs wait their turn, and is interrupted as one", async (t) => {
    const { project, page, carrying, viewer } = await watch(
      t,
      {
        workflow: { inputs: { task: { type: "str" } }, steps: [{ id: "a" }] },
        script: {
          a: [
            { status: "question", output: "Which?" },
            { error: 429, resetsIn: 3000 },
          ],
        },
        files: { "tasks.txt": "one\ntwo\n" },
        git: true,
      },
      "--each",
      "tasks.txt",
    );
    await shows(page.locator(".group-waiting h2"), /2/);
    await lists(page.getByLabel("Folder").locator("option"), ["Folder", basename(project.cwd)]);
    await page.getByLabel("Folder").selectOption(project.cwd);
    const [first, second] = (await ask(`${viewer.url}/api/runs?folder=${project.cwd}`)).body.runs;
    for (const [words, count] of [
      [first.branch, 1],
      [`flow ${basename(project.cwd)}`, 2],
    ]) {
      await page.getByLabel("Search runs").fill(words);
      await eventually(async () => (await page.locator(".row").count()) === count);
    }
    await project.cli("answer", first.run_id, "a", "This");
    await project.started(3);
    await project.cli("answer", second.run_id, "a", "That");
    await goToRun(page, second);
    await shows(page.locator(".run"), /Queued[\s\S]*waits for its turn/);
    assert.match((await project.cli("show", second.run_id)).stdout, /waits for its turn/);

    await goToRun(page, first);
    await shows(page.locator(".decision"), /tries again by itself/);
    await carrying.kill();
    await shows(page.locator(".group-interrupted h2"), /2/);
    await lists(page.getByText(/tries again by itself|Try again now/), []);
  });

  test("a waived step stays so at every door once its held commit is approved, and Delete tells of the worktree", async (t) => {
    const { project, page, carrying, run_id } = await watch(t, {
      workflow: { steps: [{ id: "a" }] },
      script: { a: { until: "go" } },
      git: true,
    });
    const { cwd } = await project.started(1);
    writeFiles(cwd, { "half.txt": "Half done\n" });
    const hook = join(project.cwd, ".git/hooks/pre-commit");
    writeFiles(project.cwd, { ".git/hooks/pre-commit": "#!/bin/sh\nexit 1\n" });
    chmodSync(hook, 0o755);
    const dialog = page.getByRole("dialog");
    await press(page, "Waive");
    await dialog.getByLabel("Reason").fill("Not needed");
    await press(dialog, "Waive");
    await shows(page.locator(".decision"), /The commit of “a” waits/);
    rmSync(hook);
    await page.getByLabel("Comment").fill("Hook mended");
    await press(page, "Approve");
    await carrying.ended;
    await shows(page.locator(".run-title"), /Completed/);
    await shows(page.locator(".attempt > summary"), /Waived/);
    await shows(page.locator(".attempt"), /Waived by .*Not needed\s+Its commit was allowed by .*Hook mended/is);
    await press(page, "History");
    await shows(page.locator(".history"), /waived “a”.*allowed the commit of “a”/s);
    const { stdout } = await project.cli("show", run_id);
    assert.match(stdout, /a {2}completed, .*waived by \S+, its commit allowed by .*\n.*: Not needed\n.*: Hook mended/);

    await press(page, "More actions");
    await press(page, "Delete run");
    await shows(dialog, /stays proved.*clone is removed.*branch stays/s);
  });

  test("the queued runs of a killed process are interrupted too", async (t) => {
    const { project, page, carrying } = await watch(
      t,
      {
        workflow: { inputs: { task: { type: "str" } }, steps: [{ id: "a" }] },
        script: { a: { until: "go" } },
        files: { "tasks.txt": "one\ntwo\nthree\n" },
      },
      "--each",
      "tasks.txt",
    );
    await project.started(1);
    await shows(page.locator(".group h2"), /^Running\s+3$/);
    await carrying.kill();
    await shows(page.locator(".group h2"), /^Interrupted\s+3$/);
    await page.reload();
    await shows(page.locator(".group h2"), /^Interrupted\s+3$/);
  });

  test("stepgate show says what the items of a block's loop wait for", async (t) => {
    const each = (id, type, inputs) => ({ id, type, for_each: ["x"], inputs });
    const blocks = [
      each("work", "Agent", { agent: "claude", prompt: "Go" }),
      each("ask", "Prompt", { prompt: "Why?" }),
    ];
    const project = agentProject({ workflow: { description: "Loops", blocks }, script: { "*": { error: 401 } } });
    project.begin(t, "run", "flow.yaml");
    await project.started(1);
    const [{ run_id: id }] = await project.runs();
    const waits = /Item x\s+"work" is held up.*stepgate retry.*Item x\s+Why\?\s+To answer: stepgate answer \S+ ask/s;
    await eventually(async () => waits.test((await project.cli("show", id)).stdout));
  });
});
