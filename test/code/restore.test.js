import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, test } from "node:test";
import fc from "fast-check";
import { statOf } from "../../src/git/disk.ts";
import { openRuntime } from "../../src/runtime/runtime.ts";
import { readSettings } from "../../src/support/settings.ts";
import { PERSON } from "../engine/story.js";
import { POSIX } from "../gates/gated.js";
import { quiet } from "../store/runs.js";
import { eventually } from "../support/eventually.js";
import { makeRepository, shellIn } from "../support/git.js";
import { scratchFolder, scratchProject } from "../support/scratch.js";
import { dist } from "../support/server.js";
import { contentsOf, FILES, startInRepository } from "./repository.js";

const TWO = [{ id: "a" }, { id: "b" }];
const undoIn = (printed) => /stepgate (restore \w+ \d+)/.exec(printed)[1].split(" ");
const GIT_STATE = "cksum .git/index; git for-each-ref refs/heads";

test("after a person's restore, the active step protects the files as they were put back", POSIX, async (t) => {
  const { sh, cli, report, id } = await startInRepository(t, [{ id: "fix", protect: "test", max_attempts: 1 }]);
  sh("rm test/a.js");
  assert.equal((await report("fix")).status, "failed");
  const { stdout, stderr } = await cli("rewind", id, "fix");
  const restored = await cli(...undoIn(stdout + stderr));
  assert.match(restored.stdout + restored.stderr, /The gates of "fix" now accept the files as they are/);
  assert.deepEqual([sh("cat test/a.js"), (await report("fix")).status], ["test", "completed"]);
});

test("a second restore does not take back what the first accepted", POSIX, async (t) => {
  const { sh, cli, report, id } = await startInRepository(t, [{ id: "a" }, { id: "b", protect: "test" }]);
  sh("echo 1 > test/new.js");
  await report("a");
  await cli("restore", id, "1");
  await cli("restore", id, "4");
  assert.deepEqual([sh("ls test"), (await report("b")).status], ["a.js", "completed"]);
});

test("a restore does not leave the active step without its protection", POSIX, async (t) => {
  const { sh, cli, feedback, id } = await startInRepository(t, [{ id: "fix", protect: "test" }]);
  sh("echo more >> src/a.js");
  await cli("restore", id, "1");
  sh("rm test/a.js");
  assert.match(await feedback("fix"), /"test\/a.js \(removed\)"/);
});

test("a restore and its undoing do not excuse the agent's edit of a protected file", POSIX, async (t) => {
  const { sh, cli, feedback, id } = await startInRepository(t, [{ id: "fix", protect: "test" }]);
  sh("rm test/a.js");
  const { stdout, stderr } = await cli("restore", id, "1");
  await cli(...undoIn(stdout + stderr));
  assert.match((await feedback("fix")) ?? "passed", /"test\/a.js \(removed\)"/);
});

test("a restore to the step's start does not excuse an edit that it leaves in place", POSIX, async (t) => {
  const files = { ...FILES, "dist/golden": "right" };
  const { sh, cli, feedback, id } = await startInRepository(t, [{ id: "fix", protect: "dist" }], { files });
  sh("echo wrong > dist/golden; echo more >> src/a.js");
  await cli("restore", id, "1");
  assert.match((await feedback("fix")) ?? "passed", /"dist\/golden \(changed\)"/);
});

test("a restore that is repeated after a kill reseals, though no file is left to put back", POSIX, async (t) => {
  const { sh, cli, report, id } = await startInRepository(t, [{ id: "fix", protect: "test" }]);
  sh("rm test/a.js");
  await cli("rewind", id, "fix");
  sh("git checkout -q test/a.js");
  await cli("restore", id, "1");
  assert.equal((await report("fix")).status, "completed");
});

