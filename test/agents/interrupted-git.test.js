// What an unattended run makes of a Git that was interrupted or killed along with it.
import assert from "node:assert/strict";
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { eventually } from "../support/eventually.js";
import { findProgram } from "../support/programs.js";
import { agentProject, allEnded } from "./support.js";

const RUN = ["run", "flow.yaml", "--agent", "scripted", "--no-wait"];
const GIT = findProgram(["git"]);
const LEAVE_LOCK = `lock() { mkdir -p "\${1%/*}"; touch -t 200001010000 "$1.lock"; }`;

/** The first Git whose arguments have these words runs `script` beforehand. */
function projectWhereGit(words, script) {
  const project = agentProject({
    workflow: { steps: [{ id: "edit", verify: "true" }] },
    script: { edit: { write: { "new.txt": "new" } } },
    git: true,
  });
  const file = join(project.env.PATH, "git");
  rmSync(file);
  writeFileSync(
    file,
    `#!/bin/sh\n${LEAVE_LOCK}\ngit() { '${GIT}' "$@"; }
    case "$*" in *'${words}'*) if mkdir "$HOME/once" 2>/dev/null; then ${script}; fi ;; esac
    exec '${GIT}' "$@"\n`,
  );
  chmodSync(file, 0o755);
  return project;
}

async function assertProved(project, { code, stderr, results: [{ branch }] }) {
  assert.ok(existsSync(join(project.home, "once")));
  assert.equal(code, 0, stderr);
  assert.equal((await project.cli("proof", branch)).code, 0);
  assert.equal(project.shell(`git rev-list --count main..${branch}`), "1");
}

for (const [what, words, script] of [
  ["an interrupted checkpoint", "write-tree", "kill -INT $$"],
  ["an interrupted commit", "commit-tree", "kill -TERM $$"],
  ["a commit that is interrupted once its branch has moved", "-m commit:", 'git "$@"; kill -INT $$'],
  [
    "the locks of a killed Git",
    "write-tree",
    `for name in index HEAD "$(git symbolic-ref HEAD)"; do lock "$(unset GIT_INDEX_FILE; git rev-parse --git-path "$name")"; done
    for run in "$HOME"/.workflow-runs/*.jsonl; do run=\${run##*/}; done
    lock "$(git rev-parse --git-path "refs/stepgate/\${run%.*}/$(git write-tree)")"`,
  ],
]) {
  test(`a run is proved in spite of ${what}`, async () => {
    const project = projectWhereGit(words, script);
    await assertProved(project, await project.carry(...RUN));
  });
}

test("Ctrl-C during a checkpoint starts no agent, and releases the claim that came with it", async () => {
  const project = projectWhereGit("write-tree", "kill -INT $PPID; sleep 1");
  const { code, id } = await project.carry(...RUN);
  assert.deepEqual([code, project.starts(), (await project.history(id)).at(-1).type], [1, [], "claimReleased"]);
  await assertProved(project, await project.carry("resume", id));
});

test("a checkout that outlives its killed carrier is ended, and the half-made clone is made again", async (t) => {
  const project = projectWhereGit("read-tree --reset -u", `git "$@"; echo $$ >"$HOME/pid"; sleep 600`);
  const carrying = project.begin(t, ...RUN);
  const pid = await eventually(() => Number(readFileSync(join(project.home, "pid"), "utf8")) || undefined);
  await carrying.kill();
  await assertProved(project, await project.carry("resume", "--all", "--no-wait"));
  await allEnded([pid]);
  assert.equal(readdirSync(join(project.home, "stepgate-clones")).length, 1);
});
