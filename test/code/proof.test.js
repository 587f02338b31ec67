import assert from "node:assert/strict";
import { join } from "node:path";
import { describe, test } from "node:test";
import { agentProject } from "../agents/support.js";
import { POSIX } from "../gates/gated.js";
import { scratchProject, writeFiles } from "../support/scratch.js";
import { stepgate } from "../support/server.js";
import { FILES, startInRepository } from "./repository.js";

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
    assert.deepEqual(run.checks, [{ step: "check", command: CHECK.verify, passed: true }]);
    assert.match(
      (await cli("proof", "--markdown")).stdout,
      /^### Proved.*check: grep .*\(passed\).*\| check \| completed \| src\/a\.js \|/s,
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
    assert.ok((await cli("proof")).stdout.includes(`The run ended on the files that it began with.\n${changes}`));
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
        /before the run began.*[\s-]+test\/a\.js \\?\(deleted\\?\), added/,
      );
  });

  test("a protected file that changed between the run's end and an agent's rewind needs a person", async (t) => {
    const { sh, cli, proof, server, report, id } = await committed(t, [{ ...CHECK, protect: "test" }]);
    assert.equal((await proof()).run.between_steps, undefined);
    sh("git rm -q test/a.js; git commit -qm Less");
    await server.call("rewind", { run_id: id, to_step_id: "check" });
    await report("check");
    const { code, gaps, missing, run } = await proof();
    assert.deepEqual([code, gaps], [1, ["protectedEdits"]]);
    assert.match(missing[0], new RegExp(`"check" protects "test/a.js".*rewind ${id} check --accept`, "s"));
    const { files } = run.between_steps;
    assert.deepEqual(
      files.map(({ path, status }) => [path, status]),
      [["test/a.js", "deleted"]],
    );
    for (const args of [["proof"], ["proof", "--markdown"], ["show", id]])
      assert.match((await cli(...args)).stdout, /while no step was active:\S*[\s-]+test\/a\.js/);

    await server.call("rewind", { run_id: id, to_step_id: "check" });
    await report("check");
    assert.equal((await proof()).code, 1);
    await cli("rewind", id, "check", "--accept");
    await report("check");
    assert.equal((await proof()).code, 0);
  });

  for (const [name, approval, gaps] of [
    ["is no way round protect", false, ["protectedEdits"]],
    ["does no harm if a person then approves the edit", true, []],
  ])
    test(`to cancel, edit and rewind ${name}`, async (t) => {
      const act = async ({ server, sh, cli, id, rewind, report }) => {
        await report("check");
        await server.call("cancel_run", { run_id: id, reason: "For now" });
        sh("rm test/a.js");
        await rewind("check");
        for (const step of ["check", "last"]) await report(step);
        if (approval) await cli("approve", id, "last");
      };
      const steps = [
        { ...CHECK, protect: "test" },
        { id: "last", approval },
      ];
      assert.deepEqual((await (await committed(t, steps, { act })).proof()).gaps, gaps);
    });

  describe("protected files", () => {
    const FIX = { ...CHECK, protect: "test" };
    const [WRITE, LATER] = [{ id: "write" }, { id: "later" }];
    /** A move is a step to report, `$ a shell line`, `< a step` for the agent's rewind, or `> a person's command`. */
    const play = (moves) => async (run) => {
      for (const move of moves) {
        const [kind, word, ...rest] = move.split(" ");
        if (kind === "$") run.sh(move.slice(2));
        else if (kind === ">") assert.equal((await run.cli(word, run.id, ...rest)).code, 0, move);
        else assert.equal((await (kind === "<" ? run.rewind(word) : run.report(move))).refused, undefined, move);
      }
      run.sh("git add -A");
    };
    const [GUT, ADD] = ["$ echo gutted > test/a.js", "$ echo new > test/b.js"];
    const ROWS = [
      [
        "a later step deletes one and goes back",
        [FIX, LATER],
        ["check", "$ rm test/a.js", "< check", "check", "later"],
        "test/a.js",
      ],
      [
        "it goes further back",
        [WRITE, FIX, LATER],
        ["write", "check", GUT, "< write", "write", "check", "later"],
        "test/a.js",
      ],
      [
        "Git is made to ignore a new one",
        [WRITE, FIX],
        [ADD, "write", "$ echo b.js >> .git/info/exclude", "check"],
        "test/b.js",
      ],
      ["a person only rewinds", [FIX], [GUT, "check", "> rewind check", "check"], "test/a.js"],
      ["a person rewinds past the step", [WRITE, FIX], ["write", GUT, "> rewind write", "write", "check"], "test/a.js"],
      ["one is deleted before the run", [FIX], ["check"], "test/a.js", "rm test/a.js"],
      [
        "one is renamed and edited before the run",
        [FIX],
        ["check"],
        undefined,
        "mv test/a.js test/c.js; echo 1 > test/b.js",
      ],
      [
        "the server's commit keeps one that was deleted before",
        [{ ...FIX, commit: true }],
        ["check", "$ git checkout test"],
        undefined,
        "rm test/a.js",
      ],
      [
        "the agent goes back to write one",
        [WRITE, FIX, LATER],
        ["write", "check", "< write", GUT, "write", "check", "later"],
      ],
      [
        "a later step with checks adds one",
        [FIX, { ...LATER, verify: "true" }],
        ["check", ADD, "< check", "check", "later"],
      ],
      ["a person accepts", [FIX], [GUT, "check", "> rewind check --accept", "check"]],
      [
        "a person approves afterwards",
        [{ ...FIX, approval: true }],
        [GUT, "> rewind check", "check", "> approve check"],
      ],
      [
        "a person approves the later step that edits one",
        [FIX, { ...LATER, approval: true }],
        ["check", GUT, "later", "> approve later"],
      ],
      [
        "a step edits one after the approval",
        [FIX, { id: "ask", approval: true }, LATER],
        ["check", "ask", "> approve ask", GUT, "later"],
        "test/a.js",
      ],
      ["one is outside a sparse checkout", [FIX], ["check"], undefined, "git sparse-checkout set src"],
      [
        "a person puts the files back",
        [WRITE, FIX],
        [ADD, "write", GUT, "> rewind write --files", GUT, "write", "$ echo fixed > src/a.js", "check"],
      ],
    ];
    for (const [name, steps, moves, file, setUp] of ROWS)
      test(`${file ? "need a person" : "are in order"} when ${name}`, async (t) => {
        const { proof, cli, id, report } = await committed(t, steps, { act: play(moves), setUp });
        const { missing } = await proof();
        if (!file) return assert.deepEqual(missing, []);
        assert.match(missing.join(), new RegExp(`^"check" protects "${file}", and`));
        await cli("rewind", id, "check", "--accept");
        for (const step of steps.slice(steps.indexOf(FIX))) {
          await report(step.id);
          if (step.approval) await cli("approve", id, step.id);
        }
        assert.match(
          (await cli("proof")).stdout,
          /^Proved.*Edits that a gate had not passed:\s+accepted by .+, on a rewind to check/s,
        );
      });

    test("a commit that leaves out the user's earlier deletion of one is proved, also once the run is deleted", async (t) => {
      const { write, report, sh, cli, id } = await startInRepository(t, [FIX], { setUp: "rm test/a.js" });
      write({ "src/a.js": "fixed\n" });
      await report("check");
      sh("git commit -qm Fix src; git commit -qa --amend -m Fix");
      const codes = async () => [(await cli("proof", "HEAD@{1}")).code, (await cli("proof")).code];
      assert.deepEqual(await codes(), [0, 1]);
      assert.equal((await cli("delete", id)).code, 0);
      assert.deepEqual(await codes(), [0, 1]);
    });

    test("a rewind says at once what it has not accepted", async (t) => {
      const { sh, cli, id } = await startInRepository(t, [FIX]);
      sh("rm test/a.js");
      assert.match(
        (await cli("rewind", id, "check")).stdout,
        /no proof with the change to "test\/a\.js".*check --accept/,
      );
      assert.doesNotMatch((await cli("rewind", id, "check", "--accept")).stdout, /no proof/);
    });
  });

  test("an approval from before the run's end accepts no later edit", async (t) => {
    const act = async ({ sh, cli, id, rewind, report }) => {
      await report("plan");
      await cli("approve", id, "plan");
      await report("check");
      sh("rm test/a.js");
      await rewind("check");
      await report("check");
    };
    const steps = [
      { id: "plan", approval: true },
      { ...CHECK, protect: "test" },
    ];
    assert.deepEqual((await (await committed(t, steps, { act })).proof()).gaps, ["protectedEdits"]);
  });

  test("a completed run may be opened again to write tests, or after an edit that is put back", async (t) => {
    const steps = [{ id: "write" }, { ...CHECK, protect: "test" }];
    const { sh, proof, rewind, report } = await committed(t, steps);
    sh("rm test/a.js; echo more >> src/a.js");
    await rewind("write");
    sh("git checkout -q test; echo new > test/b.js");
    for (const { id } of steps) await report(id);
    sh("git add -A; git commit -qm More");
    assert.deepEqual((await proof()).missing, []);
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

  const editsAfter =
    (files) =>
    async ({ report, write }) => {
      await report("check");
      write(files);
      await report("z");
    };
  for (const [name, steps, missing, act] of [
    ["no checks", [{ id: "a" }], /No step of the run has checks/],
    ["only a check that expects a failure", [{ id: "a", verify: { run: "false", expect: "failure" } }], /No step/],
    ["only a check that does not last", [{ id: "a", verify: { run: "true", lasting: false } }], /No step/],
    [
      "an earlier step's check broken by a later step that has another",
      [CHECK, { id: "z", verify: "true" }],
      /"check" does not pass in a clean checkout/,
      editsAfter({ "src/a.js": "undone\n" }),
    ],
    [
      "a check that inverts itself, and is no longer true",
      [
        { id: "check", verify: "! grep -q later src/a.js" },
        { id: "z", verify: "true" },
      ],
      /does not pass in a clean checkout.*lasting: false/s,
      editsAfter({ "src/a.js": "later\n" }),
    ],
    [
      "a protected file changed after the last checks",
      [{ ...CHECK, protect: "test" }, { id: "z" }],
      /"check" protects "test\/a\.js"/,
      editsAfter({ "test/a.js": "gutted\n" }),
    ],
    [
      "a check that needs an ignored file",
      [{ id: "a", verify: "test -e made.log" }],
      /does not pass in a clean checkout/,
      ({ write, report }) => [write({ "made.log": "" }), report("a")][1],
    ],
    [
      "a waived step",
      [{ id: "a" }, CHECK],
      /waived "a"/,
      (run) => run.cli("waive", run.id, "a", "--comment", "No").then(() => run.report("check")),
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
      ({ sh, report }) => [sh("git rm -q --cached test/a.js; git commit -qam Untrack"), report("check")][1],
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
    const act = editsAfter({ "src/a.js": "fixed, and then some\n" });
    const { project, proof } = await committed(t, [CHECK, { id: "z", verify: "true" }], { act });
    writeFiles(project.home, { "own.yaml": JSON.stringify({ name: "gated", steps: [CHECK] }) });
    assert.equal((await proof()).code, 0);
    assert.match((await proof("--workflow", join(project.home, "own.yaml"))).missing[0], /"z" changed files after/);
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

  test("a check that the workflow spells out gets its step's variables again", async (t) => {
    const verify = {
      run: 'echo "$INPUT_WORD $ITEM $STEP_ID $(cat "$STEP_OUTPUT_FILE")"',
      contains: "hi 7 each[1].a did",
    };
    const steps = [{ id: "list" }, { id: "each", for_each: "steps.list.output", steps: [{ id: "a", verify }] }];
    const act = ({ report }) => report("list", { output: "[7]" }).then(() => report("each[1].a"));
    const { proof } = await committed(t, steps, { act, inputs: { word: "hi" } });
    assert.match((await proof("--no-run")).missing[0], /have not been run/);
    assert.deepEqual([(await proof()).missing, (await proof("--no-run")).missing], [[], []]);
  });

  test("edits under a waiver need a person, though the step is done again", async (t) => {
    const act = async ({ write, cli, id, rewind, report }) => {
      write({ "test/a.js": "gutted\n" });
      await cli("waive", id, "check", "--comment", "Just once");
      await rewind("check");
      await report("check");
    };
    const { proof, cli, id, report } = await committed(t, [{ ...CHECK, protect: "test" }], { act });
    assert.match((await proof()).missing[0], /"check" protects "test\/a\.js"/);
    await cli("rewind", id, "check", "--accept");
    await report("check");
    const { code, run } = await proof();
    assert.deepEqual([code, run.waivers.map(({ comment }) => comment)], [0, ["Just once"]]);
  });

  test("a commit stays proved when its run is rewound, cancelled and deleted", async (t) => {
    const { proof, cli, id } = await committed(t, [CHECK]);
    for (const command of [
      ["rewind", id, "check"],
      ["cancel", id],
      ["delete", id],
    ]) {
      assert.equal((await cli(...command)).code, 0);
      assert.deepEqual((await proof()).missing, [], command[0]);
    }
  });

  test("an approval carries over a rebase and a squash, and not over another patch", async (t) => {
    const files = { "src/a.js": "1\n2\n3\n4\nbroken\n", "test/a.js": "" };
    const steps = [
      { id: "first", commit: true },
      { ...CHECK, approval: true },
    ];
    const act = async ({ write, report, cli, id }) => {
      write({ "src/a.js": "1\n2\n3\n4\nfixed\n" });
      await report("first");
      write({ "src/b.js": "b\n" });
      await report("check");
      await cli("approve", id, "check");
    };
    const { sh, proof } = await committed(t, steps, { files, act, setUp: "git checkout -qb fix" });
    sh("git add -A; git commit -qm B; git checkout -q main; sed -i 's/^2/two/' src/a.js; git commit -qam Two");
    sh("git rebase -q main fix");
    assert.deepEqual([(await proof()).missing, (await proof()).base], [[], sh("git rev-parse main")]);
    sh("git checkout -q main; git merge -q --squash fix; git commit -qm Squashed");
    assert.deepEqual((await proof()).missing, []);
    sh("sed -i 's/^fixed/  fixed/' src/a.js; git commit -qa --amend -m Indented");
    assert.equal((await proof()).code, 1);
  });

  test("a review by a started agent must have been of the final change", async () => {
    for (const [polish, proved] of [
      [{}, true],
      [{ write: { late: "1" } }, false],
    ]) {
      const steps = [
        { id: "edit" },
        { id: "review", agent: "claude", read_only: true },
        { id: "polish", verify: "true" },
      ];
      const project = agentProject({
        workflow: { steps },
        script: { edit: { write: { early: "1" } }, polish },
        git: true,
      });
      const { results, stderr } = await project.carry("run", "flow.yaml", "--agent", "scripted");
      assert.equal(results[0].proved, proved, stderr);
      const { stdout } = await project.cli("proof", results[0].branch);
      assert.match(stdout, proved ? /review: claude, not the author/ : /The review of "review" was of other files/);
    }
  });

  test("--from takes a record or an export in a fresh clone, and runs the base's checks", async (t) => {
    const own = (verify) => JSON.stringify({ name: "gated", steps: [{ ...CHECK, verify, commit: true }] });
    const files = { ...FILES, ".workflows/gated.yaml": own(CHECK.verify) };
    const { project, sh, cli } = await committed(t, [{ ...CHECK, commit: true }], {
      files,
      setUp: "echo mine > notes",
    });
    const [ci, exported] = [scratchProject(), join(project.home, "runs.jsonl")];
    await cli("export", "--output", exported);
    const record = (await cli("proof", "--record")).stdout;
    assert.doesNotMatch(record, new RegExp(`did check|${project.cwd}|${project.home}`));
    writeFiles(project.home, { record, forged: record.replaceAll("grep -q fixed", "touch ~/ran; grep -q fixed") });
    sh(`git clone -q --no-local . ${ci.cwd}`);
    const codeOf = async (...args) => (await stepgate(ci, "proof", ...args)).code;
    for (const file of [exported, join(project.home, "record")])
      assert.deepEqual([await codeOf("--from", file), await codeOf("HEAD~2", "--from", file)], [0, 1]);
    assert.equal(await codeOf(), 1);
    const forged = await stepgate(ci, "proof", "--from", join(project.home, "forged"));
    assert.match(forged.stdout, /did not have the verify/);
    assert.doesNotMatch(forged.stderr, /touch/);
  });
});
