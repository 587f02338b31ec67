// The hook and the CI job that docs/repository.md gives, as they are written there.
import assert from "node:assert/strict";
import { chmodSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { test } from "node:test";
import { load } from "js-yaml";
import { POSIX } from "../gates/gated.js";
import { makeRepository, shellIn } from "../support/git.js";
import { commandFolder } from "../support/init.js";
import { scratchFolder, scratchProject, writeFiles } from "../support/scratch.js";
import { startServer, stepgate } from "../support/server.js";

const page = readFileSync("docs/repository.md", "utf8");
const [, hook] = /^```sh\n(#!.*?)^```/ms.exec(page);
const { steps } = load(/^```yaml\n(.*?)^```/ms.exec(page)[1]).jobs.proof;
const job = steps.at(-1).run;
const depth = steps[0].with["fetch-depth"] === 0 ? "" : "--depth 1";
const FLOW = { name: "ship-feature", steps: [{ id: "build", verify: "grep -q good code", tests: "green" }] };
const FILES = {
  code: "bad\n",
  "package.json": "{}",
  "stepgate.yaml": JSON.stringify({ commands: { setup: "true", test: "node --test" } }),
  "code.test.js": `const code = require("node:fs").readFileSync("code", "utf8");
require("node:test")("is good", () => require("node:assert").match(code, /good/));`,
  ".workflows/ship-feature.yaml": JSON.stringify(FLOW),
};

/** Runs the job in a fresh clone, on a machine with no runs, and gives its summary. */
function runJob(remote, branch) {
  const temporary = scratchFolder();
  const summary = join(temporary, "summary");
  const runner = scratchProject({
    env: { RUNNER_TEMP: temporary, GITHUB_STEP_SUMMARY: summary, GITHUB_BASE_REF: "main", npm_config_offline: "true" },
  });
  const install = `mkdir node_modules; cp -R "${commandFolder()}" node_modules/.bin`;
  shellIn(runner)(`git clone -q ${depth} -b ${branch} "file://${remote}" .; ${install}; ${job}`);
  return readFileSync(summary, "utf8");
}

test("a commit from a run is pushed and passes in CI, and any other is stopped by both", POSIX, async (t) => {
  const project = scratchProject({ files: FILES, env: { PATH: commandFolder() + delimiter + process.env.PATH } });
  const [sh, remote] = [shellIn(project), scratchFolder()];
  makeRepository(project, `git init -q --bare "${remote}"; git remote add origin "${remote}"`);
  sh("git push -q origin HEAD:refs/heads/main; git checkout -qb build");
  writeFiles(project.cwd, { ".git/hooks/pre-push": hook });
  chmodSync(join(project.cwd, ".git/hooks/pre-push"), 0o755);

  await stepgate(project, "trust", "--all");
  const server = await startServer(t, project);
  const run = await server.call("start_workflow", { workflow: "ship-feature" });
  writeFiles(project.cwd, { code: "good\n" });
  await server.report(run, "build", { output: "For no other eyes" });
  sh("git commit -qam Build; git push -q origin HEAD:proved");
  assert.match(runJob(remote, "proved"), /^### Proved.*Shown.*is good/s);
  const note = sh('git notes --ref "stepgate/$(git rev-parse HEAD)" show');
  assert.match(note, /^\{"proof_record"/);
  assert.doesNotMatch(note, /For no other eyes/);

  sh("echo more >> code; git commit -qam More");
  assert.throws(() => sh("git push -q origin HEAD:edited"), { stderr: /Not proved/ });
  sh("git push -q --no-verify origin HEAD:edited");
  assert.throws(() => runJob(remote, "edited"), /couldn't find remote ref/);
  sh("git push -q origin :edited");
});
