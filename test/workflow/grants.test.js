// A grant covers what the project chose and what is run, and not the globs that a release brings.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { readSettings } from "../../src/support/settings.ts";
import { bindToProject } from "../../src/workflow/binding.ts";
import { loadWorkflow } from "../../src/workflow/load.ts";
import { projectId } from "../../src/workflow/project-folders.ts";
import { isSuiteTrusted, isTrusted, recordTrust } from "../../src/workflow/trust.ts";
import { scratchProject, writeFiles } from "../support/scratch.js";

const OWN = "commands: { test: sh check.sh, setup: 'true' }\n";
const FILES = { "package.json": '{"scripts": {"test": "node --test"}}', "stepgate.yaml": OWN };
const TESTS = "tests: green";
const PROTECT = "verify: 'true', protect: { use: tests }";
const sha256 = (text) => createHash("sha256").update(text).digest("hex");

async function projectFor(gates) {
  const project = scratchProject({ files: FILES });
  const settings = readSettings(project.env, project.cwd);
  const written = await loadWorkflow(`name: w\nsteps: [{ id: a, instruction: Do it, ${gates} }]`, []);
  return { ...project, settings, bind: () => bindToProject(written, settings) };
}

test("a grant holds when a release has other globs of its own", async () => {
  const { settings, bind } = await projectFor(`${TESTS}, ${PROTECT}`);
  recordTrust(await bind(), settings);
  const later = structuredClone((await bind()).plan);
  const { tests, settings: manifests, code } = later.suite;
  for (const { globs } of [...tests, ...manifests, code, ...later.steps[0].protect]) globs.push("**/*.new");
  assert.deepEqual([isTrusted({ plan: later }, settings), isSuiteTrusted(later.suite, settings)], [true, true]);
});

test("a grant ends when the project chooses anything else", async () => {
  const lists = ["tests", "test-setup", "code"].map((name) => `files: { ${name}: [a] }`);
  const yamls = [...lists, "results: [a.xml]", "copy: [.env]", "sandbox: off"].map((line) => OWN + line);
  const ofKind = { "go.mod": "module a", "a_test.go": "", "package.json": "{}" };
  const ofSuite = [...yamls, OWN.replace("check", "other"), OWN.replace("true", "id")];
  const cases = [
    ...ofSuite.map((yaml) => [TESTS, { "stepgate.yaml": yaml }]),
    [TESTS, ofKind],
    [PROTECT, ofKind],
    [PROTECT, { "stepgate.yaml": yamls[0] }],
  ];
  for (const [gates, files] of cases) {
    const { cwd, settings, bind } = await projectFor(gates);
    recordTrust(await bind(), settings);
    assert.equal(isTrusted(await bind(), settings), true);
    writeFiles(cwd, files);
    assert.equal(isTrusted(await bind(), settings), false, JSON.stringify(files));
  }
});

test("a grant that spells out a guessed list, as the release of format 3 wrote it, still holds", async () => {
  const { cwd, home, settings, bind } = await projectFor(PROTECT);
  const { plan } = await bind();
  const gates = { verify: ["true"], protect: [[plan.steps[0].protect[0].globs, null]] };
  const digest = sha256(
    JSON.stringify([[["a", 0, null, null, null, gates, null]], plan.jumps, plan.checkpoints, null]),
  );
  assert.equal(isTrusted({ plan }, settings), false);
  writeFiles(home, { [`.workflows/trust/${sha256(`${projectId(cwd, home)}\n${digest}`)}.json`]: "{}" });
  assert.equal(isTrusted({ plan }, settings), true);
});
