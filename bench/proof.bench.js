// How often a proof runs a project's tests, and what a large suite costs. clean.bench.js has the cost of one check.
import assert from "node:assert/strict";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { begin } from "../test/proof/playing.js";
import { fromRoot, report } from "./harness.js";
import { fixBugs, RUNNERS, shipFeature } from "./suite-runs.js";

const BUGS = 3;
const [FEW, SMALL, LARGE] = [10, 10_000, 100_000];
const REPRODUCE = `echo 'it("adds", () => require("assert").equal(require("../src/add.js")(2, 3), 5));' >test/add.test.js`;
const FIX = "echo 'module.exports = (a, b) => a + b;' >src/add.js";
const CHANGES = { kept: FIX, lost: `${FIX}; rm test/many.test.js` };
const CLI = `node --import "${fromRoot("bench/own-cpu.js")}" "${fromRoot("dist/cli.js")}"`;
const MEASURE = `${CLI} trust fix-bug; ${CLI} tests --json >~/printed 2>~/said || [ $? = 3 ]`;

const closers = [];
const t = { after: (close) => closers.push(close) };
const runs = (name, value, atMost) => report(name, { value, unit: "runs", atMost });

function reportCounts({ whole, starts, onBase, setups, forProof }, mostWhole) {
  runs("  whole suite, besides the base", whole, mostWhole);
  runs("  starts of the test command, besides the base", starts);
  runs("  the base", onBase, 1);
  runs("  setup in the clean checkout", setups, 1);
  runs("  any command, for stepgate proof afterwards", forProof, 0);
}

/** Mocha's own results, on a base, and then on each change through `stepgate tests` and through `fix-bug`. */
async function withResults(count) {
  const files = {
    "stepgate.yaml": JSON.stringify({
      commands: { setup: "true", test: RUNNERS.Mocha.command },
      sandbox: { read: [fromRoot("node_modules")] },
    }),
    "package.json": "{}",
    "src/add.js": "module.exports = (a, b) => a * b;\n",
    "test/many.test.js": `for (let group = 0; group < ${count / FEW}; group++)
      describe("group " + group, () => { for (let n = 0; n < ${FEW}; n++) it("holds in case " + n, () => {}); });\n`,
  };
  const costs = {};
  for (const [name, change] of Object.entries(CHANGES)) {
    // The comparison comes first, and has to make all the evidence. The run then finds it there.
    const setUp = `git checkout -qb change; ${REPRODUCE}; ${change}; ${MEASURE}; git checkout -qf main; git clean -qfd`;
    const table = await begin(t, { files, setUp });
    const read = (file) => readFileSync(join(table.project.home, file), "utf8");
    const { shown, lost } = JSON.parse(read("printed"));
    assert.deepEqual([shown.length, lost.length], [1, name === "lost" ? count : 0]);
    const { status } = await table.play({ reproduce: REPRODUCE, fix: change });
    assert.equal(status, name === "lost" ? "waiting" : "completed");
    if (name === "lost") assert.equal((await table.cli("approve", table.id, "sum-up")).code, 0);
    table.commit();
    const proof = await table.cli("proof", "--no-run");
    assert.equal(proof.code, 0, proof.stdout + proof.stderr);
    const history = statSync(join(table.project.runsDir, `${table.id}.jsonl`)).size;
    costs[name] = { cpu: Number(read("said").split("\n").at(-1)), history };
    await table.server.close();
  }
  return costs;
}

try {
  for (const runner of Object.keys(RUNNERS)) {
    console.log(`  fix-bug on ${runner}, for each of a batch of ${BUGS}`);
    reportCounts(await fixBugs(runner, BUGS), runner === "node:test" ? 2 : 3);
    for (const sharesFile of [false, true]) {
      console.log(`  ship-feature on ${runner}, three tasks with ${sharesFile ? "one test file" : "a test file each"}`);
      const counts = await shipFeature(t, runner, { sharesFile });
      reportCounts(counts);
      runs("  whole suite, with the base", counts.whole + counts.onBase, 8);
    }
  }

  const [few, small, large] = [await withResults(FEW), await withResults(SMALL), await withResults(LARGE)];
  for (const name of Object.keys(CHANGES)) {
    // What ten results cost is taken from both, or the start-up would flatter the ratio.
    const [value, floor] = [large, small].map((costs) => costs[name].cpu - few[name].cpu);
    report(`100,000 results against 10,000, all ${name}: processor time`, { value, floor, atMost: 12 });
    report("  the run's history", {
      value: large[name].history,
      floor: small[name].history,
      unit: "bytes",
      atMost: 1.1,
    });
  }
} finally {
  for (const close of closers) await close();
}
