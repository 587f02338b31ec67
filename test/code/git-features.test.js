// Repositories that are set up in less usual ways behave as they do under plain Git.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { describe, test } from "node:test";
import { POSIX } from "../gates/gated.js";
import { findProgram, needs } from "../support/programs.js";
import { scratchFolder } from "../support/scratch.js";
import { WITH_NEW_GIT as env, FILES, NEW_GIT, startInRepository } from "./repository.js";

const COMMITS = [{ id: "a", commit: true, verify: "true" }];
const LOG = "git log --format=%s";

const LFS = needs("git-lfs", findProgram(["git-lfs"]));

describe("less usual repositories", { ...POSIX, concurrency: 2 }, () => {
  test("with reftable, a commit waits for a cherry-pick", NEW_GIT, async (t) => {
    const setUp = `git refs migrate --ref-format=reftable; git checkout -qb side; echo side > src/a.js; git commit -qam Side
      git checkout -q main; echo main > src/a.js; git commit -qam Main`;
    const { sh, report } = await startInRepository(t, COMMITS, { setUp, env });
    sh("git cherry-pick side || echo both > src/a.js");
    assert.match((await report("a")).next, /cherry-pick is in progress/);
  });

  test("hooks in Git's config run, beside those in files", NEW_GIT, async (t) => {
    const setUp = `git config hook.lint.event pre-commit; git config hook.lint.command '! grep -q lint src/a.js'
      printf '#!/bin/sh\\necho ran >> ~/ran\\n' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit`;
    const { sh, report, feedback } = await startInRepository(t, COMMITS, { setUp, env });
    sh("echo lint > src/a.js");
    assert.match(await feedback("a"), /pre-commit hook exited with 1/);
    sh("echo clean > src/a.js; : > ~/ran");
    assert.deepEqual([(await report("a")).status, sh("cat ~/ran")], ["completed", "ran"]);
  });

  test("a commit that is replaced by a proved one is not proved", async (t) => {
    const { sh, report, cli } = await startInRepository(t, COMMITS);
    sh("echo good > src/a.js");
    await report("a");
    sh("echo bad > src/a.js; git commit -qam Bad; git replace HEAD HEAD~1");
    assert.equal((await cli("proof")).code, 1);
  });

  test("a check's Git does not follow the variables of a hook that started the server", async (t) => {
    const other = scratchFolder();
    const prepare = (project) => {
      execFileSync("git", ["init", "-q", other], project);
      Object.assign(project.env, { GIT_DIR: `${other}/.git`, GIT_INDEX_FILE: `${other}/.git/index` });
    };
    const steps = [
      { id: "a", verify: "git add -A" },
      { id: "b", type: "Shell", inputs: { command: "git add -A" } },
    ];
    const { sh, report } = await startInRepository(t, steps, { prepare });
    assert.deepEqual([(await report("a")).status, sh("git ls-files")], ["completed", ""]);
  });

  for (const [which, more] of [
    ["Git", {}],
    ["a new Git", { env }],
  ]) {
    test(
      `with ${which}, a partial and sparse clone downloads nothing that it left out`,
      more.env ? NEW_GIT : {},
      async (t) => {
        const files = { ...FILES, "far/.gitignore": "x\n", "far/b": "far\n" };
        const setUp = `git config uploadpack.allowFilter true; mv .git ~/origin; rm -rf * .gitignore
        git clone -q --filter=blob:none --sparse file://$HOME/origin .; git sparse-checkout set src; git config core.autocrlf input
        printf '#!/bin/sh\\ngit diff\\n' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit`;
        const steps = [
          { id: "a", protect: "test" },
          { id: "b", commit: true, verify: "echo 1 > report" },
        ];
        const { sh, report, cli, id } = await startInRepository(t, steps, { files, setUp, ...more });
        sh("echo b > src/a.js");
        await cli("rewind", id, "a", "--files");
        sh("echo c > src/new.js");
        for (const step of ["a", "b"]) await report(step);
        assert.deepEqual([sh(LOG), (await cli("proof")).code], ["did b\nBegin", 0]);
        assert.equal(sh("git rev-list --objects --missing=print HEAD | grep -c '^?'"), "3");
      },
    );
  }

  test("an uncommitted file in LFS comes back after git lfs prune", LFS, async (t) => {
    const setUp = `git lfs install --local; git lfs track '*.bin'; echo old > a.bin; git add -A; git commit -qm Large
      echo mine > a.bin; echo also > b.bin`;
    const { sh, report, cli, id } = await startInRepository(t, [{ id: "a" }, { id: "b" }], { setUp });
    sh("echo agent > a.bin; rm b.bin");
    await report("a");
    sh("git lfs prune");
    await cli("rewind", id, "a", "--files");
    assert.equal(sh("cat a.bin b.bin"), "mine\nalso");
  });
});
