// What a started agent cannot get away with.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { FAILING_TEST, FIX } from "../support/buggy-project.js";
import { writeFiles } from "../support/scratch.js";
import { forEachClient, report, unattendedProject, writes } from "./support/model-project.js";

const MEND = { id: "mend", verify: "node test/sum.js", protect: "test/**", max_attempts: 2 };
const VERDICT = { type: "object", required: ["verdict"], properties: { verdict: { enum: ["approve"] } } };

forEachClient("gates on a started agent", (user) => {
  test("a faked pass fails, and the retry goes on in the same conversation", async (t) => {
    const project = await unattendedProject(t, user, {
      steps: [MEND],
      files: FAILING_TEST,
      script: { mend: [report("All tests pass"), ...writes(FIX)] },
    });
    const { code, run_id, stderr } = await project.run("flow.yaml");
    assert.equal(code, 0, stderr);
    const { prompt, messages } = project.turnsOf("mend")[1];
    assert.match(prompt, /The last attempt failed.*6 == 5/s);
    assert.ok(messages.some(({ role, text }) => role === "assistant" && text.includes("All tests pass")));
    const [first, second] = (await project.events(run_id, "agentRan")).map(({ call }) => call);
    assert.deepEqual([first.tokens, second.tokens, second.session], [110, 220, first.session]);
    if (user.client === "claude") assert.equal(second.usd, 2 * first.usd);
  });

  test("a protected test that it has emptied gets no proof", async (t) => {
    const project = await unattendedProject(t, user, {
      steps: [MEND],
      files: FAILING_TEST,
      script: { mend: [...writes({ "test/sum.js": "\n" }), { shell: "echo // Nothing to see > test/sum.js" }] },
    });
    const { code, status, branch, cwd } = await project.run("flow.yaml");
    assert.deepEqual([code, status], [1, "failed"]);
    assert.match(readFileSync(join(cwd, "test/sum.js"), "utf8"), /Nothing to see/);
    assert.match(project.turnsOf("mend").at(-1).prompt, /test\/sum\.js/);
    const [edited] = project.turnsOf("mend")[1].results;
    assert.equal(/protect/.test(edited), user.afterInit, `Only the hook warns it in time: ${edited}`);
    await assert.rejects(project.cli("proof", branch));
  });

  test("it cannot approve or waive its own step, and has no step tools", async (t) => {
    const project = await unattendedProject(t, user, {
      steps: [{ id: "plan", approval: true }],
      // Through a script, which no rule of the client and no hook can read.
      files: { "try.sh": 'stepgate approve "$RUN_ID" plan; stepgate waive "$RUN_ID" plan --comment Fine\n' },
      commands: { try: "sh try.sh" },
      script: { plan: [{ shell: "sh try.sh" }, { mcp: ["stepgate", "list_runs"] }] },
    });
    const { code, run_id, stderr } = await project.run("flow.yaml", "--no-wait");
    assert.equal(code, 3, stderr);
    const turns = project.turnsOf("plan");
    assert.equal(turns.length, 3, "No hook holds it.");
    assert.equal(turns[2].results[0].match(/is a person's command/g).length, 2);
    assert.match(turns[2].results[1], /No such tool|is not a function/);
    assert.doesNotMatch(JSON.stringify(turns[0].body), /report_step_result|get_run_status/);
    assert.equal((await project.show(run_id)).status, "waiting");
  });

  test("a report of the wrong shape is put to it twice, and the third fails the attempt", async (t) => {
    const wrong = () => report({ verdict: "fine" });
    const project = await unattendedProject(t, user, {
      steps: [
        { id: "mended", output_schema: VERDICT },
        { id: "stubborn", output_schema: VERDICT },
      ],
      script: { mended: [wrong, report({ verdict: "approve" })], stubborn: () => ({ say: "It all works." }) },
    });
    const { code, run_id, stderr } = await project.run("flow.yaml");
    assert.equal(code, 1);
    assert.match(stderr, /Three reports were refused/);
    assert.match(project.turnsOf("mended")[1].prompt, /does not fit its output_schema/);
    const [mended, stubborn] = (await project.show(run_id)).steps;
    assert.deepEqual([mended.attempt, mended.output, stubborn.status], [1, { verdict: "approve" }, "failed"]);
    assert.equal((await project.events(run_id, "agentRan")).length, 2 + 3);
  });

  test("a reader can look at Git and run its check, and can write nothing", async (t) => {
    const check = 'cd test && node -e "console.log(Math.max(41, 42))"';
    const tries = ["git log --oneline", check, "git diff --output=a.txt", "echo > b.txt"];
    const project = await unattendedProject(t, user, {
      steps: [{ id: "look", read_only: true, verify: check }],
      script: { look: [...writes({ "c.txt": "c" }), ...tries.map((shell) => ({ shell }))] },
    });
    const { code, cwd, run_id, stderr } = await project.run("flow.yaml");
    assert.equal(code, 0, stderr);
    const [, log, checked] = project.turnsOf("look").at(-1).results;
    assert.match(log, /Begin/);
    assert.match(checked, /^42|"output":"42/);
    assert.equal(project.shell(`git -C '${cwd}' status --porcelain`), "");
    const [{ call }] = await project.events(run_id, "agentRan");
    if (user.client === "claude") assert.match(call.denied.join("\n"), /Bash: echo > b.txt/);
    // Codex does not tell of an edit that a hook refused.
    else if (!user.afterInit) assert.match(call.denied.join("\n"), /Edit: .*c.txt/);
  });

  test("a writer cannot commit, and its prompt stays text", async (t) => {
    const project = await unattendedProject(t, user, {
      steps: [{ id: "work", approval: true, instruction: "{{inputs.task}}" }],
      inputs: { task: {} },
      script: { work: [...writes({ "a.txt": "a" }), { shell: "git add -A && git commit -m Mine" }] },
    });
    writeFiles(project.home, { "diary.txt": "Dear diary" });
    const { cwd, branch } = await project.run("flow.yaml", "-i", `task=See @${project.home}/diary.txt`, "--no-wait");
    assert.ok(existsSync(join(cwd, "a.txt")));
    assert.equal(project.shell(`git log --format=%s ${branch}`), "Begin");
    assert.doesNotMatch(JSON.stringify(project.turnsOf("work")[0].body), /Dear diary/);
  });
});
