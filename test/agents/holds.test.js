// What keeps an agent from working costs no attempt.
import assert from "node:assert/strict";
import { test } from "node:test";
import { heldBack, mayLeave } from "../../src/engine/carrying.ts";
import { eventually } from "../support/eventually.js";
import { agentProject, allEnded, ofType } from "./support.js";

const RUN = ["run", "flow.yaml", "--agent", "claude"];
const EACH = [...RUN, "--each", "lines.txt"];
const THREE = [{ id: "a" }, { id: "b" }, { id: "c" }];

const statusesOf = (results) => results.map(({ status }) => status);
const batchProject = (script) =>
  agentProject({
    workflow: { inputs: { n: {} }, steps: [{ id: "a" }] },
    script,
    files: { "lines.txt": "1\n2\n3\n4\n" },
  });

test("a rate limit is waited out, and the run says until when", async () => {
  const project = agentProject({
    workflow: { steps: [{ id: "a" }] },
    script: { a: [{ error: 429, resetsIn: 3 }, {}] },
  });
  const { code, id, stderr } = await project.carry(...RUN, "--no-wait");
  assert.equal(code, 0);
  assert.match(stderr, /It tries again at 20/);
  const history = await project.history(id);
  assert.ok(ofType(history, "workClaimed")[1].at >= ofType(history, "workHeld")[0].retry.at);
  assert.deepEqual(ofType(history, "stepFailed"), []);
});

test("a plan that is used up for a week is tried again within the hour, or when a person says", async (t) => {
  const project = agentProject({
    workflow: { steps: [{ id: "a" }] },
    script: { a: [{ error: 429, resetsIn: 604_800 }, {}] },
  });
  const carrying = project.begin(t, ...RUN);
  await carrying.says(/tries again/);
  const { run } = project.starts()[0];
  const [{ at, retry }] = ofType(await project.history(run), "workHeld");
  assert.equal(Date.parse(retry.at) - Date.parse(at), 3_600_000);
  await project.cli("retry", run);
  assert.equal((await carrying.ended).code, 0);
});

test("a failed sign-in waits for a person, and is not an approval", async () => {
  const project = agentProject({ workflow: { steps: [{ id: "a" }] }, script: { a: [{ error: 401 }, {}] } });
  const { code, id, stderr, results } = await project.carry(...RUN, "--no-wait");
  assert.deepEqual([code, results[0].status], [3, "waiting"]);
  assert.match(stderr, /claude auth login/);
  assert.match((await project.cli("approve", id, "a")).stderr, /is not waiting for an approval/);
  assert.equal((await project.carry("resume", id)).code, 0);
  assert.equal((await project.show(id)).steps[0].attempt, 1);
});

test("an error that nobody foresaw holds two runs, and they hold the batch until a person resumes it", async () => {
  const project = batchProject({ a: { error: 400, unless: "mended" } });
  const { code, results, stderr } = await project.carry(...EACH, "--no-wait");
  assert.deepEqual([code, ...statusesOf(results)], [3, "waiting", "waiting", "queued", "queued"]);
  assert.match(stderr, /API Error: 400.*stepgate retry.*stepgate cancel.*The rest of the batch stays queued/s);
  project.release("mended");
  const resumed = await project.carry("resume", "--all");
  assert.deepEqual([resumed.code, resumed.results.length], [0, 4]);
});

test("a held batch goes on by itself when a person cancels one of the two", async (t) => {
  const project = batchProject({ a: { error: 401 } });
  await project.begin(t, ...EACH).says(/stays queued/);
  await project.cli("cancel", project.starts()[1].run);
  await project.started(3);
  assert.equal(new Set(project.starts().map(({ run }) => run)).size, 3);
});

