// Hooks that reformat, and a signer that waits, in unattended runs.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { commitTree } from "../../src/git/commit.ts";
import { Git, GitError } from "../../src/git/git.ts";
import { runCommand } from "../../src/process/command.ts";
import { allEnded } from "../agents/support.js";
import { POSIX } from "../gates/gated.js";
import { BUGGY_PROJECT, FAILING_TEST, FIX } from "../support/buggy-project.js";
import { eventually } from "../support/eventually.js";
import { hook, projectWith, proved, RUN } from "./own-clone.js";

const FORMAT = 'sed -i "s/, /,/g" $(git diff --cached --name-only)';
/** As lint-staged does, it keeps a backup on the stash while it works. */
const STAGES = `git stash store -m backup $(git stash create); ${FORMAT}; git add -u; git stash drop -q`;
/** As pre-commit does. */
const FAILS = `${FORMAT}; git diff --quiet`;
const TEST_FIRST = (fix) => ({
  workflow: {
    inputs: { n: { default: "1" } },
    steps: [
      { id: "reproduce", tests: "red" },
      { id: "fix", tests: "green", protect: "test", verify: "cat src/sum.js >> ~/checked", max_attempts: 1, ...fix },
    ],
  },
  files: { ...BUGGY_PROJECT, lines: '{"n":"1"}\n{"n":"2"}\n{"n":"3"}\n{"n":"4"}\n{"n":"5"}\n' },
  settings: { commands: { setup: "true", test: "node test/sum.js" }, sandbox: "off" },
  script: { reproduce: { write: FAILING_TEST }, fix: { write: FIX } },
});

describe("the hooks and the signer of an unattended run", { ...POSIX, concurrency: 2 }, () => {
  test("a signer that waits ends with Ctrl-C, and otherwise holds the commit", async (t) => {
    const project = projectWith({
      setUp: `${hook('echo $$ > "$HOME/pid"; sleep 600', "~/signer")}; git config gpg.program ~/signer; git config commit.gpgSign true`,
    });
    const carrying = project.begin(t, ...RUN);
    const pid = await eventually(() => Number(readFileSync(join(project.home, "pid"), "utf8")) || undefined);
    const { id } = await carrying.kill("SIGINT");
    await allEnded([pid]);

    const hastily = (line, options) => runCommand(line, { ...options, timeoutMs: options.timeoutMs / 100 });
    const commit = { tree: "HEAD^{tree}", message: "Waits" };
    await assert.rejects(
      commitTree(new Git(project.cwd, project.env), commit, { runCommand: hastily, signal: t.signal }),
      (error) => error instanceof GitError && /not signed within 30 s/.test(error.message),
    );
    project.shell(hook("false", "~/signer"));
    assert.equal((await project.carry("resume", id, "--no-wait")).code, 3);

    project.shell(hook('cat >/dev/null; printf "\\n[GNUPG:] SIG_CREATED " >&2; echo signature', "~/signer"));
    await project.cli("approve", id, "edit");
    const { branch } = await proved(project, "resume", id, "--no-wait");
    assert.deepEqual(
      [/^gpgsig signature/m.test(project.shell(`git cat-file -p ${branch}`)), project.starts().length],
      [true, 1],
    );
  });

  test("five runs at once are proved as a hook reformats their protected test, and leave no stash", async () => {
    const project = projectWith({ ...TEST_FIRST(), setUp: hook(STAGES) });
    const { results, stderr } = await project.carry(...RUN, "--each", "lines", "--parallel", "5");
    assert.deepEqual([results.filter((each) => each.proved).length, project.starts().length], [5, 10], stderr);
    assert.match(project.shell(`git show ${results[0].branch}:test/sum.js`), /\(2,3\),5/);
    assert.equal(project.shell("git stash list"), "");
  });

  for (const [kind, script, commit] of [
    ["stages", STAGES, true],
    ["fails", FAILS, true],
    ["fails", FAILS, false],
  ]) {
    test(`an approval stands if a hook reformats ${commit ? "a step's" : "the last"} commit and ${kind}`, async () => {
      const project = projectWith({ ...TEST_FIRST({ approval: true, commit }), setUp: hook(script) });
      const { id } = await project.carry(...RUN);
      await project.cli("approve", id, "fix");
      const { branch } = await proved(project, "resume", id, "--no-wait");
      assert.deepEqual([project.starts().length, project.shell(`git rev-list --count main..${branch}`)], [2, "1"]);
      assert.match(project.shell("cat ~/checked"), /\(a,b\) => a \+ b;$/);
    });
  }

  for (const [moment, commit] of [
    ["pre-commit", true],
    ["post-commit", false],
  ]) {
    test(`what a hook has reformatted is no edit of the agent's after a kill in ${moment}`, async (t) => {
      const waits = '[ -e "$HOME/waits" ] || { touch "$HOME/waits"; sleep 600; }';
      const setUp = `${hook(STAGES)}; echo '${waits}' >> .git/hooks/${moment}; chmod +x .git/hooks/*`;
      const project = projectWith({ ...TEST_FIRST({ commit }), setUp });
      const carrying = project.begin(t, ...RUN);
      await eventually(() => readFileSync(join(project.home, "waits")));
      await carrying.kill();
      await proved(project, "resume", "--all", "--no-wait");
      assert.equal(project.starts().length, 2);
      assert.match(project.shell("cat ~/checked"), /\(a,b\) => a \+ b;$/);
    });
  }

  test("a hook that turns a protected test's assertion into a string is no formatter", async () => {
    const project = projectWith({
      ...TEST_FIRST({ commit: true, max_attempts: 2 }),
      setUp: hook('sed -i "/equal/s/.*/\\`&\\`/" test/sum.js; git add -u'),
    });
    const { code, results, stderr } = await project.carry(...RUN);
    assert.deepEqual([code, results[0].proved], [1, false]);
    assert.match(stderr, /must leave its protected files as they were/);
  });
});
