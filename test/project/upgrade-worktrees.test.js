// The second release gave each unattended run a linked worktree. This one carries such runs on.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { filesOn, projectWith, proved, RUN, TWO_COMMITS } from "../code/own-clone.js";
import { buildRelease, needsRelease, SECOND_RELEASE } from "../support/releases.js";

test(
  "runs that were left in linked worktrees carry on, even if the folder has gone",
  needsRelease(SECOND_RELEASE),
  async () => {
    const [first, edit] = TWO_COMMITS.steps;
    const project = projectWith({
      workflow: { inputs: { n: {} }, steps: [first, { id: "plan", approval: true }, edit] },
      script: { plan: { shell: "touch plan.txt", output: "Planned" } },
      files: { lines: "1\n2\n" },
    });
    const old = [join(buildRelease(SECOND_RELEASE), "cli.js"), ...RUN, "--each", "lines"];
    const { stdout } = spawnSync(process.execPath, old, { cwd: project.cwd, env: project.env, encoding: "utf8" });
    const left = stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    const worktrees = () => project.shell("git worktree list").split("\n").length - 1;
    assert.equal(worktrees(), 2);

    rmSync(left[1].cwd, { recursive: true });
    for (const { run_id, branch } of left) {
      await project.cli("approve", run_id, "plan");
      await proved(project, "resume", run_id, "--no-wait");
      assert.equal(filesOn(project, branch), "first.txt new.txt plan.txt");
    }
    assert.equal(worktrees(), 1);
    await project.cli("prune", "--older-than", "0s");
    assert.deepEqual([worktrees(), left.some(({ cwd }) => existsSync(cwd))], [0, false]);
  },
);

test(
  "a run that it completed is landed on a main that has moved, and is proved there",
  needsRelease(SECOND_RELEASE),
  async () => {
    const project = projectWith({
      workflow: { steps: [{ id: "add", verify: "grep -q Added added.txt" }] },
      script: { add: { write: { "added.txt": "Added\n" } } },
    });
    const old = [join(buildRelease(SECOND_RELEASE), "cli.js"), ...RUN];
    spawnSync(process.execPath, old, { cwd: project.cwd, env: project.env });
    project.shell("echo Later > later.txt; git add -A; git commit -qm Later");
    const { results, stderr } = await project.carry("land", "--all");
    assert.equal(results[0]?.landed, true, stderr);
    assert.equal((await project.cli("proof")).code, 0);
  },
);
