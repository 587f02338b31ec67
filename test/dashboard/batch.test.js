// A batch as one view, and what a person does from it: under a viewer, which itself runs nothing.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { agentProject, allEnded, ofType } from "../agents/support.js";
import { ask, bearer, startListener } from "../http/support.js";
import { fixOf, library, set, testOf } from "../landing/support.js";
import { needsChromium } from "../support/browser.js";
import { scratchFolder } from "../support/scratch.js";
import { audit, fitsEveryScreen, goToRun, lists, node, numbered, press, shows, useBrowser } from "./support.js";

const PHONE = { viewport: { width: 375, height: 667 }, hasTouch: true };
const SLOW = { timeout: 120_000 };
const addTest = `echo '${testOf("one is whole", "Number.isInteger(lib.one)").trim()}' >> test/one.test.js\n`;

const rowOf = (page, name) => page.getByRole("listitem", { name, exact: true });
const comesToSay = (locator, text) => locator.filter({ hasText: text }).first().waitFor(SLOW);
const follow = (within, name) => within.getByRole("link", { name }).click();

async function confirm(page, within, name) {
  await press(within, name);
  await press(page.locator("dialog"), name);
  await page.locator("dialog").waitFor({ state: "hidden", ...SLOW });
}

describe("a batch in the morning", needsChromium, () => {
  const [open, stops] = [useBrowser(), []];
  const trace = join(scratchFolder(), "git.log");
  let p, viewer, runs;
  const taskOf = async ({ run_id }) => (await ask(`${viewer.url}/api/runs/${run_id}/task`)).body;
  const order = (to, json, headers) => ask(`${viewer.url}/api/${to}`, { json, headers });

  before(async () => {
    const plays = {
      ...{ one: fixOf("one"), two: fixOf("two"), three: fixOf("three") },
      clash: fixOf("two", { claim: "lib.two > 0", value: 2, file: "clash" }),
      undo: { revise: `${set("one", 0)}echo Undone` },
      more: { revise: `${addTest}echo Add a test` },
    };
    p = library({ plays });
    runs = await p.fix(["one", "two", "clash", "three"]);
    viewer = await startListener({ after: (stop) => stops.push(stop) }, p, ["viewer.js"], { GIT_TRACE: trace });
  });
  after(() => Promise.all(stops.map((stop) => stop())));

  async function openBatch(t, options) {
    const page = await open(t, { viewer }, undefined, options);
    await follow(page, /Batch of fix-bug/);
    await comesToSay(page.locator(".totals"), /Proved\s*4 \/ 4/);
    return page;
  }

  test("has a row for each task and the totals, and is not judged again while it is watched", async (t) => {
    const page = await openBatch(t);
    await lists(page.locator(".task h2"), ["task-one", "task-two", "task-clash", "task-three"]);
    await shows(rowOf(page, "task-one"), /Proved\s+1 test shown\s+\+5\s+−1\s+\d+m?s\s+Ready to land/);
    await shows(
      page.locator(".totals"),
      /Need you\s+0.*Landed\s+0 \/ 4\s+Tests shown\s+4\s+Lines changed\s+\+20\s+−4/s,
    );
    await audit(page);
    await press(page, "Land all");
    await shows(page.locator("dialog"), /Land 4 tasks on main\?.*task-one.*task-three/s);
    await fitsEveryScreen(page);

    writeFileSync(trace, "");
    for (const _ of [1, 2]) await page.waitForResponse(/api.batches/);
    assert.deepEqual([...new Set(readFileSync(trace, "utf8").match(/(?<=built-in: git )\S+/g))], ["for-each-ref"]);
  });

  test("refuses a body that chooses anything, a stranger's page, and a branch that is not as it was seen", async (t) => {
    const [{ seen }, main] = [await taskOf(runs.three), p.tip()];
    for (const [to, json] of [
      ["land", { seen: [seen], onto: "other" }],
      ["pr", { seen: [{ ...seen, onto: "other" }] }],
      ["land", { seen: [{ run_id: seen.run_id }] }],
      ["revise", { seen, comment: "More", agent: "player" }],
      ["revise", { seen, comment: " " }],
      ["resume", { runs: [seen.run_id], workflow: "fix-bug" }],
    ])
      assert.equal((await order(to, json)).status, 400, JSON.stringify(json));
    assert.equal((await order("land", { seen: [seen] }, { Origin: "http://localhost:1" })).status, 403);

    const page = await openBatch(t);
    await press(rowOf(page, "task-three"), "Land");
    p.shell(`git branch -f ${runs.three.branch} $(git commit-tree -m Other -p main ${seen.commit}^{tree})`);
    await press(page.locator("dialog"), "Land");
    await shows(page.locator("dialog .error"), /task-three: The run or its branch has changed since you saw it/);
    p.shell(`git branch -f ${runs.three.branch} ${seen.commit}`);
    assert.deepEqual([p.tip(), ofType(await p.history(seen.run_id), "landingClaimed")], [main, []]);
  });

  test("says why a pull request was not opened, and opens it once though two tabs ask", async (t) => {
    const page = await openBatch(t);
    const row = rowOf(page, "task-three");
    await confirm(page, row, "Open pull request");
    await comesToSay(row, "Pull request not done. The repository has no remote.");

    p.addRemote();
    const gh = p.installGh();
    const { seen } = await taskOf(runs.three);
    const replies = await Promise.all([order("pr", { seen: [seen] }), order("pr", { seen: [seen] })]);
    assert.deepEqual(replies.map(({ status }) => status).sort(), [200, 409]);
    await comesToSay(row, "Merge its pull request");
    assert.deepEqual(
      [await row.getByRole("link", { name: /^http/ }).getAttribute("href")],
      gh.read().map(({ url }) => url),
    );
    assert.equal(ofType(await p.history(seen.run_id), "landingClaimed").length, 2);
  });

  test("on a phone, sends comments on lines with a revision, and keeps them if that fails", async (t) => {
    const page = await openBatch(t, PHONE);
    await follow(rowOf(page, "task-one"), "Revise");
    await page.waitForFunction(() => document.querySelector(".diff")?.getBoundingClientRect().top < innerHeight / 2);
    await page
      .locator(".fold.file", { hasText: "exports.one" })
      .getByRole("button", { name: "Write on line 1" })
      .click();
    await page.getByLabel("Comment on lib.js:1").fill("Is it whole?");
    await page.getByLabel("What should change?").fill("task-undo");
    await audit(page);
    await page.getByRole("button", { name: "Have player revise it" }).dblclick();
    const card = page.getByRole("region", { name: "Landing" });
    await comesToSay(card, "Its follow-up: Failed.");
    assert.match(p.prompt("undo", "revise"), /On `lib.js:1`, which reads `exports.one = 1;`:\nIs it whole\?/);
    await shows(page.locator(".revision"), /1 line comment will be sent/);

    await page.getByLabel("What should change?").fill("task-more");
    await press(page, "Have player revise it");
    await comesToSay(card, "Revised. Ready to land.");
    await shows(page.locator(".view"), /exports.one = 1;.*one is right.*one is whole/s);
    await lists(page.locator(".line-comment, .line-comments"), []);
    assert.equal(await page.getByLabel("What should change?").inputValue(), "");

    await follow(page, "Its batch");
    await shows(rowOf(page, "task-one"), /\+6\s+−1.*Revise: task-undo.*Revise: task-more/s);
    assert.equal(await page.locator("main").evaluate((main) => main.scrollWidth - main.clientWidth), 0);
    await audit(page);
    const { runs: all, spent } = await taskOf(runs.one);
    assert.equal(
      spent.minutes,
      all.reduce((total, run) => total + run.spent.minutes, 0),
    );
    await follow(page, "Runs");
    await shows(page.locator(`.row[data-run=${runs.one.run_id}]`), /Revised/);
  });

  test("lands one from its own page, then all but the pull request's, and says why one is set aside", async (t) => {
    const page = await open(t, { viewer }, runs.two);
    const card = page.getByRole("region", { name: "Landing" });
    await confirm(page, card, "Land");
    await comesToSay(card, "Landed on main as");
    await shows(card, new RegExp(`^Landed on main as ${p.tip().slice(0, 7)}\\s*$`));
    await shows(page.locator(".row[aria-current]"), /Landed/);

    await follow(page, "Its batch");
    await confirm(page, page.locator(".run-actions"), "Land all");
    await comesToSay(rowOf(page, "task-clash"), "Not landed.");
    await shows(rowOf(page, "task-three"), /Merge its pull request/);
    await confirm(page, rowOf(page, "task-three"), "Land");
    await comesToSay(rowOf(page, "task-three"), "Landing.");
    await comesToSay(page.locator(".totals"), /Need you\s*1\s*Proved\s*4 \/ 4\s*Landed\s*3 \/ 4\s*Tests shown\s*4/);
    await shows(rowOf(page, "task-clash"), /Not landed. It conflicts with main in "lib.js"/);
    await shows(rowOf(page, "task-three"), /\+5\s+−1.*Landed on main/s);
    assert.equal(p.shell("git log --format=%s"), "Settle three\nAdd a test\nSettle one\nSettle two\nBegin");
    await audit(page);
  });

  test("has the run's own agent mend the one that conflicts, on a phone, and lands it only when asked", async (t) => {
    const { reproduce, fix } = fixOf("four");
    p.play({ clash: { revise: `git checkout -q HEAD -- lib.js\n{ ${reproduce}; ${fix}; } >&2; echo Mend the clash` } });
    const [page, main] = [await openBatch(t, PHONE), p.tip()];
    const { seen } = await taskOf(runs.two);
    assert.match(JSON.stringify((await order("mend", { seen })).body), /needs no mending/);
    await confirm(page, rowOf(page, "task-clash"), "Mend");
    await comesToSay(rowOf(page, "task-clash"), "Ready to land.");
    assert.equal(p.tip(), main);
    await confirm(page, rowOf(page, "task-clash"), "Land");
    await comesToSay(rowOf(page, "task-clash"), "Landed on main as");
    assert.equal(p.shell("git log -1 --format=%s"), "Mend the clash");
  });
});

