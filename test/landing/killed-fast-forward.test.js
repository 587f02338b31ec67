// The undoing of a fast-forward that was killed takes back what Git wrote, and nothing of the user's.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { recoverFastForward } from "../../src/git/fast-forward.ts";
import { Git } from "../../src/git/git.ts";
import { contentsOf } from "../code/repository.js";
import { POSIX } from "../gates/gated.js";
import { makeRepository, shellIn } from "../support/git.js";
import { scratchProject, writeFiles } from "../support/scratch.js";

const INTENT = ".git/stepgate-fast-forward.json";
const START_AFRESH = "git reset -q --hard; git clean -qfd; git checkout -qb other";
const FOLDER_TO_FILE = "git rm -qr folder; echo file > folder";
const FILE_TO_FOLDER = "git rm -q file; mkdir file; echo inner > file/inner";
const FOLDER_TO_LINK = "git rm -qr folder; ln -s shared folder";
const LATER = "touch -t 209901010000";

/** Git writes the files in order, and the filter of the last one kills it. */
function killedMove(change = "true") {
  const project = scratchProject();
  const { cwd, env } = project;
  writeFiles(cwd, { lib: "old\n", file: "file\n", "folder/inner": "inner\n", "shared/inner": "shared\n" });
  makeRepository(project, "git checkout -qb side; echo side > side; git add side; git commit -qm Side");
  const sh = shellIn(project);
  sh(`git checkout -qb run main; echo new > lib; echo last > z; ${change}; git add -A; git commit -qm Run`);
  sh("git checkout -q main");
  const state = () => [contentsOf(cwd), sh("git ls-files --stage; find . -name .git -prune -o -type d -empty -print")];
  const untouched = state();
  const [from, to] = sh("git rev-parse main run").split("\n");
  writeFiles(cwd, { [INTENT]: JSON.stringify({ branch: "main", from, to, checkout: cwd, at: Date.now() }) });
  sh("echo 'z filter=kill' > .git/info/attributes");
  assert.throws(() => sh("git -c filter.kill.smudge='kill -9 $PPID' merge -q --ff-only run"));
  sh("rm .git/index.lock");
  assert.equal(sh("cat lib"), "new");
  const recover = () => recoverFastForward(new Git(cwd, env));
  return { sh, state, untouched, recover, isSettled: () => !existsSync(join(cwd, INTENT)) };
}

describe("a killed fast-forward", POSIX, () => {
  for (const [how, change, commands = "true"] of [
    ["with a folder that became a file", FOLDER_TO_FILE],
    ["with a file that became a folder", FILE_TO_FOLDER],
    ["with a folder that became a link", FOLDER_TO_LINK],
    ["with a new link and new folders", "ln -s lib link; mkdir -p a/b; echo c > a/b/c"],
    ...(process.platform === "linux" ? [["with a name that is not UTF-8", "echo x > $(printf 'caf\\351')"]] : []),
    ["if a new folder was still empty", FILE_TO_FOLDER, "rm file/inner"],
    ["if it had taken an hour", "true", `sed -i.old 's/"at":[0-9]*/"at":${Date.now() - 3_600_000}/' ${INTENT}`],
    ["if Git had written the index", "true", "git reset -q --hard; git read-tree -mu main run"],
  ])
    test(`is undone ${how}`, async () => {
      const { sh, state, untouched, recover, isSettled } = killedMove(change);
      sh(commands);
      await recover();
      assert.deepEqual([state(), isSettled()], [untouched, true]);
    });

  test("is undone in a sparse checkout, which stays sparse", async () => {
    const { sh, recover } = killedMove("echo new > folder/inner");
    sh("git reset -q --hard; git sparse-checkout set shared; git read-tree -mu main run");
    await recover();
    assert.equal(sh("git status --porcelain; ls"), "file\nlib\nshared");
  });

  test("is forgotten if its checkout is one no more", async () => {
    const { sh, recover, isSettled } = killedMove();
    sh(`mkdir gone; sed -i.old 's|","at"|/gone&|' ${INTENT}`);
    await recover();
    assert.deepEqual([sh("cat lib"), isSettled()], ["new", true]);
  });

  for (const [work, commands, change] of [
    ["a rename", `${START_AFRESH}; git mv lib core`],
    ["a later squash of the same change", `${START_AFRESH}; git merge -q --squash run; ${LATER} lib z`],
    ["an edit that is only in the index", `${START_AFRESH}; echo mine > lib; git add lib; git restore -s run lib`],
    ["an edit of a file where a folder was", "git checkout -q lib; echo mine >> folder", FOLDER_TO_FILE],
    [
      "a staged file where a folder was",
      "git checkout -q lib; echo mine > folder; git add folder; echo more >> folder",
      FOLDER_TO_FILE,
    ],
    [
      "a staged file in a folder where a file was",
      "git checkout -q lib; rm file/inner; echo mine > file/mine; git add file/mine; echo more >> file/mine",
      FILE_TO_FOLDER,
    ],
    ["what is behind a link of the user's", "git checkout -q lib; ln -sfn ./shared folder", FOLDER_TO_LINK],
    ["a link that was pointed elsewhere", "git checkout -q lib; ln -sfn file link", "ln -s lib link"],
    ["all, once the change is pruned", "git branch -qD run; git reflog expire --expire=now --all; git prune"],
  ])
    test(`keeps ${work}`, async () => {
      const { sh, state, recover, isSettled } = killedMove(change);
      sh(commands);
      const before = state();
      await recover();
      assert.deepEqual([state(), isSettled()], [before, true]);
    });

  test("is undone only when the user's own merge is over", async () => {
    const { sh, state, untouched, recover, isSettled } = killedMove();
    sh("git merge -q --no-commit --no-ff side");
    await recover();
    assert.equal(sh("cat lib; git merge --abort"), "new");
    await recover();
    assert.deepEqual([state(), isSettled()], [untouched, true]);
  });
});
