// What a started agent is told, and what follows from its report.
import assert from "node:assert/strict";
import { test } from "node:test";
import { agentProject, allEnded, ofType } from "./support.js";

const run = (project, agent = "claude", ...more) => project.carry("run", "flow.yaml", "--agent", agent, ...more);
const VERDICT = { type: "object", required: ["verdict"], properties: { verdict: { enum: ["approve", "changes"] } } };

test("an agent is told its own step, with a check's environment and its own client's key", async () => {
  const steps = [
    { id: "first", instruction: "Look at {{inputs.topic}}" },
    { id: "second", instruction: "Build it", uses: "first", verify: "true", protect: "flow.yaml" },
    { id: "third", instruction: "A later secret" },
  ];
  const env = {
    ANTHROPIC_API_KEY: "ours",
    OPENAI_API_KEY: "theirs",
    WORKFLOW_SECRET_X: "hidden-value",
    CLAUDECODE: "1",
  };
  const project = agentProject({ workflow: { inputs: { topic: {} }, steps }, env });
  const { code, id, results } = await run(project, "claude", "-i", "topic=$(queues)");
  assert.equal(code, 0);
  assert.deepEqual({ ...results[0].cost, minutes: 0 }, { usd: 0.03, tokens: 300, minutes: 0 });
  assert.deepEqual([results[0].branch, results[0].proved], [null, false]);

  const [first, second] = project.starts();
  assert.match(first.prompt, /Look at \$\(queues\)/);
  assert.match(second.prompt, /Build it[\s\S]*Did first[\s\S]*It runs `true`[\s\S]*must stay as they are: flow.yaml/);
  assert.doesNotMatch(first.prompt + second.prompt, /third|later secret/);
  assert.equal(second.resumed, undefined);
  const seen = (...names) => names.map((name) => second.env[name]);
  assert.deepEqual(seen("RUN_ID", "STEP_ID", "ANTHROPIC_API_KEY"), [id, "second", "ours"]);
  assert.deepEqual(seen("OPENAI_API_KEY", "WORKFLOW_SECRET_X", "CLAUDECODE", "WORKFLOWS_PORT").filter(Boolean), []);

  const { call } = ofType(await project.history(id), "agentRan")[1];
  const kept = {
    agent: "claude",
    client: "claude",
    model: "scripted",
    session: second.session,
    tokens: 100,
    usd: 0.01,
  };
  assert.deepEqual(call, { ...kept, durationMs: call.durationMs });
});

test("a faked pass fails its check, and the retry continues the conversation with the feedback", async () => {
  const project = agentProject({
    workflow: { steps: [{ id: "fix", verify: "cat fixed.txt" }] },
    script: {
      fix: [
        { output: "All green", usd: 0.5 },
        { write: { "fixed.txt": "" }, usd: 0.25 },
      ],
    },
  });
  const { code, results } = await run(project);
  const [first, second] = project.starts();
  assert.deepEqual([code, results[0].cost.usd, second.resumed], [0, 0.75, first.session]);
  assert.match(second.prompt, /The last attempt failed[\s\S]*fixed.txt: No such file/);
});

test("what a command printed before it failed is the reason, and is told after a retry or a rewind", async () => {
  const project = agentProject({
    workflow: { steps: [{ id: "fix", max_attempts: 2 }] },
    script: { fix: { output: "The test is wrong", exit: 1 } },
  });
  const { id, stderr } = await run(project, "scripted");
  assert.match(stderr, /exited with code 1: The test is wrong/);
  assert.match(project.starts()[1].prompt, /The last attempt failed.*The test is wrong/s);
  await project.cli("rewind", id, "fix");
  await project.carry("resume", id);
  assert.match(project.starts()[2].prompt, /rewound to this step.*The run had failed.*The test is wrong/s);
});

