// Takes the shipped workflows through projects whose own commands and tests write down each time that they run.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { begin } from "../test/proof/playing.js";
import { makeRepository, shellIn } from "../test/support/git.js";
import { scratchFolder, scratchProject } from "../test/support/scratch.js";
import { stepgate } from "../test/support/server.js";
import { fromRoot } from "./harness.js";

export const RUNNERS = {
  "node:test": { command: "node --test", imports: 'const { it } = require("node:test");\n' },
  Mocha: { command: `${fromRoot("node_modules/.bin/mocha")} --reporter min`, imports: "" },
};
const TASKS = [1, 2, 3];
/** Each run's test and fix are its own, so that two runs share no tree but the base. */
const AGENT = `cat >/dev/null
case $STEP_ID in
reproduce) echo "it('adds for $RUN_ID', () => assert.equal(sums.add(2, 3), 5));" >>test/sums.test.js ;;
fix) echo "exports.add = (a, b) => a + b; // $RUN_ID" >src/sums.js ;;
esac
echo "did $STEP_ID"`;

const LANDER = `cat >/dev/null
case $STEP_ID in
reproduce) echo "$HEADER it('has $RUN_ID', () => assert.ok(require('node:fs').existsSync('src/$RUN_ID.js')));" >test/$RUN_ID.test.js ;;
fix) touch src/$RUN_ID.js ;;
esac
echo "did $STEP_ID"`;

/** No agent touches the bystander's file, so only a run of the whole suite loads it. */
function countingProject(runner, agent = AGENT) {
  const { command, imports } = RUNNERS[runner];
  const folder = scratchFolder({ log: "" });
  const log = join(folder, "log");
  const header = `${imports}const assert = require("node:assert");\nconst sums = require("../src/sums.js");\n`;
  const settings = {
    // A run's own clone is set up too.
    commands: { setup: `[ -d .git/stepgate ] || echo setups >>${log}`, test: "sh test.sh" },
    sandbox: { read: [fromRoot("node_modules")], write: [folder] },
    agents: { scripted: { command: ["sh", "-c", agent] } },
  };
  const files = {
    "stepgate.yaml": JSON.stringify(settings),
    "package.json": "{}",
    "test.sh": `export TREE=$(git rev-parse HEAD^{tree})\necho starts $TREE >>${log}\nexec ${command}\n`,
    "src/sums.js": "exports.add = (a, b) => a * b;\n",
    "test/sums.test.js": `${header}it("adds twos", () => assert.equal(sums.add(2, 2), 4));\n`,
    "test/bystander.test.js": `${imports}it("stands by", () =>
      require("node:fs").appendFileSync("${log}", "whole " + process.env.TREE + "\\n"));\n`,
  };
  /** What has run since the last call. `onBase` is left out of the other counts. */
  function take(base) {
    const lines = readFileSync(log, "utf8").split("\n");
    writeFileSync(log, "");
    const count = (kind, isOnBase) => lines.filter((line) => line.startsWith(kind) && line.endsWith(base) === isOnBase);
    const [setups, starts, whole] = ["setups", "starts", "whole"].map((kind) => count(kind, false).length);
    return { setups, starts, whole, onBase: count("starts", true).length };
  }
  return { files, header, take };
}

async function costOfProof(project, take, base, commit) {
  const { code, stdout, stderr } = await stepgate(project, "proof", commit);
  assert.equal(code, 0, stdout + stderr);
  return Object.values(take(base)).reduce((sum, count) => sum + count);
}

/** An unattended batch, all at once. `starts` and `whole` are for each bug, and `forProof` is every command of the proofs. */
export async function fixBugs(runner, bugs) {
  const { files, take } = countingProject(runner);
  const project = scratchProject({ files });
  const sh = shellIn(project);
  makeRepository(project);
  const [base, list] = [sh("git rev-parse HEAD^{tree}"), join(project.home, "bugs.txt")];
  writeFileSync(list, Array.from({ length: bugs }, (_, n) => `Bug ${n}`).join("\n"));
  await stepgate(project, "trust", "fix-bug");
  const flags = ["--agent", "scripted", "--each", list, "--parallel", String(bugs), "--no-wait"];
  const { code, stdout, stderr } = await stepgate(project, "run", "fix-bug", ...flags);
  assert.equal(code, 0, stdout + stderr);
  const { starts, whole, ...once } = take(base);
  const branches = sh("git branch --no-merged main --format='%(refname)'").split("\n");
  assert.equal(branches.length, bugs);
  let forProof = 0;
  for (const branch of branches) forProof += await costOfProof(project, take, base, branch);
  return { ...once, starts: starts / bugs, whole: whole / bugs, forProof };
}

/** Lands three changes from one base, each to files of its own. A person commits to main before the third. */
export async function landChanges(runner) {
  const { files, header, take } = countingProject(runner, LANDER);
  const project = scratchProject({ files, env: { HEADER: header } });
  makeRepository(project);
  const list = join(project.home, "bugs.txt");
  writeFileSync(list, TASKS.join("\n"));
  const { stdout } = await stepgate(project, "run", "fix-bug", "--agent", "scripted", "--each", list);
  const [first, second, third] = stdout.split("\n", TASKS.length).map((line) => JSON.parse(line).run_id);
  async function land(id) {
    take("none");
    const { code, stderr } = await stepgate(project, "land", id);
    assert.equal(code, 0, stderr);
    const { starts, whole } = take("none");
    return { starts, whole };
  }
  const costs = { unmoved: await land(first), afterLanding: await land(second) };
  shellIn(project)("echo '// More' >>src/sums.js; git commit -qam Meanwhile");
  return { ...costs, afterCommit: await land(third) };
}

/** An attended run of three tasks. `t.after` closes its server. */
export async function shipFeature(t, runner, { sharesFile }) {
  const { files, header, take } = countingProject(runner);
  const table = await begin(t, { files, workflow: "ship-feature", inputs: { feature: "More sums" } });
  const base = table.sh("git rev-parse HEAD^{tree}");
  const steps = {};
  for (const n of TASKS) {
    const test = `it("multiplies by ${n}", () => assert.equal(sums.times${n}(2), ${2 * n}));`;
    steps[`tasks[${n}].test`] = sharesFile
      ? `echo '${test}' >>test/sums.test.js`
      : { [`test/times${n}.test.js`]: header + test };
    steps[`tasks[${n}].code`] = `echo 'exports.times${n} = (n) => ${n} * n;' >>src/sums.js`;
  }
  const outputs = {
    plan: { approach: "One at a time", tasks: TASKS.map((n) => ({ title: `Times ${n}`, test: "Yes", change: "Yes" })) },
    review: { verdict: "approve", findings: [] },
  };
  for (const step of ["plan", "hand-over"]) {
    const { status, active } = await table.play(steps, outputs);
    assert.deepEqual([status, active[0]?.id], ["waiting", step], table.told.join("\n"));
    await table.cli("approve", table.id, step);
  }
  assert.equal((await table.status()).status, "completed");
  return { ...take(base), forProof: await costOfProof(table.project, take, base, "HEAD") };
}
