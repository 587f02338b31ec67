// From `stepgate run` to a branch with a proof, also through a kill.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { FAILING_TEST, FIX } from "../support/buggy-project.js";
import { eventually } from "../support/eventually.js";
import { forEachClient, processesIn, report, unattendedProject, writes } from "./support/model-project.js";

/** One process leaves its group and session, as a server under test might. */
const SLOW = { "slow.sh": "setsid sleep 600 &\ntouch began\nsleep 600\n" };

forEachClient("unattended runs", (user) => {
  test("ship-feature ends in a branch whose proof holds", async (t) => {
    const tasks = [{ title: "Add", test: "2 + 3 is 5", change: "src/sum.js" }];
    const readsDiff = ({ prompt }) => ({ shell: /All that the run has changed: `(.+)`/.exec(prompt)[1] });
    const project = await unattendedProject(t, user, {
      script: {
        plan: [report({ approach: "Use +", tasks })],
        "tasks[1].test": writes(FAILING_TEST),
        "tasks[1].code": [...writes(FIX), { shell: "node test/sum.js && echo passed" }, report("Add the numbers")],
        review: [readsDiff, report({ verdict: "approve", findings: [] })],
      },
    });
    const before = project.checkout();
    const { code, run_id, branch, stderr } = await project.run("ship-feature", "-i", "feature=Sums", "--no-wait");
    assert.equal(code, 3, stderr);
    await project.cli("approve", run_id, "plan");
    const built = await project.resume(run_id, "--no-wait");
    assert.equal(built.code, 3, built.stderr);
    await project.cli("approve", run_id, "hand-over");
    assert.equal((await project.resume(run_id)).status, "completed");

    assert.match(await project.cli("proof", branch, "--workflow", "ship-feature"), /^Proved/);
    assert.equal(project.shell(`git log --format=%s main..${branch}`), "Add the numbers");
    assert.equal(project.checkout(), before);
    assert.match(project.turnsOf("tasks[1].code").at(-1).results.at(-1), /passed/);
    assert.match(project.turnsOf("review")[1].results[0], /\+module.exports = \(a, b\) => a \+ b/);
    const calls = (await project.events(run_id, "agentRan")).map(({ call }) => call);
    assert.equal(new Set(calls.map(({ session }) => session)).size, 7, "Each step has a conversation of its own.");
    assert.deepEqual([built.cost.tokens, built.cost.usd > 0], [11 * 110, user.client === "claude"]);
  });

  test("a kill in mid-step leaves no agent behind, and the step runs again", async (t) => {
    const project = await unattendedProject(t, user, {
      steps: [{ id: "work" }],
      files: SLOW,
      commands: { slow: "sh slow.sh" },
      script: { work: [{ shell: "sh slow.sh" }] },
    });
    const running = project.run("flow.yaml");
    const { run_id, cwd } = await eventually(async () => {
      const run = await project.show((await project.runs())[0].run_id);
      return existsSync(join(run.cwd, "began")) && run;
    });
    assert.ok(processesIn(cwd).length >= 3);
    await running.kill();
    await eventually(() => processesIn(cwd).length === 0);

    const { code, stderr } = await project.resume(run_id);
    assert.equal(code, 0, stderr);
    assert.equal((await project.show(run_id)).steps[0].attempt, 1);
  });

  test("a batch of bugs that is killed half way and resumed leaves a proved branch for each", async (t) => {
    let fixes = 0;
    let isHalfWay = false;
    const hangs = () => {
      isHalfWay = true;
      return new Promise(() => {});
    };
    const writing = (files, { results }) => (results.length === 0 ? writes(files)[0] : undefined);
    const project = await unattendedProject(t, user, {
      files: { "bugs.txt": "sum multiplies\n2 + 3 is 6\nsmall sums are wrong\n" },
      script: {
        reproduce: (turn) => writing(FAILING_TEST, turn),
        fix: (turn) => writing(FIX, turn) ?? (++fixes === 2 ? hangs() : undefined),
      },
    });
    project.shell("echo mine > notes.txt; echo // >> src/sum.js");
    const before = project.checkout();
    const running = project.run("fix-bug", "--each", "bugs.txt");
    await eventually(() => fixes > 0);
    await eventually(() => isHalfWay);
    const statuses = async () => (await project.runs()).map(({ status }) => status).sort();
    assert.deepEqual(await statuses(), ["completed", "queued", "running"]);
    await running.kill();

    const { code, stderr } = await project.resume("--all");
    assert.equal(code, 0, stderr);
    const branches = project.shell("git branch --list 'stepgate/*' --format='%(refname:short)'").split("\n");
    assert.equal(branches.length, 3);
    for (const branch of branches) {
      assert.match(await project.cli("proof", branch, "--workflow", "fix-bug"), /^Proved/);
      assert.equal(project.shell(`git diff --name-only main ${branch}`), "src/sum.js\ntest/sum.js");
    }
    assert.equal(project.checkout(), before);
  });
});
