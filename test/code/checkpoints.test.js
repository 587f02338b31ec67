import assert from "node:assert/strict";
import { readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { POSIX, startGated } from "../gates/gated.js";
import { eventually } from "../support/eventually.js";
import { makeRepository, shellIn } from "../support/git.js";
import { scratchFolder, writeFiles } from "../support/scratch.js";
import { contentsOf, FILES, startInRepository, visibleState } from "./repository.js";

const TWO = [{ id: "a" }, { id: "b", uses: ["a"] }];
const SUBMODULE = `git init -q ../lib$$; (cd ../lib$$; echo 1 > f; git add f; git commit -qm f)
  git submodule -q add ../lib$$ lib; git commit -qm lib`;
const CONFLICT = `git checkout -qb side; echo side > src/a.js; git commit -qam side; git checkout -q main
  echo main > src/a.js; git commit -qam main`;

describe("checkpoints", { ...POSIX, concurrency: 2 }, () => {
  for (const [name, setUp] of [
    [
      "staged, unstaged and stashed work",
      "echo 0 >> test/a.js; git stash -q; echo 1 >> test/a.js; git add -u; echo 2 >> test/a.js",
    ],
    ["a merge in progress", `${CONFLICT}; git merge side || true`],
    ["a rebase in progress", `${CONFLICT}; git rebase side || true`],
    ["a locked index", "touch .git/index.lock"],
    ["a sparse checkout", "git sparse-checkout set --sparse-index src"],
    ["a file marked assume-unchanged", "git update-index --assume-unchanged src/a.js"],
    ["a file marked skip-worktree", "git update-index --skip-worktree src/a.js"],
    ["a split index", "git config core.splitIndex true; git update-index --split-index"],
    ["a nested repository with no commit", "git init -q nested; echo 1 > nested/f"],
    ["a worktree inside the checkout", "git worktree add -q .claude/worktrees/x"],
    ["a submodule", SUBMODULE],
    ["SHA-256 and no commit yet", "rm -rf .git; git init -q --object-format=sha256; git add src"],
  ]) {
    test(`with ${name}, a step's change is found and the repository is not disturbed`, async (t) => {
      let before;
      const prepare = (project) => {
        before = visibleState(shellIn(project));
      };
      const { sh, report, write, run } = await startInRepository(t, TWO, { setUp, prepare });
      assert.doesNotMatch(`${run.notices}`, /missing/);
      assert.equal(visibleState(sh), before);
      write({ "src/a.js": "b\n", new: "new\n", "dist/out.js": "" });
      before = visibleState(sh);
      const { changes } = (await report("a")).active[0];
      assert.deepEqual(changes.a.files, ["new", "src/a.js"]);
      assert.match(sh(changes.a.diff), /^\+new$/m);
      assert.equal(visibleState(sh), before);
    });
  }

  test("stepgate diff gives a patch that git apply takes, of the run or of one step", async (t) => {
    const files = { ...FILES, "old name": "line\n".repeat(20), "logo.png": "\0\x01" };
    const { sh, report, cli, id, project } = await startInRepository(t, TWO, { files });
    sh(
      String.raw`mv "old name" 'né"w	name'; printf '\0\2' > logo.png; chmod +x src/a.js; ln -s src link; echo 1 > "$(printf 'two\nlines')"`,
    );
    await report("a");
    sh("rm test/a.js");
    await report("b");
    const copy = scratchFolder();
    writeFiles(project.home, { patch: (await cli("diff", id)).stdout });
    sh(`git clone -q . ${copy}; git -C ${copy} apply ~/patch`);
    assert.deepEqual(contentsOf(copy), contentsOf(project.cwd));
    assert.equal((await cli("diff", id, "b", "--stat")).stdout, "1 file changed, +0 -1\n  D test/a.js  +0 -1\n");
    assert.match((await cli("show", id)).stdout, /M logo\.png {2}binary\n.*R old name → /);
  });

  test("they outlive a collection, name the tree of each check, and go with their run", async (t) => {
    const { sh, report, cli, id, write, events, status } = await startInRepository(t, [{ id: "a", verify: "true" }]);
    write({ new: "kept\n" });
    await report("a");
    const { tree } = await status();
    assert.equal(events("checksRan")[0].evidence[0].tree, tree);
    assert.equal(sh(`rm new; git gc -q --prune=now; git fsck --no-dangling; git show ${tree}:new`), "kept");
    await cli("delete", id);
    assert.equal(sh("git for-each-ref refs/stepgate"), "");
  });

  test("a large untracked file is named and not stored, and a gate still sees it or a submodule change", async (t) => {
    const setUp = `${SUBMODULE}; head -c 11000000 /dev/zero > big`;
    const { sh, run, status, feedback } = await startInRepository(t, [{ id: "a", read_only: true }], { setUp });
    assert.match(run.notices[0], /name and do not store "big"/);
    assert.equal(sh(`git ls-tree --name-only ${(await status()).tree} big`), "");
    sh("echo 1 >> big; echo 2 >> lib/f");
    assert.match(await feedback("a"), /"big \(changed\)" and "lib\/f \(changed\)"/);
  });

  test("with no git on PATH the run goes on, says that it has no proof, and still protects", async (t) => {
    const bin = scratchFolder();
    symlinkSync("/bin/sh", join(bin, "sh"));
    const prepare = (project) => Object.assign(project.env, { PATH: bin });
    const { run, report, write, feedback } = await startInRepository(t, [{ id: "a", protect: "test" }], { prepare });
    assert.match(run.notices[0], /checkpoint of the files is missing.*git is not on PATH/);
    write({ "test/a.js": "lax" });
    assert.match(await feedback("a"), /test\/a\.js \(changed\)/);
    write({ "test/a.js": FILES["test/a.js"] });
    assert.equal((await report("a")).status, "completed");
  });

  test("when the first is missed, the agent's work is not said to be from before the run", async (t) => {
    const prepare = (project) => shellIn(project)("mv .git/index .git/kept; echo damaged > .git/index");
    const { run, report, sh, cli, id, events } = await startInRepository(t, [{ id: "a", approval: true }], { prepare });
    assert.match(run.notices[0], /checkpoint of the files is missing/);
    sh("mv .git/kept .git/index; rm test/a.js");
    await report("a");
    assert.equal(events("checkpointTaken").length, 1);
    assert.doesNotMatch((await cli("show", id)).stdout, /before the run began/);
  });

  test("there are none with checkpoints: false, nor in a repository that is the home folder", async (t) => {
    const off = await startInRepository(t, TWO, { checkpoints: false });
    const atHome = (project) => makeRepository(Object.assign(project, { cwd: project.home }));
    for (const { server, run } of [off, await startGated(t, TWO, { prepare: atHome })])
      assert.deepEqual([run.notices, (await server.status(run)).tree], [undefined, undefined]);
  });

  test("a run in a subfolder records the whole worktree, and protects from its own folder", async (t) => {
    const files = { "app/test/a.js": "1", "test/a.js": "1" };
    const { write, report, feedback } = await startInRepository(t, [{ id: "a", protect: "/test" }, TWO[1]], {
      files,
      cwd: "app",
    });
    write({ "app/test/a.js": "2", "test/a.js": "2" });
    assert.match(await feedback("a"), /differ: "test\/a\.js \(changed\)"\./);
    write({ "app/test/a.js": "1" });
    assert.deepEqual((await report("a")).active[0].changes.a.files, ["test/a.js"]);
  });

  test("a slow checkpoint holds up no other run", async (t) => {
    const setUp = `echo 'slow filter=slow' > .git/info/attributes; git worktree add -q ../other$$; ln -s $PWD/../other$$ ~/other
      git config filter.slow.clean 'touch ~/began; until [ -e ~/go ]; do sleep 0.02; done; cat'`;
    const { project, server, write, report } = await startInRepository(t, TWO, { setUp });
    write({ slow: "1" });
    const slow = report("a");
    await eventually(() => statSync(join(project.home, "began")));
    const other = await server.start({ name: "other", steps: [{ id: "a" }] }, { cwd: join(project.home, "other") });
    assert.equal((await server.report(other, "a")).status, "completed");
    writeFiles(project.home, { go: "" });
    assert.deepEqual((await slow).active[0].changes.a.files, ["slow"]);
  });

  test("a protected step that changes nothing adds little to the history, however many files it covers", async (t) => {
    const files = Object.fromEntries(Array.from({ length: 500 }, (_, at) => [`test/${at}.js`, `${at}`]));
    const { project, id, report } = await startInRepository(t, [{ id: "a", protect: "**" }], { files });
    assert.equal((await report("a")).status, "completed");
    assert.ok(readFileSync(join(project.runsDir, `${id}.jsonl`)).length <= 4096);
  });
});