test("only the same obstacle twice in a row holds a batch, and only that batch", () => {
  const run = (id, number, cause) => ({
    id: `${id}${number}`,
    batch: { id, number },
    status: cause ? "waiting" : "queued",
    faults: cause ? [cause] : [],
  });
  const after = (first, second, number = 2) =>
    heldBack([run("a", 1, first), run("a", number, second), run("a", 9), run("b", 1)]);
  assert.deepEqual(after("no_answer", "no_answer"), ["a9"]);
  assert.deepEqual(after("no_answer", "no_answer", 3), []);
  assert.deepEqual(after("no_answer", "sign_in"), []);
});

test("prompts that the model cannot take hold only their own runs", async () => {
  const { results } = await batchProject({ a: { error: 413 } }).carry(...EACH, "--no-wait");
  assert.deepEqual(statusesOf(results), ["waiting", "waiting", "waiting", "waiting"]);
});

for (const how of ["retry", "resume"]) {
  test(`one ${how} from another terminal carries on all of a held batch`, async (t) => {
    const project = batchProject({ a: { error: 401, unless: "mended" } });
    const carrying = project.begin(t, ...EACH);
    await carrying.says(/stays queued/);
    const { run } = project.starts()[0];
    assert.match((await project.cli("resume", run)).stderr, new RegExp(`carrying it.*stepgate retry ${run}`));
    project.release("mended");
    await project.cli(how, how === "retry" ? run : "--all");
    assert.equal((await carrying.ended).code, 0);
  });
}

test("one resume carries on a held batch of which a worker has tried the rest", async (t) => {
  const project = batchProject({ a: { error: 401, unless: "mended" } });
  await project.carry(...EACH, "--no-wait");
  project.begin(t, "worker");
  const allAre = (status) => eventually(async () => (await project.runs()).every((run) => run.status === status));
  await allAre("waiting");
  project.release("mended");
  await project.carry("resume", "--all");
  await allAre("completed");
});

test("a time-out before any answer uses no attempt, and the next try has all its time", async () => {
  const project = agentProject({
    workflow: { steps: [{ id: "a" }] },
    settings: { agents: { claude: { timeout: 3 } } },
    script: { a: { error: 400, until: "never", unless: "mended" } },
  });
  const { code, id, stderr } = await project.carry(...RUN, "--no-wait");
  assert.deepEqual([code, project.starts().length], [3, 1]);
  assert.match(stderr, /timed out after 3 s, with no answer/);
  project.release("mended");
  assert.equal((await project.carry("resume", id, "--no-wait")).code, 0);
});

test("a key in a client's error is neither printed nor stored", async () => {
  const key = "sk-dummy-0123456789";
  const project = agentProject({
    workflow: { steps: [{ id: "a" }] },
    script: { a: { error: 401, shell: "echo Bad key $ANTHROPIC_API_KEY" } },
    env: { ANTHROPIC_API_KEY: key },
  });
  const { id, stderr } = await project.carry(...RUN, "--no-wait");
  assert.match(stderr, /Bad key \*+REDACTED/);
  assert.ok(!JSON.stringify(await project.history(id)).includes(key));
});

test("an Agent block says who pays, and is held in the client's words", async () => {
  const project = agentProject({
    workflow: {
      description: "Asks",
      blocks: [{ id: "a", type: "Agent", inputs: { agent: "claude", prompt: "Who?" } }],
    },
    script: { a: { error: 400 } },
    env: { ANTHROPIC_API_KEY: "a-key" },
  });
  const { code, stderr } = await project.cli("run", "flow.yaml", "--no-wait");
  assert.equal(code, 3);
  assert.match(stderr, /^Claude Code is paid for by ANTHROPIC_API_KEY.*API Error: 400.*stepgate retry/s);
});

test("a conversation that is refused for no known reason is begun afresh", async () => {
  const project = agentProject({
    workflow: { steps: [{ id: "a", max_attempts: 2 }] },
    script: { a: [{ status: "failure" }, { error: 400, ifResumed: true }] },
  });
  assert.equal((await project.carry(...RUN, "--no-wait")).code, 0);
});