test("checks that a restore overtakes neither pass nor use an attempt", POSIX, async (t) => {
  const verify = "grep -q more src/a.js && touch began.log && until [ -e go.log ]; do sleep 0.02; done";
  const { sh, cli, report, read, write, status, id } = await startInRepository(t, [{ id: "fix", verify }]);
  sh("echo more >> src/a.js");
  const reply = report("fix");
  await eventually(() => sh("ls").includes("began.log") || undefined);
  await cli("restore", id, "1");
  write({ "go.log": "" });
  await reply;
  const { status: state, active } = await status();
  assert.deepEqual([read("src/a.js"), state, active[0]?.attempt], ["a\n", "running", 1]);
});

test("what a rewind puts back is not listed as the work of the step that it interrupts", POSIX, async (t) => {
  const { write, report, cli, id, events } = await startInRepository(t, TWO);
  write({ "test/new.js": "a's\n" });
  await report("a");
  write({ "src/a.js": "b's\n" });
  await cli("rewind", id, "a", "--files");
  assert.deepEqual(
    events("filesChanged").map(({ step, files }) => [step, ...files.map(({ path }) => path)]),
    [
      ["a", "test/new.js"],
      ["b", "src/a.js"],
    ],
  );
});

const names = fc.constantFrom("a", "b", "a/b", "a/b/c", "d/e", "d/é f", 'd/"q"\n', "-x", "*", "t.txt", ":(top)a");
const edits = fc.array(
  fc.tuple(
    fc.constantFrom("write", "write", "write", "executable", "link", "remove", "stage", "commit"),
    names,
    fc.constantFrom("", "one\n", "one\r\n", "one\r\ntwo\n", "two\n", "\0bin\r\n"),
  ),
  { maxLength: 8, size: "max" },
);

function apply(project, list) {
  for (const [kind, name, content] of list) {
    const path = join(project.cwd, name);
    if (kind === "stage" || kind === "commit") {
      shellIn(project)(kind === "stage" ? "git add -A" : "git add -A; git commit -q --allow-empty -m More");
      continue;
    }
    for (let above = dirname(name); above !== "."; above = dirname(above))
      if (statOf(project.cwd, above)?.isDirectory() === false) rmSync(join(project.cwd, above));
    mkdirSync(dirname(path), { recursive: true });
    rmSync(path, { recursive: true, force: true });
    if (kind === "link") symlinkSync("nowhere", path);
    else if (kind !== "remove") writeFileSync(path, content);
    if (kind === "executable") chmodSync(path, 0o755);
  }
}

