import assert from "node:assert/strict";
import { renameSync } from "node:fs";
import { describe, test } from "node:test";
import { readStanding } from "../../src/runtime/proof/standing.ts";
import { agentProject } from "../agents/support.js";
import { POSIX } from "../gates/gated.js";
import { ask, startListener } from "../http/support.js";
import { BUGGY, begin, FIX, NEW, OLD, REPRODUCE, sums, testFile } from "../proof/playing.js";
import { needsChromium } from "../support/browser.js";
import { eventually } from "../support/eventually.js";
import { makeRepository, shellIn } from "../support/git.js";
import { writeFiles } from "../support/scratch.js";
import { stepgate } from "../support/server.js";
import { audit, goToRun, lists, node, press, reopen, shows, startDashboard, useBrowser } from "./support.js";

/** A run as `stepgate show`, its Markdown and the page's export tell it. */
const textsOf = async ({ project, viewer }, { run_id }) => [
  (await stepgate(project, "show", run_id)).stdout,
  (await stepgate(project, "show", run_id, "--markdown")).stdout,
  (await ask(`${viewer.url}/api/runs/${run_id}/export?format=markdown`)).body,
];

test("a repository on another machine is not looked for on this one", async () => {
  const run = { phase: "completed", repository: {}, code: { final: {} }, server: { host: "ci-7" } };
  const standing = await readStanding(run, {}, { inTeam: true, owner: { host: "laptop" } });
  assert.deepEqual(standing, { state: "elsewhere", cause: "ci-7" });
});