describe("runs that the page has carried on", needsChromium, () => {
  const open = useBrowser();
  const carrierOf = async (project, id) => (await project.history(id)).findLast(({ carrier }) => carrier).carrier.pid;

  test("Resume takes only what is asked for, in a process that outlives the viewer and ends with its runs", async (t) => {
    const project = agentProject({
      workflow: { inputs: { task: { type: "str" } }, steps: [{ id: "a" }] },
      script: { a: { until: "go" } },
      files: { "tasks.txt": numbered(3, "Task ").join("\n") },
    });
    t.after(() => project.release("go"));
    const killed = project.begin(t, "run", "flow.yaml", "--agent", "scripted", "--each", "tasks.txt");
    const { run: first } = await project.started(1);
    await killed.kill();
    const viewer = await startListener(t, project, ["viewer.js"]);
    const page = await open(t, { viewer }, { run_id: first });
    await confirm(page, page.locator(".notices"), "Resume");
    assert.equal((await project.started(2)).run, first);
    const again = await ask(`${viewer.url}/api/resume`, { json: { runs: [first] } });
    assert.match(again.body.refused.message, /needs no resuming/);

    await follow(page, "Its batch");
    await shows(page.locator(".tasks"), /Task 1.*Running.*Task 2.*lost its process.*Task 3.*lost its process/s);
    await confirm(page, page.locator(".run-actions"), "Resume all");
    await shows(page.locator(".tasks"), /Task 2.*Running.*Task 3.*Queued/s);
    await viewer.stop("SIGKILL");
    project.release("go");
    await allEnded(await Promise.all((await project.runs()).map(({ run_id }) => carrierOf(project, run_id))));
    assert.deepEqual(
      (await project.runs()).map(({ status }) => status),
      Array(3).fill("completed"),
    );
  });

  test("a lone run's revision waits for the same approval, and a landing that is killed says so", async (t) => {
    const workflow = { steps: [{ id: "work", verify: "sh check.sh", approval: true }] };
    const [files, plays] = [{ "check.sh": "true" }, { "": { work: set("one", 1) }, more: { revise: set("two", 1) } }];
    const p = library({ workflow, files, plays });
    const viewer = await startListener(t, p, ["viewer.js"]);
    const { id } = await p.carry("run", "flow.yaml", "--agent", "player", "--no-wait");
    await p.cli("approve", id, "work");
    const page = await open(t, { viewer }, { run_id: id });
    await confirm(page, page.locator(".notices"), "Resume");
    const card = page.getByRole("region", { name: "Landing" });
    await comesToSay(card, "Ready to land.");
    await follow(card, "Revise");
    await page.getByLabel("What should change?").fill("task-more");
    await press(page, "Have player revise it");
    await comesToSay(card, "Its follow-up: Waits for your approval");
    await lists(card.getByRole("button"), []);
    await follow(card, /Waits for your approval/);
    await press(page, "Approve");
    await follow(page, "Open the first run");
    await comesToSay(card, "Revised. Ready to land.");

    p.shell("echo 'sleep 5' > check.sh; git commit -qam Slow");
    await confirm(page, card, "Land");
    process.kill(ofType(await p.history(id), "landingClaimed").at(-1).owner.pid, "SIGKILL");
    await comesToSay(card, "Not landed. It was interrupted.");
    p.shell("git reset -q --hard HEAD~1");
    await confirm(page, card, "Land");
    await comesToSay(card, "Landed on main");
  });

  test("on a phone, an approval that nothing carries on leads to Resume, and its step is not at work", async (t) => {
    const plays = { "": { work: "node -p '\"line\\n\".repeat(80)' > notes.txt" } };
    const p = library({ workflow: { steps: [{ id: "work", approval: true }, { id: "more" }] }, plays });
    const viewer = await startListener(t, p, ["viewer.js"]);
    const { id } = await p.carry("run", "flow.yaml", "--agent", "player", "--no-wait");
    const page = await open(t, { viewer }, { run_id: id }, PHONE);
    const resume = page.getByRole("button", { name: "Resume", exact: true });
    await resume.waitFor();
    await page.getByRole("button", { name: "Write on line 80" }).scrollIntoViewIfNeeded();
    await press(page, "Approve");
    await shows(node(page, "more"), /Interrupted/);
    assert.ok((await resume.boundingBox()).y > 0);
    await confirm(page, page.locator(".notices"), "Resume");
    await comesToSay(node(page, "more"), "Reported");
  });

  test("comments that were written after a revision came to nothing outlast a later one", async (t) => {
    const plays = { "": { work: set("one", 1) }, no: { revise: "echo No; exit 77" }, more: { revise: set("two", 1) } };
    const p = library({ workflow: { steps: [{ id: "work", verify: "true" }] }, plays });
    const { id } = await p.carry("run", "flow.yaml", "--agent", "player");
    const page = await open(t, { viewer: await startListener(t, p, ["viewer.js"]) }, { run_id: id });
    await follow(page, "Revise");
    await page.getByLabel("What should change?").fill("task-no {{inputs.none}}");
    await press(page, "Have player revise it");
    await comesToSay(page.locator(".follow-ups"), "Its agent declined");
    assert.match(p.prompt("no", "revise"), /task-no \{\{inputs.none\}\}/);
    await press(page, "Write on line 1");
    await page.getByLabel("Comment on lib.js:1").fill("Never sent");
    await p.carry("revise", id, "--comment", "task-more");
    await comesToSay(page.locator(".landing-card"), "Revised. Ready to land.");
    await shows(page.locator(".revision"), /1 line comment will be sent/);
  });

  test("a declined task is called that, and a failed one needs you until you give it up", async (t) => {
    const plays = { nobug: { work: "echo It is meant; exit 77" }, hard: { work: "exit 1" } };
    const work = { id: "work", instruction: "{{inputs.task}}", may_end: true, max_attempts: 1 };
    const p = library({ workflow: { inputs: { task: { type: "str" } }, steps: [work] }, plays });
    const { nobug, hard } = await p.fix(["nobug", "hard"], "flow.yaml");
    const page = await open(t, { viewer: await startListener(t, p, ["viewer.js"]) }, hard);
    await confirm(page, page.locator(".run-actions"), "Cancel run");
    await follow(page, "Its batch");
    await shows(page.locator(".totals"), /Need you\s+0/);

    await goToRun(page, nobug, "?view=history");
    await shows(page.locator(".run"), /Declined.*Its agent declined: It is meant.*The agent declined the task/s);
    await shows(page.locator(".row[aria-current]"), /Declined/);
  });

  test("Resume needs the token, and makes way for a terminal if the server's PATH lacks the agent", async (t) => {
    const project = agentProject({ workflow: { steps: [{ id: "a" }] }, claude: false });
    const { id } = await project.carry("run", "flow.yaml", "--agent", "claude", "--no-wait");
    const viewer = await startListener(t, project, ["viewer.js"], { WORKFLOWS_ADMIN_TOKEN: "admin-token" });
    for (const to of ["land", "pr", "revise", "resume"])
      assert.equal((await ask(`${viewer.url}/api/${to}`, { json: { runs: [id] } })).status, 401);
    const { body } = await ask(`${viewer.url}/api/resume`, { json: { runs: [id] }, headers: bearer("admin-token") });
    assert.deepEqual(body, { begun: [id], left_out: [] });
    await allEnded([await carrierOf(project, id)]);
    project.installClaude();
    assert.equal((await project.carry("resume", id)).code, 0);
  });
});