test("an agent that has edited a protected file is allowed the command that puts it back", async () => {
  const project = agentProject({
    workflow: { steps: [{ id: "fix", protect: "test.js", max_attempts: 2 }] },
    script: { fix: { write: { "test.js": "" } } },
    files: { "test.js": "assert(false)" },
  });
  assert.equal((await run(project)).code, 1);
  const { prompt, settings } = project.starts()[1];
  const [command] = /\/\S+ \S+ put-back \S+list\.json/.exec(prompt);
  assert.ok(settings.permissions.allow.includes(`Bash(${command})`));
});

test("once a person's rewind has accepted a protected file, no agent is told to put it back", async () => {
  const project = agentProject({
    workflow: { steps: [{ id: "fix", protect: "test.js", max_attempts: 1 }] },
    script: { fix: { write: { "test.js": "" } } },
    files: { "test.js": "assert(false)" },
  });
  const { id } = await run(project);
  await project.cli("rewind", id, "fix");
  assert.equal((await project.carry("resume", id)).code, 0);
  assert.match(project.starts()[1].prompt, /test\.js \(changed\).*has since accepted/s);
  assert.doesNotMatch(JSON.stringify(project.starts()[1]), /put-back/);
});

test("a command's output is what it prints, and any other exit than 0 fails the attempt", async () => {
  const project = agentProject({
    workflow: { steps: [{ id: "a", max_attempts: 2 }, { id: "b" }] },
    script: { a: [{ exit: 4 }, { output: "Résumé\n" }], b: { exit: 1 } },
  });
  const { code, id, stderr } = await run(project, "scripted");
  const { status, steps } = await project.show(id);
  assert.deepEqual([code, status, steps[0].attempt, steps[0].output], [1, "failed", 2, "Résumé"]);
  assert.match(stderr, new RegExp(`To try again: stepgate rewind ${id} b`));
});

for (const [what, turn, said] of [
  ["plain words", { words: "It all works." }, /was not a report/],
  ["nothing", { words: "" }, /was not a report/],
  ["an empty output", { output: " " }, /output was empty/],
  ["an output of the wrong shape", { output: { verdict: "fine" } }, /does not fit its output_schema/],
  ["a jump to no step", { output: { verdict: "approve" }, next: "nowhere" }, /no step "nowhere"/],
  ["a jump past a gate", { output: { verdict: "approve" }, next: "end" }, /has a gate and must be done/],
]) {
  test(`${what} is put to the agent twice, and the third time fails the attempt`, async () => {
    const steps = [{ id: "review", output_schema: VERDICT }, { id: "check", verify: "true" }, { id: "end" }];
    const project = agentProject({ workflow: { steps }, script: { review: turn } });
    const { code, stderr } = await run(project);
    const [first, ...again] = project.starts();
    assert.deepEqual([code, again.map(({ resumed }) => resumed)], [1, [first.session, first.session]]);
    for (const { prompt } of again) assert.match(prompt, said);
    assert.match(stderr, /failed on attempt 1 of 1. Three reports were refused/);
  });
}

test("a mended report costs no attempt, and JSON given as text is stored as JSON", async () => {
  const project = agentProject({
    workflow: { steps: [{ id: "review", output_schema: VERDICT }] },
    script: { review: [{ words: "Fine" }, { output: '{"verdict": "approve"}' }] },
  });
  const { steps } = await project.show((await run(project)).id);
  assert.deepEqual(steps, [{ id: "review", status: "completed", attempt: 1, output: { verdict: "approve" } }]);
});

test("an earlier step's check that it has broken is its to mend, at no cost", async () => {
  const project = agentProject({
    workflow: { steps: [{ id: "build", verify: "grep good a.txt", recheck: "a.txt" }, { id: "tidy" }] },
    script: {
      build: { write: { "a.txt": "good" } },
      tidy: [{ write: { "a.txt": "bad" } }, { write: { "a.txt": "good!" } }],
    },
  });
  assert.equal((await run(project)).code, 0);
  assert.match(project.starts()[2].prompt, /Files that "build" watches have changed/);
});