describe("rewinding files", POSIX, () => {
  test("after any edits, a rewind with files gives back exactly what was there, and so does its undo", async () => {
    const lineEnds = fc.constantFrom(
      "",
      "git config core.autocrlf true",
      "git config core.autocrlf input",
      "echo '* text=auto' > .gitattributes",
    );
    const property = fc.asyncProperty(lineEnds, edits, edits, edits, async (setUp, earlier, first, second) => {
      const project = scratchProject({ files: { "t.txt": "one\n", "d/e": "one\r\n" } });
      makeRepository(project, setUp);
      apply(project, earlier);
      const runtime = await openRuntime(readSettings(project.env, project.cwd), quiet, { role: "runner" });
      const { id } = (await runtime.start({ yaml: JSON.stringify({ name: "any", steps: TWO }) }, {})).run;
      const atStart = contentsOf(project.cwd);
      apply(project, first);
      await runtime.report(id, { step: "a", status: "success", output: "" });
      apply(project, second);
      const [atEnd, gitState] = [contentsOf(project.cwd), shellIn(project)(GIT_STATE)];

      const code = await runtime.code();
      const { warnings, refusal } = await code.restore(id, {
        by: PERSON,
        rewind: { type: "rewind", by: PERSON, to: "a" },
      });
      assert.deepEqual([refusal, contentsOf(project.cwd)], [undefined, atStart]);
      await code.restore(id, { by: PERSON, checkpoint: Number(undoIn(warnings[0])[2]) });
      assert.deepEqual([contentsOf(project.cwd), shellIn(project)(GIT_STATE)], [atEnd, gitState]);
      await runtime.close();
    });
    await fc.assert(property, { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 25) });
  });

  test("it lists the files, spares ignored ones, and without --files says what stays changed", async (t) => {
    const { write, report, cli, id, read, sh } = await startInRepository(t, TWO, { setUp: "echo mine > a.log" });
    write({ "src/a.js": "changed", "new/deep/file": "1", "dist/out.js": "built", ".gitignore": "dist/\n" });
    await report("a");
    assert.match((await cli("rewind", id, "a")).stdout, /stay changed since "a" started: .*src\/a\.js/);
    const { stdout } = await cli("rewind", id, "a", "--files");
    assert.match(stdout, /Putting back 0 file/);
    const back = await cli("restore", id, "1");
    assert.match(back.stdout, /D new\/deep\/file\n.*M src\/a\.js\n.*Left alone.*a\.log/);
    assert.deepEqual([read("src/a.js"), read("a.log"), read("dist/out.js")], [FILES["src/a.js"], "mine\n", "built"]);
    assert.equal(sh("ls"), "a.log\ndist\nsrc\ntest");
  });

  test("it gives back what a filter strips, and keeps a private file private", async (t) => {
    const setUp = `git config filter.strip.clean "grep -v output"; echo "*.nb filter=strip" > .gitattributes
      printf 'code\\noutput 1\\n' > a.nb; git add -A; git commit -qm more; echo key > secret; chmod 600 secret`;
    const { sh, report, cli, id, read, path } = await startInRepository(t, TWO, { setUp });
    sh("printf 'new code\\noutput 2\\n' > a.nb; rm secret");
    await report("a");
    const { stdout } = await cli("rewind", id, "a", "--files");
    assert.deepEqual([read("a.nb"), statOf("", path("secret")).mode & 0o777], ["code\noutput 1\n", 0o600]);
    await cli(.../stepgate (restore \S+ \d+)/.exec(stdout)[1].split(" "));
    assert.equal(read("a.nb"), "new code\noutput 2\n");
  });

  test("it refuses to overwrite what no checkpoint holds", async (t) => {
    const { sh, report, cli, id, project, status } = await startInRepository(t, TWO);
    sh("rm src/a.js; mkdir src/a.js; echo precious > src/a.js/notes.log");
    await report("a");
    const before = contentsOf(project.cwd);
    assert.match((await cli("rewind", id, "a", "--files")).stderr, /would overwrite "src\/a\.js\/notes\.log"/);
    assert.deepEqual([contentsOf(project.cwd), (await status()).active[0].id], [before, "b"]);
  });

  test("it leaves alone what changed only after the run had ended", async (t) => {
    const { write, report, cli, id, read } = await startInRepository(t, [{ id: "a" }]);
    write({ "src/a.js": "by the run" });
    await report("a");
    write({ "test/a.js": "by the user, later" });
    await cli("rewind", id, "a", "--files");
    assert.deepEqual([read("src/a.js"), read("test/a.js")], [FILES["src/a.js"], "by the user, later"]);
  });

  test("one that is killed half way can be undone, or finished", async (t) => {
    const files = { one: "1", two: "2", three: "3" };
    const { write, report, cli, id, project } = await startInRepository(t, TWO, { files });
    write({ one: "one", two: "two", three: "three", four: "four" });
    await report("a");
    const changed = contentsOf(project.cwd);
    const diesAtSecondFile = scratchFolder({
      "die.cjs": `const fs = require("fs"), write = fs.writeFileSync; let count = 0;
        fs.writeFileSync = (path, ...rest) => String(path).startsWith(process.cwd()) && ++count === 2 ? process.kill(process.pid, 9) : write(path, ...rest);`,
    });
    const killedRestore = async () => {
      const args = ["-r", join(diesAtSecondFile, "die.cjs"), dist("cli.js"), "rewind", id, "a", "--files"];
      assert.equal((await once(spawn(process.execPath, args, project), "exit"))[1], "SIGKILL");
      assert.notDeepEqual(contentsOf(project.cwd), changed);
    };
    await killedRestore();
    await cli(...undoIn((await cli("show", id)).stdout));
    assert.deepEqual(contentsOf(project.cwd), changed);
    await killedRestore();
    await cli("rewind", id, "a", "--files");
    assert.deepEqual(contentsOf(project.cwd), files);
  });
});
