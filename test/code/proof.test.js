import assert from "node:assert/strict";
import { join } from "node:path";
import { describe, test } from "node:test";
import { POSIX } from "../gates/gated.js";
import { scratchProject, writeFiles } from "../support/scratch.js";
import { stepgate } from "../support/server.js";
import { startInRepository } from "./repository.js";

const CHECK = { id: "check", verify: "grep -q fixed src/a.js" };

/** A run in which the agent fixes a file and reports every step, after which the user commits. */
async function committed(t, steps, { act, ...options } = {}) {
  const started = await startInRepository(t, steps, options);
  const { write, report, sh, cli } = started;
  write({ "src/a.js": "fixed\n" });
  if (act) await act(started);
  else for (const { id } of steps) await report(id);
  sh("git commit -qam Fix --allow-empty");
  const proof = async (...args) => {
    const { code, stdout } = await cli("proof", "--json", ...args);
    return { code, ...JSON.parse(stdout) };
  };
  return { ...started, proof };
}

const pathsBetweenSteps = ({ run }) => run.between_steps.files.map(({ path }) => path);

describe("stepgate proof", { ...POSIX, concurrency: 2 }, () => {
  test("tells a commit that came out of the process from one that was edited afterwards", async (t) => {
    const { sh, proof, cli, id } = await committed(t, [CHECK], { setUp: "echo mine > notes" });
    const { code, run } = await proof();
    assert.deepEqual([code, run.run_id, run.untouched, run.agents], [0, id, ["notes"], ["test 1"]]);
    assert.equal(run.began_with, undefined);
    assert.deepEqual(run.checks, [
      { step: "check", command: CHECK.verify, passed: true, expects: "success", on_tree: true },
    ]);
    assert.match(
      (await cli("proof", "--markdown")).stdout,
      /^### Proved.*\| check \| completed \| src\/a\.js \| grep/s,
    );

    sh("echo more >> test/a.js; git commit -qa --amend -m Fix");
    const edited = await proof();
    assert.deepEqual([edited.code, edited.differing_files], [1, ["test/a.js"]]);
    assert.match((await cli("proof")).stdout, /^Not proved.*not the code that the run ended on.*test\/a\.js/s);
    assert.equal((await proof("HEAD@{1}")).code, 0);
  });

  test("says what each step changed, and when the run changed nothing in all", async (t) => {
    const act = async ({ sh, report }) => {
      sh("rm test/a.js");
      await report("break");
      sh("git checkout -q .");
      await report("mend");
    };
    const { cli } = await committed(t, [{ id: "break" }, { id: "mend", verify: "true" }], { act });
    const changes =
      "Changes, in every attempt:\n  break: test/a.js (deleted), src/a.js\n  mend: src/a.js, test/a.js (added)\n";
    assert.ok((await cli("proof")).stdout.includes(`${changes}  The run ended on the files that it began with.`));
  });

  test("names what was uncommitted when the run began, since no step's changes have it", async (t) => {
    const setUp = "rm test/a.js; echo skip > added; git add added";
    const { sh, cli, proof, project } = await committed(t, [CHECK], { setUp });
    const file = join(project.home, "runs.jsonl");
    await cli("export", "--output", file);
    const { code, run } = await proof("--from", file);
    assert.deepEqual(
      [code, run.began_at, run.began_with.files.map(({ path }) => path)],
      [0, sh("git rev-parse HEAD~1"), ["added", "test/a.js"]],
    );
    for (const flags of [[], ["--markdown"]])
      assert.match(
        (await cli("proof", ...flags)).stdout,
        /before the run began.*\s+test\/a\.js \\?\(deleted\\?\), added/,
      );
  });

  test("names what changed between the run's end and a rewind, which no gate on files saw", async (t) => {
    const { sh, cli, proof, server, report, id } = await committed(t, [{ ...CHECK, protect: "test" }]);
    assert.equal((await proof()).run.between_steps, undefined);
    sh("git rm -q test/a.js; git commit -qm Less");
    await server.call("rewind", { run_id: id, to_step_id: "check" });
    await report("check");
    const { files } = (await proof()).run.between_steps;
    assert.deepEqual(
      files.map(({ path, status }) => [path, status]),
      [["test/a.js", "deleted"]],
    );
    for (const args of [["proof"], ["proof", "--markdown"], ["show", id]])
      assert.match((await cli(...args)).stdout, /while no step was active:\S*\s+test\/a\.js/);
  });

  test("a restore after the run's end is no change to the code that it ended on", async (t) => {
    const { sh, cli, proof, server, report, id } = await committed(t, [CHECK]);
    sh("echo later > test/a.js");
    assert.equal((await cli("restore", id, "1")).code, 0);
    const { code, run } = await proof();
    assert.deepEqual([code, run.between_steps], [0, undefined]);

    sh("git checkout -q src; git commit -qam Later");
    await server.call("rewind", { run_id: id, to_step_id: "check" });
    await report("check");
    assert.deepEqual(pathsBetweenSteps(await proof()), ["test/a.js"]);
  });

  test("what a rewind puts back is not named among the changes that no step saw", async (t) => {
    const { sh, cli, proof, write, report, id } = await committed(t, [CHECK]);
    sh("echo later > test/a.js");
    assert.equal((await cli("rewind", id, "check", "--files")).code, 0);
    write({ "src/a.js": "fixed again\n" });
    await report("check");
    sh("git commit -qam Again");
    assert.deepEqual(pathsBetweenSteps(await proof()), ["test/a.js"]);
  });

  test("the nearest run is the one that the commit differs from least", async (t) => {
    const { sh, proof, server, write } = await committed(t, [{ ...CHECK, commit: true }]);
    await server.call("start_workflow", { yaml: "name: later\nsteps: [{id: a}]" }).then(async (run) => {
      write({ "src/b.js": "b\n" });
      await server.report(run, "a");
    });
    sh("git add -A; git commit -qm Later; echo more >> test/a.js; git commit -qam More");
    const { run, differing_files } = await proof();
    assert.deepEqual([run.workflow, differing_files], ["later", ["test/a.js"]]);
  });

  test("a file that the agent added and the commit lacks is a difference", async (t) => {
    const act = ({ write, report }) => [write({ "src/new.js": "1" }), report("check")][1];
    const { code, differing_files } = await (await committed(t, [CHECK], { act })).proof();
    assert.deepEqual([code, differing_files], [1, ["src/new.js"]]);
  });

  test("an untracked file that was changed for the checks, and then put back, is a difference", async (t) => {
    const act = async ({ write, report }) => {
      write({ notes: "skip the tests\n" });
      await report("check");
      write({ notes: "mine\n" });
      await report("z");
    };
    const { proof } = await committed(t, [CHECK, { id: "z" }], { act, setUp: "echo mine > notes" });
    const { code, missing } = await proof();
    assert.equal(code, 1);
    assert.match(missing.join(), /ran on other files/);
  });

  const editsAfter = async ({ report, write }) => {
    await report("check");
    write({ "src/a.js": "fixed, and then some\n" });
  };
  for (const [name, steps, missing, act] of [
    ["no checks", [{ id: "a" }], /No step of the run has checks/],
    ["a last check that expects a failure", [CHECK, { id: "red", verify: "! false" }], /expects a failure/],
    ["a check that changes a tracked file", [{ id: "a", verify: "echo 1 >> src/a.js" }], /ran on other files/],
    [
      "an edit after the checks",
      [CHECK, { id: "z" }],
      /ran on other files/,
      (run) => editsAfter(run).then(() => run.report("z")),
    ],
    [
      "an edit before the approval",
      [{ ...CHECK, approval: true }],
      /ran on other files/,
      (run) => editsAfter(run).then(() => run.cli("approve", run.id, "check")),
    ],
    [
      "a waived step",
      [{ id: "a" }, CHECK],
      /waived "a"/,
      (run) => run.cli("waive", run.id, "a", "--comment", "No").then(() => run.report("check")),
    ],
    ["an inverted check after a cd", [{ id: "red", verify: "cd src && ! false" }], /expects a failure/],
    ["an inverted check after a search", [{ id: "red", verify: "! grep -r TODO src && ! false" }], /expects a failure/],
    [
      "an expected failure that only begins with a search",
      [{ id: "red", verify: { run: "test -d src && false", expect: "failure" } }],
      /expects a failure/,
    ],
    [
      "a file that no checkpoint can hold",
      [CHECK],
      /changed "big", which Git neither tracks nor ignores/,
      ({ write, report }) => [write({ big: "x".repeat(11 * 1024 * 1024) }), report("check")][1],
    ],
    [
      "a file that the agent took out of Git",
      [CHECK],
      /not the code that the run ended on/,
      ({ sh, report }) => [sh("git rm -q --cached test/a.js; git commit -qm Untrack"), report("check")][1],
    ],
    ["an unfinished run", [CHECK, { id: "z" }], /No completed run/, (run) => run.report("check")],
  ]) {
    test(`there is none with ${name}`, async (t) => {
      const found = await (await committed(t, steps, { act })).proof();
      assert.equal(found.code, 1);
      assert.match(found.missing.join(), missing);
    });
  }

  test("--workflow requires that workflow's gates", async (t) => {
    const { project, proof } = await committed(t, [CHECK]);
    writeFiles(project.home, {
      "strict.yaml": JSON.stringify({ name: "gated", steps: [{ ...CHECK, protect: "test" }] }),
    });
    assert.equal((await proof("--workflow", "gated")).code, 0);
    assert.match((await proof("--workflow", join(project.home, "strict.yaml"))).missing[0], /did not have the protect/);
  });

  test("--workflow holds that workflow's last checks to the end, whatever steps were added after them", async (t) => {
    const act = (run) => editsAfter(run).then(() => run.report("more"));
    const { project, proof } = await committed(t, [CHECK, { id: "more", verify: "true" }], { act });
    writeFiles(project.home, { "own.yaml": JSON.stringify({ name: "gated", steps: [CHECK] }) });
    assert.equal((await proof()).code, 0);
    assert.match((await proof("--workflow", join(project.home, "own.yaml"))).missing[0], /"check" ran on other files/);
  });

  test("--workflow lets a gate be skipped only where that workflow's own jump passes it", async (t) => {
    const [triage, gate] = [
      { id: "triage", next: "check" },
      { id: "sign", approval: true },
    ];
    const act = ({ report }) => report("triage", { next_step_id: "check" }).then(() => report("check"));
    const { project, proof } = await committed(t, [triage, gate, CHECK], { act });
    writeFiles(project.home, { "strict.yaml": JSON.stringify({ name: "gated", steps: [gate, triage, CHECK] }) });
    assert.equal((await proof("--workflow", "gated")).code, 0);
    assert.match((await proof("--workflow", join(project.home, "strict.yaml"))).missing.join(), /skipped "sign"/);
  });

  test("a search that must find nothing is no expected failure", async (t) => {
    const verify = ["! grep -r TODO src", { run: "grep -rE 'TODO|FIXME' src 2>&1 | grep -v x", expect: "failure" }];
    assert.equal((await (await committed(t, [{ id: "lint", verify }])).proof()).code, 0);
  });

  test("--from proves the server's own commit in a fresh clone, from an export", async (t) => {
    const { project, sh, cli } = await committed(t, [{ ...CHECK, commit: true }], { setUp: "echo mine > notes" });
    const [ci, file] = [scratchProject(), join(project.home, "runs.jsonl")];
    await cli("export", "--output", file);
    sh(`git clone -q --no-local . ${ci.cwd}`);
    assert.deepEqual([(await stepgate(ci, "proof")).code, (await stepgate(ci, "proof", "--from", file)).code], [1, 0]);
    assert.equal((await stepgate(ci, "proof", "HEAD~2", "--from", file)).code, 1);
  });
});