test("a question waits for a person, and the conversation then goes on", async (t) => {
  const project = agentProject({
    workflow: { steps: [{ id: "plan" }] },
    script: { plan: [{ status: "question", output: "Which database?" }, {}] },
  });
  const carrying = project.begin(t, "run", "flow.yaml", "--agent", "claude");
  const [, id] = await carrying.says(/Which database\?\s+To answer: stepgate answer (\w+) plan/);
  assert.equal((await project.cli("approve", id, "plan")).code, 1);
  assert.equal((await project.cli("answer", id, "plan", "SQLite")).code, 0);
  assert.equal((await carrying.ended).code, 0);
  const [first, second] = project.starts();
  assert.deepEqual([second.resumed, second.prompt], [first.session, "## The answer to your question\n\nSQLite"]);
});

test("a failure that names an earlier step rewinds, and cannot do so for ever", async () => {
  const project = agentProject({
    workflow: { steps: [{ id: "test" }, { id: "fix" }] },
    script: { fix: { status: "failure", output: "The test is wrong", next: "test" } },
  });
  assert.equal((await run(project)).code, 1);
  const again = project.starts().filter(({ step }) => step === "test");
  assert.equal(again.length, 5);
  assert.match(again[1].prompt, /rewound[\s\S]*The test is wrong/);
  assert.equal(again[1].resumed, undefined);
});

test("a person's commands refuse it", async () => {
  const tries = [
    "waive $RUN_ID work --comment ok",
    "approve $RUN_ID work",
    "budget $RUN_ID --tokens 9",
    "trust flow.yaml",
  ];
  const shell = `(${[...tries, "run flow.yaml --agent scripted"].map((each) => `stepgate ${each}`).join("; ")})`;
  const project = agentProject({ workflow: { steps: [{ id: "work" }] }, script: { work: { shell } } });
  const { steps } = await project.show((await run(project, "scripted")).id);
  assert.equal(steps[0].output.match(/is a person's command/g).length, 5);
  assert.equal(steps[0].waived, undefined);
});

test("a time-out fails the attempt, and ends the agent with its children", async () => {
  const project = agentProject({
    workflow: { steps: [{ id: "work" }] },
    script: { work: { until: "never", child: true } },
    settings: { agents: { hasty: { client: "claude", timeout: 4 } } },
  });
  const { code, stderr } = await run(project, "hasty");
  assert.equal(code, 1);
  assert.match(stderr, /timed out after 4 s/);
  await allEnded(project.starts()[0].pids);
});

test("cancel and rewind end it with its children, and what it had spent still counts", async (t) => {
  const project = agentProject({
    workflow: { steps: [{ id: "work" }] },
    script: { work: { until: "never", child: true } },
  });
  const carrying = project.begin(t, "run", "flow.yaml", "--agent", "claude");
  const first = await project.started(1);
  await project.cli("rewind", first.run, "work");
  await allEnded(first.pids);
  const second = await project.started(2);
  await project.cli("cancel", first.run);
  await allEnded(second.pids);
  assert.equal((await carrying.ended).results[0].status, "cancelled");
  assert.deepEqual(
    ofType(await project.history(first.run), "agentRan").map(({ call }) => call.session),
    [first.session, second.session],
  );
});

test("a secret that it repeats is stored nowhere", async () => {
  const denials = [{ tool_name: "Bash", tool_input: { command: "curl hunter2-hunter2" } }];
  const project = agentProject({
    workflow: { steps: [{ id: "work" }] },
    script: {
      work: [{ words: "hunter2-hunter2" }, { next: "hunter2-hunter2" }, { output: "It is hunter2-hunter2", denials }],
    },
    env: { WORKFLOW_SECRET_KEY: "hunter2-hunter2" },
  });
  const { id, stderr } = await run(project);
  const stored = JSON.stringify(await project.history(id));
  assert.match(stored, /Bash: curl \*\*\*REDACTED/);
  assert.doesNotMatch(stored + stderr, /hunter2/);
});