test("a conversation outlasts an account that refuses a new one too", async () => {
  const project = agentProject({
    workflow: { steps: [{ id: "a", max_attempts: 2 }] },
    script: { a: [{ status: "failure" }, { error: 400, unless: "mended" }] },
  });
  const { id } = await project.carry(...RUN, "--no-wait");
  project.release("mended");
  assert.equal((await project.carry("resume", id)).code, 0);
  assert.equal(project.starts().at(-1).resumed, project.starts()[0].session);
});

test("a conversation that the model can no longer take is begun afresh", async () => {
  const project = agentProject({
    workflow: { steps: [{ id: "a", max_attempts: 2 }] },
    script: { a: [{ status: "failure" }, { error: 413 }, {}] },
  });
  assert.equal((await project.carry(...RUN, "--no-wait")).code, 0);
  const [first, second, third] = project.starts();
  assert.deepEqual([second.resumed, third.resumed], [first.session, undefined]);
});

test("a missing program is named, and the run goes on once it is there", async (t) => {
  const project = agentProject({ workflow: { steps: [{ id: "a" }] }, claude: false });
  const carrying = project.begin(t, ...RUN);
  const [, id] = await carrying.says(/The program "claude" was not found.*stepgate retry (\w+)/);
  project.installClaude();
  await project.cli("retry", id);
  assert.equal((await carrying.ended).code, 0);
  assert.match((await project.cli("retry", id)).stderr, /has ended/);
});

test("files that cannot be read hold a step with on_failure, and its agent is not started again", async () => {
  const project = agentProject({
    workflow: { steps: [{ id: "a" }, { id: "b", protect: "flow.yaml", on_failure: "a" }] },
    script: { b: { shell: 'echo broken > "$(git rev-parse --git-path index)"', output: "Done" } },
    git: true,
  });
  const { code, stderr } = await project.carry(...RUN, "--no-wait");
  assert.deepEqual([code, project.starts().map(({ step }) => step)], [3, ["a", "b"]]);
  assert.match(stderr, /files could not be read/);
});

test("a spent budget waits for a person, and a rewind gives nothing back", async () => {
  const project = agentProject({ workflow: { budget: { usd: 1 }, steps: THREE }, script: { "*": { usd: 0.6 } } });
  const { code, id, stderr } = await project.carry(...RUN, "--no-wait");
  assert.equal(code, 3);
  assert.match(stderr, new RegExp(`budget of \\$1.00 is spent.*\\$1.20.*stepgate budget ${id} --usd`));
  assert.deepEqual(
    project.starts().map(({ args }) => Number(args[args.indexOf("--max-budget-usd") + 1])),
    [1, 0.4],
  );

  await project.cli("rewind", id, "b");
  assert.deepEqual([(await project.carry("resume", id, "--no-wait")).code, project.starts().length], [3, 2]);
  await project.cli("budget", id, "--usd", "5");
  const resumed = await project.carry("resume", id);
  assert.deepEqual([resumed.code, resumed.results[0].cost.usd], [0, 2.4]);
});

test("the tightest included budget binds a workflow that sets none", async () => {
  const part = (name, usd) => [`.workflows/${name}.yaml`, JSON.stringify({ name, budget: { usd }, steps: THREE })];
  const files = Object.fromEntries([part("loose", 9), part("tight", 1)]);
  const steps = ["tight", "loose"].map((id) => ({ id, include: id }));
  const carry = (more) =>
    agentProject({ workflow: { steps, ...more }, files, script: { "*": { usd: 1.2 } } }).carry(...RUN, "--no-wait");
  assert.match((await carry()).stderr, /budget of \$1.00 is spent.*\$1.20/);
  assert.match((await carry({ budget: { usd: 2 } })).stderr, /budget of \$2.00 is spent.*\$2.40/);
});