describe("tests and proof on the page", { skip: POSIX.skip || needsChromium.skip }, () => {
  const open = useBrowser();
  const proofOn = (page) => page.getByRole("region", { name: "Proof" });
  const says = (page, pattern) => shows(proofOn(page), pattern);

  async function played(t, steps, options) {
    const table = await begin(t, { ...options, env: { WORKFLOWS_DASHBOARD: "on" } });
    await table.play(steps);
    const viewer = { url: new URL((await table.status()).dashboard).origin };
    return { ...table, page: await open(t, { viewer }, { run_id: table.id }) };
  }

  test("an approval lists the tests with their diffs, and the proof then follows the run's code about", async (t) => {
    const halves = (result) => testFile(`it("<b>halves</b>", () => assert.equal(add(1, 3), ${result}));`);
    const {
      page,
      id: run_id,
      status,
      sh,
      act,
      commit,
      proof,
      project,
    } = await played(
      t,
      {
        reproduce: REPRODUCE,
        fix: [
          { ...FIX, "test/odd.test.js": halves(4), "test/add.test.js": testFile(OLD.adds, NEW, "// Afterwards") },
          "rm test/twice.test.js",
        ],
      },
      {
        files: {
          ...BUGGY,
          "test/odd.test.js": halves(3),
          "test/red.test.js": testFile('it("is red", () => assert.fail());'),
        },
      },
    );
    const row = (kind, name) => page.locator(`.tests-${kind} .test`, { hasText: name });
    await shows(page.locator(".decision .notice"), /changed or lost, and approving accepts that: .*halves.*doubles/);
    await shows(
      page.locator(".reviewed-tests"),
      /Changed 1.*<b>halves<\/b>.*rewritten.*Lost 1.*doubles.*Shown 2.*adds others.*edited after it was seen to fail.*Before:.*6 == 5.*Known 1.*is red/s,
    );
    for (const [kind, name, diff] of [
      ["changed", "halves", /−\s*it.*3\)\);\s*\+\s*it.*4\)\);/],
      ["lost", "doubles", /−\s*it\("doubles"/],
      [
        "shown",
        "adds others",
        /since it was seen to fail:[^+]*\+\s*\/\/ Afterwards.*to its file:.*\+\s*it\("adds others"/s,
      ],
      ["known", "is red", /Its file has not changed/],
    ]) {
      await row(kind, name).locator("summary").click();
      await shows(row(kind, name).locator(".folded"), diff);
    }
    await audit(page);
    await page.setViewportSize({ width: 375, height: 700 });
    assert.ok(
      await page
        .locator(".reply .approve")
        .evaluate(
          (button) => button.scrollWidth <= button.clientWidth && button.getBoundingClientRect().right < innerWidth,
        ),
    );
    await press(page, "Approve and accept 2 tests");
    await eventually(async () => (await status()).status === "completed");

    await says(
      page,
      /^Proved once committed.*Shown 2.*adds others.*Before:.*6 == 5.*Lost 1.*accepted the changes to 2 tests/s,
    );
    await shows(node(page, "reproduce"), /Verified/);
    await audit(page);
    await page.evaluate(() => document.querySelector("main").scrollTo(0, 0));
    // The page would notice each of these by itself, as it does when HEAD moves on, but only after some seconds.
    const saysAfresh = (pattern) => reopen(page, { run_id }).then(() => says(page, pattern));
    await act({ "src/sums.js": sums("0") });
    await saysAfresh(/^Not proved\s.*“src\/sums\.js” changed after the end/s);
    await act(FIX);
    commit();
    const { proved, commit: id, run } = await proof("--no-run");
    assert.deepEqual([proved, run.accepted.tests.length], [true, 2]);
    await saysAfresh(new RegExp(`^Proved\\s+HEAD is at ${id.slice(0, 7)}`));
    sh("echo more > notes; git add -A; git commit -q -m Later");
    await says(
      page,
      new RegExp(`^Proved as ${id.slice(0, 7)}.*HEAD is now at \\w{7}, which this run does not prove`, "s"),
    );

    // Rebased, and built on again. No check has seen that tree, and reading the page runs none.
    sh(`git reset -q --hard ${id}~; echo 1 > one; git add -A; git commit -q -m One; git cherry-pick ${id}`);
    sh("git commit -q --allow-empty -m Empty; echo 2 > two; git add -A; git commit -q -m Two");
    await saysAfresh(/^Not proved yet.*stepgate proof \w{12}/s);
    const rebased = (await proofOn(page).locator(".copyable").innerText()).split(" ")[2];
    assert.deepEqual((await proof(rebased, "--no-run")).gaps, ["noEvidence"]);
    assert.equal((await proof(rebased)).proved, true);
    await saysAfresh(new RegExp(`^Proved as ${rebased.slice(0, 7)}`));

    renameSync(`${project.cwd}/.git`, `${project.cwd}/moved`);
    await saysAfresh(/^Proof unknown\s+Its repository is no longer at/);
  });

  test("a later approval has the last gate's tests, and a run that ends again is judged by its new code", async (t) => {
    const steps = [
      { id: "fix", tests: "green" },
      { id: "ship", approval: true },
    ];
    const files = {
      ...BUGGY,
      "stepgate.yaml": JSON.stringify({ commands: { setup: "true" }, proof: { workflows: ["flow"] } }),
      ".workflows/flow.yaml": JSON.stringify({ name: "flow", steps }),
    };
    const { page, play, commit, cli, id } = await played(
      t,
      { fix: [REPRODUCE, FIX] },
      { files, workflow: "flow", inputs: {} },
    );
    await shows(page.locator(".reviewed-tests"), /as “fix” left them.*Shown 1.*adds others/s);
    await press(page, "Approve");
    await says(page, /^Proved once committed/);
    commit();
    await says(page, /^Proved\s+HEAD/);

    await cli("rewind", id, "ship");
    await lists(proofOn(page), []);
    await play({ ship: { "src/sums.js": sums("0") } });
    await press(page, "Approve");
    await says(page, /^Not proved.*not committed yet/s);
    await shows(node(page, "fix"), /Checked earlier/);
  });

  test("code that was broken while its approval waited is neither proved nor verified", async (t) => {
    const steps = [{ id: "build", verify: "grep -q good code", approval: true }];
    const dashboard = await startDashboard(t, [
      { name: "flow", steps },
      { name: "plain", steps: [{ id: "build" }] },
    ]);
    const { project, agent } = dashboard;
    const outside = await dashboard.begin("plain");
    await agent.report(outside, "build");
    const page = await open(t, dashboard, outside);
    await says(page, /^No proof\s.*in no Git repository/s);

    makeRepository(project);
    const plain = await dashboard.begin("plain");
    await agent.report(plain, "build");
    await goToRun(page, plain);
    await says(page, /^No proof\s+No step has a check/);

    const run = await dashboard.begin("flow");
    writeFiles(project.cwd, { code: "good\n" });
    await agent.report(run, "build");
    writeFiles(project.cwd, { code: "bad\n" });
    await goToRun(page, run);
    await press(page, "Approve");
    await says(page, /^Not proved yet.*Commit the files, and run:\s+stepgate proof/s);
    await shows(node(page, "build"), /Checked earlier/);
    await lists(page.locator(".run .tone-verified, .proof-verified"), []);

    shellIn(project)("git add -A; git commit -q -m Bad");
    assert.equal((await stepgate(project, "proof")).code, 1);
    await says(
      page,
      /^Not proved\s.*"grep -q good code" of "build" does not pass in a clean checkout.*rewind the run/s,
    );
    await lists(page.locator(".run .tone-verified, .proof-verified"), []);
    await audit(page);
    for (const text of await textsOf(dashboard, run)) {
      assert.match(text, /build.*checked on earlier files/);
      assert.doesNotMatch(text, /verified/);
    }
  });

  test("checks that saw earlier files are verified in every text once the proof has run them again", async (t) => {
    const steps = [{ id: "build", verify: "grep -q good code" }, { id: "notes" }];
    const script = { build: { write: { code: "good\n" } }, notes: { write: { notes: "Notes\n" } } };
    const project = agentProject({ workflow: { steps }, script, git: true });
    const { results } = await project.carry("run", "flow.yaml", "--agent", "scripted");
    const viewer = await startListener(t, project, ["viewer.js"]);
    for (const text of await textsOf({ project, viewer }, results[0])) assert.match(text, /build.*verified/);
  });

  test("an unattended run is proved at its branch's tip, and without that branch only once it is merged", async (t) => {
    const project = agentProject({
      workflow: { steps: [{ id: "build", verify: "grep -q good code" }] },
      script: { build: { write: { code: "good\n" } } },
      git: true,
    });
    const { stdout } = await project.cli("run", "flow.yaml", "--agent", "scripted");
    const { run_id, branch, proved } = JSON.parse(stdout);
    const viewer = await startListener(t, project, ["viewer.js"]);
    const standing = async () => (await ask(`${viewer.url}/api/runs/${run_id}/proof`)).body;
    const { state, commit } = await standing();
    assert.deepEqual([proved, state], [true, "proved"]);
    project.shell(`git update-ref -d refs/heads/${branch}`);
    const lost = await standing();
    assert.deepEqual([lost.state, lost.where?.at], ["unproved", "checkpoint"], lost.cause);
    project.shell(`git merge -q ${commit}`);
    const later = await standing();
    assert.deepEqual([later.state, later.commit, later.where], ["provedEarlier", commit, { at: "commit" }]);
  });
});
