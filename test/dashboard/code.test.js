import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { needsChromium } from "../support/browser.js";
import { eventually } from "../support/eventually.js";
import { makeRepository, shellIn } from "../support/git.js";
import { writeFiles } from "../support/scratch.js";
import { goToRun, lists, node, numbered, press, shows, useBrowser, useViewer } from "./support.js";

const PHONE = { viewport: { width: 375, height: 700 } };
const REVIEW = [{ id: "build", approval: true }];

describe("a run's code on the page", needsChromium, () => {
  const [start, open] = [useViewer(), useBrowser()];

  async function given(t, steps, { setUp, ...options } = {}) {
    const dashboard = await start(t, [{ name: "flow", steps }]);
    const { project, agent } = dashboard;
    const write = (files) => writeFiles(project.cwd, files);
    write({ "src/sum.js": "// Adds.\nconst sum = (a, b) => a * b;\n", "old.md": "text\n".repeat(9), "logo.png": "\0" });
    makeRepository(project, setUp);
    const run = await dashboard.begin("flow");
    const page = await open(t, dashboard, run, options);
    const report = (...args) => agent.report(run, ...args);
    return { ...dashboard, run, page, write, report, sh: shellIn(project), card: page.locator(".decision") };
  }

  test("what was uncommitted at the start is named, and so is a failure far up in a check's output", async (t) => {
    const verify = [{ run: "echo not ok $((2 + 3)); seq 9000; exit 1", expect: "failure" }];
    const setUp = `rm old.md; touch ${numbered(12, "mine").join(" ")}`;
    const { page, card, report } = await given(t, [{ ...REVIEW[0], verify }], { setUp });
    await report("build");
    await shows(page.locator(".notices"), /Changed before the run began.*: old\.md \(deleted\).* and 3 more/);
    await page.getByText("Show the files").click();
    await shows(page.locator(".notices .diff"), /mine1\s.*mine9.*old\.md/s);
    await shows(card, /look like failures:\s+not ok 5\s+The end of its output:.*9000/s);
  });

  test("a card says why its step was done again, and the page what changed while the run had ended", async (t) => {
    const { page, card, report, sh, agent, run } = await given(t, REVIEW);
    await report("build");
    await card.getByLabel("Comment").fill(`Add a test${", and another".repeat(50)}. That is all.`);
    await press(card, "Reject");
    await lists(card, []);
    await report("build");
    await shows(card, /Redone after this comment\s+Add a test.*That is all/i);
    await press(card, "Approve");
    await shows(page.locator(".run-title"), /Completed/);
    sh("rm old.md");
    await agent.call("rewind", { run_id: run.run_id, to_step_id: "build", reason: "One more thing" });
    await report("build");
    await lists(card.locator(".remark p"), ["One more thing"]);
    await shows(page.locator(".notices"), /Changed while no step was active: old\.md \(deleted\)/);
  });

  test("work that was reported and not done is plain to see, and real work is shown as a diff", async (t) => {
    const { page, card, report, write, sh } = await given(t, REVIEW);
    await report("build", { output: "Adds three helpers. All reviewed and tested." });
    await shows(card, /Adds three helpers.*No command checked.*No file has changed since the run began/s);
    await card.getByLabel("Comment").fill("Do it");
    await press(card, "Reject");
    await shows(page.locator(".notices"), /Tell the agent/);

    write({
      "src/sum.js": "// Adds.\nconst sum = (a, b) => a + b;\n",
      "logo.png": "\0\0",
      "<b>.js": "<img src=x>\u202e\n",
    });
    sh("mv old.md new.md");
    await report("build");
    await shows(card, /4 files changed\s+\+2 −1.*<b>\.js.*<img src=x>U\+202E.*logo\.png\s+binary.*old\.md → new\.md/s);
    await lists(card.getByText("Changes since"), ["Changes since your rejection"]);
    await lists(card.locator("mark"), ["*", "+"]);
    await press(card, "Fold all");
    await lists(card.locator(".line"), []);
    await press(card, "Approve");
    await shows(page.locator(".run-title"), /Completed/);
    await press(page, "Changes");
    await shows(page.locator(".view"), /4 files changed.*a \+ b/s);
    await press(page, "History");
    await shows(page.locator(".history"), /“build” changed 4 files/);
  });

  test("a card says what changed since a rejection, which file is a check's, and what an approval would do", async (t) => {
    const step = { ...REVIEW[0], commit: true, protect: "*.md", verify: "echo $$ > stamp" };
    const { card, report, write, sh } = await given(t, [step]);
    const redo = async (files) => {
      await card.getByLabel("Comment").fill("Add it up");
      await press(card, "Reject");
      await lists(card, []);
      write(files);
      await report("build", { output: "Fixed" });
    };
    write({ first: "try\n" });
    await report("build");
    await shows(card, /stamp\s+written by a check/);
    await redo({});
    await shows(card, /No file changed since your rejection.*first/s);
    await redo({ "src/sum.js": "a + b\n" });
    await lists(card.locator(".since-rejection .path"), ["src/sum.js"]);

    write({ "old.md": "weakened\n" });
    await press(card, "Show them");
    await shows(card.locator(".since-report"), /did not see that\. This step may not change “old\.md”/);
    assert.equal(await card.getByRole("button", { name: "Approve" }).isEnabled(), false);
    sh("git checkout old.md; echo more >> first");
    await press(card, "Show them");
    await shows(card.locator(".since-report"), /Approving has them checked/);
    await press(card, "Approve");
    await eventually(() => sh("git show HEAD:first") === "try\nmore");
  });

  test("files that change under the reader must be shown before they can be approved", async (t) => {
    const { card, report, write, agent, run } = await given(t, REVIEW);
    await report("build");
    const approve = card.getByRole("button", { name: "Approve" });
    await eventually(() => approve.isEnabled());
    write({ late: "slipped in\n" });
    await shows(card, /changed while you were looking/);
    assert.equal(await approve.isEnabled(), false);
    await press(card, "Show them");
    await shows(card, /changed since the report.*accepts them too.*slipped in/s);
    const [request] = await Promise.all([card.page().waitForRequest(/approve$/), approve.click()]);
    await eventually(async () => (await agent.status(run)).status === "completed");
    assert.equal(request.postDataJSON().tree, (await agent.status(run)).tree);
  });

  test("a large diff is drawn a part at a time, and fits a phone", async (t) => {
    const { page, card, report, write } = await given(t, REVIEW, PHONE);
    write(
      Object.fromEntries(
        Array.from({ length: 300 }, (_, at) => [`many/${"long".repeat(20)}${at}`, `${"x".repeat(300)}\n`]),
      ),
    );
    write({ "zz/huge.txt": Array.from({ length: 60_000 }, (_, at) => `line ${at}\n`).join("") });
    await report("build");
    await shows(card, /301 files changed.*Show more \(201 files left\)/s);
    assert.equal(await card.locator(".file[open]").count(), 20);
    assert.ok(
      await page.evaluate(() =>
        [...document.querySelectorAll("html, main, .file")].every((box) => box.scrollWidth <= box.clientWidth),
      ),
    );
    await card.getByLabel("Filter files").fill("HUGE");
    await card.getByText("huge.txt").click();
    await shows(card.locator(".file .more"), /Show more \(5\d+ lines left\)/);
  });

  test("a filter that hides files says so, and is still in its box after a look at another run", async (t) => {
    const { page, card, report, write, agent, sh } = await given(t, REVIEW);
    write(Object.fromEntries(numbered(19, "file2").map((name) => [name, "new\n"])));
    sh("mv old.md file20");
    await report("build");
    await card.getByLabel("Filter files").fill("old");
    await lists(card.locator(".file .path"), ["old.md → file20"]);
    await card.getByLabel("Filter files").fill("file20");
    await goToRun(page, await agent.start({ name: "other", steps: [{ id: "a" }] }));
    await lists(page.locator("h1"), ["other"]);
    await page.goBack();
    await shows(card, /file20.*The filter hides 19 files/s);
    assert.equal(await card.getByLabel("Filter files").inputValue(), "file20");
  });

  test("lines keep their numbers when Git is set to print blank ones bare", async (t) => {
    const setUp =
      "git config diff.suppressBlankEmpty true; printf 'a\\n\\n\\nb\\n' > gaps; git add gaps; git commit -qm Gaps";
    const { card, report, write } = await given(t, REVIEW, { setUp });
    write({ gaps: "a\n\n\nc\n" });
    await report("build");
    await lists(card.locator(".line code"), ["a", "", "", "b", "c"]);
    assert.equal(await card.locator(".added i").last().getAttribute("data-number"), "4");
  });

  test("a step that was redone with the same report says that its files differ", async (t) => {
    const { card, report, write, api, run } = await given(t, REVIEW);
    const redo = async (files) => {
      await api(`/${run.run_id}/reject`, { json: { step_id: "build", comment: "Again" } });
      write(files);
      await report("build");
    };
    await report("build");
    await shows(card, /did build/);
    await redo({ "src/sum.js": "other\n" });
    await shows(card.locator(".overtaken"), /outputs are the same.*files are not those that you saw/s);
    await press(card, "I have seen this");
    await redo({});
    await shows(card, /outputs are the same.*1 file changed/s);
    await lists(card.getByText("not those that you saw"), []);
  });

  test("Approve says why it waits when the files cannot be looked at", async (t) => {
    const { page, card, report } = await given(t, REVIEW);
    await page.route("**/review?*", (route) => route.fulfill({ status: 502 }));
    await report("build");
    await shows(card, /Approve waits until the files can be compared.*HTTP 502/);
    await page.unrouteAll();
    await press(card, "Approve");
    await shows(page.locator(".run-title"), /Completed/);
  });

  test("a waiver says what it costs, and whoever approves later is told of it", async (t) => {
    const { page, card, report, write, sh } = await given(t, [{ id: "code", commit: true }, ...REVIEW]);
    write({ "src/sum.js": "changed\n" });
    await press(page, "Waive");
    const dialog = page.getByRole("dialog");
    await shows(dialog, /commit is not made\. A run with a waived step has no proof/);
    await dialog.getByLabel("Reason").fill("No time");
    await press(dialog, "Waive");
    await lists(page.locator("dialog form"), []);
    await report("build");
    await shows(card, /did build/);
    await shows(page.locator(".notices"), /A person waived “code”\. A run with a waived step has no proof/);
    assert.equal(sh("git log --format=%s"), "Begin");
  });

  test("Show the step leads to it from the view of the changes", async (t) => {
    const { page, report } = await given(t, [{ id: "build" }]);
    await report("build", { status: "failure", output: "It broke" });
    await press(page, "Changes");
    await press(page, "Show the step");
    await shows(page.locator(".panel"), /It broke/);
  });

  test("the rewind dialog lists the files, puts them back if asked, and says how to undo that", async (t) => {
    const { page, report, write, project } = await given(t, [{ id: "a", protect: "*.md" }, { id: "b" }]);
    write({ "src/sum.js": "changed\n" });
    await report("a");
    await node(page, "a").click();
    await shows(page.locator(".panel"), /covers 1 file.*1 file changed/s);
    await press(page, "Rewind to here");
    const dialog = page.getByRole("dialog");
    await lists(dialog.getByLabel("Files that stay changed"), ["src/sum.js"]);
    await dialog.getByLabel("Also put the files back").check();
    await shows(dialog.getByLabel("Files to put back"), /M\s+src\/sum\.js/);
    await press(dialog, "Rewind");
    await shows(page.locator(".notices"), /To undo that: stepgate restore run_\w+ 3/);
    assert.match(readFileSync(join(project.cwd, "src/sum.js"), "utf8"), /a \* b/);
  });

  for (const gate of [{ protect: "*.md" }, { read_only: true }])
    test(`the rewind dialog warns that it lifts ${Object.keys(gate)}, and can accept the change for the proof`, async (t) => {
      const { page, report, write } = await given(t, [{ id: "fix", verify: "true", ...gate }]);
      write({ "old.md": "weakened\n" });
      assert.equal((await report("fix")).status, "running");
      await shows(node(page, "fix"), /Attempt 2/);
      await press(page, "Rewind to here");
      const dialog = page.getByRole("dialog");
      await shows(dialog, /gates of “fix” will go on from the files as they now are.*old\.md/s);
      await dialog.getByLabel("Also put the files back").check();
      await lists(dialog.getByText("will go on from"), []);
      await dialog.getByLabel("Also put the files back").uncheck();
      await dialog.getByLabel("Let the run be proved").check();
      await press(dialog, "Rewind");
      await shows(node(page, "fix"), /Visit 2/);
      assert.equal((await report("fix")).status, "completed");
      await shows(page.locator("main"), /Not proved yet/);
    });

  test("a held commit asks again, and a step whose recheck fails loses its shield", async (t) => {
    const steps = [
      { id: "fix", verify: "grep -q fixed src/sum.js", recheck: "src" },
      { ...REVIEW[0], commit: true },
    ];
    const { page, card, report, write, sh } = await given(t, steps, { setUp: "echo mine >> src/sum.js" });
    write({ "src/sum.js": "fixed\n" });
    await report("fix");
    write({ "src/sum.js": "broken\n" });
    await report("build");
    await shows(node(page, "fix"), /No longer passes/);
    write({ "src/sum.js": "fixed\n" });
    await report("build");
    await press(card, "Approve");
    await shows(card, /The commit of “build” waits.*work of your own.*\+\s*fixed/s);
    await press(card, "Approve");
    await shows(page.locator(".run-title"), /Completed/);
    await shows(page.locator(".panel"), new RegExp(sh("git rev-parse --short=12 HEAD")));
  });
});