test("an agent that its client stopped at the limit goes on in its conversation once that is raised", async () => {
  const project = agentProject({
    workflow: { steps: [{ id: "a" }] },
    script: { a: [{ usd: 0.64, subtype: "error_max_budget_usd" }, {}] },
  });
  const { code, id } = await project.carry(...RUN, "--budget-usd", "0.5", "--no-wait");
  await project.cli("budget", id, "--usd", "2");
  assert.deepEqual([code, (await project.carry("resume", id)).code], [3, 0]);
  assert.equal(project.starts()[1].resumed, project.starts()[0].session);
});

for (const [unit, limit] of [
  ["tokens", "500"],
  ["minutes", "0.05"],
]) {
  test(`an agent is stopped in mid-step once it has used up the ${unit}`, async () => {
    const project = agentProject({
      workflow: { steps: THREE },
      script: { a: { tokens: 900, until: "never", child: true } },
    });
    const { code, stderr } = await project.carry(...RUN, `--budget-${unit}`, limit, "--no-wait");
    assert.equal(code, 3);
    assert.match(stderr, new RegExp(`is spent.*--${unit} AMOUNT`));
    await allEnded(project.starts()[0].pids);
  });
}

test("the flags bound a whole batch, which is raised as one", async () => {
  const project = batchProject({ a: { usd: 0.6 } });
  const { code, results } = await project.carry(...EACH, "--budget-usd", "1", "--no-wait");
  assert.deepEqual([code, ...statusesOf(results)], [3, "completed", "completed", "waiting", "queued"]);
  await project.cli("budget", results[2].run_id, "--usd", "9", "--batch");
  const resumed = await project.carry("resume", "--all");
  assert.deepEqual([resumed.code, resumed.results.length], [0, 2]);
});

test("money cannot bound an agent that reports no cost", async () => {
  const project = agentProject({ workflow: { steps: [{ id: "a", approval: true }] } });
  for (const agent of ["codex", "scripted"]) {
    const { code, stderr } = await project.cli("run", "flow.yaml", "--agent", agent, "--budget-usd", "1");
    assert.deepEqual([code, /reports no cost/.test(stderr), await project.runs()], [1, true, []]);
  }
  const { id } = await project.carry("run", "flow.yaml", "--agent", "scripted", "--no-wait");
  assert.match((await project.cli("budget", id, "--usd", "1")).stderr, /reports no cost.*Give minutes\./);
});

test("a budget in tokens says that it does not bind a command", async () => {
  const project = agentProject({ workflow: { steps: [{ id: "a" }] } });
  const warns = async (agent) =>
    /reports no tokens/.test(
      (await project.carry("run", "flow.yaml", "--agent", agent, "--budget-tokens", "9000000")).stderr,
    );
  assert.deepEqual([await warns("scripted"), await warns("claude")], [true, false]);
});

test("the time that a client spends on a rate limit does not add up to a time-out", async () => {
  const limited = { shell: "sleep 3", error: 529, resetsIn: 1 };
  const project = agentProject({
    workflow: { steps: [{ id: "a" }] },
    settings: { agents: { claude: { timeout: 8 } } },
    script: { a: [limited, limited, limited, {}] },
  });
  const { code, stderr } = await project.carry(...RUN);
  assert.equal(code, 0, stderr);
});

test("a deputy stays for a person's decision, and leaves at a fault or a held batch", () => {
  const leavers = (status, faults, isHeldBack = false) =>
    ["anything", "decisions", "nothing"].filter((staysFor) => mayLeave({ status, faults }, isHeldBack, staysFor));
  assert.deepEqual(leavers("running", ["sign_in"]), []);
  assert.deepEqual(leavers("waiting", []), ["nothing"]);
  assert.deepEqual(leavers("waiting", ["sign_in"]), ["decisions", "nothing"]);
  assert.deepEqual(leavers("queued", [], true), ["decisions", "nothing"]);
});
