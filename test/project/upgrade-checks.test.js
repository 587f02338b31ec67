// Earlier releases ran a check that was written as text under sh, where only its last exit code counted.
import assert from "node:assert/strict";
import { test } from "node:test";
import { POSIX } from "../gates/gated.js";
import { makeRepository } from "../support/git.js";
import { buildRelease, FIRST_RELEASE, needsRelease, SECOND_RELEASE } from "../support/releases.js";
import { scratchProject, writeFiles } from "../support/scratch.js";
import { activeIds, startServer, stepgate } from "../support/server.js";

const WORKFLOWS = {
  hiding: [
    { id: "sound", verify: "true && true" },
    { id: "piped", verify: "false | cat" },
  ],
  watching: [{ id: "piped", verify: "cat state | cat", recheck: "state" }, { id: "last" }],
  coded: [{ id: "coded", verify: "cat state; code=$?; test $code -lt 2" }],
};

for (const release of [FIRST_RELEASE, SECOND_RELEASE]) {
  const skip = POSIX.skip || needsRelease(release).skip;
  test(`the runs of ${release} carry on, and no failure that it hid is shown as verified`, { skip }, async (t) => {
    const project = scratchProject();
    for (const [name, steps] of Object.entries(WORKFLOWS))
      writeFiles(project.cwd, { [`.workflows/${name}.yaml`]: JSON.stringify({ name, steps }) });
    makeRepository(project);
    const before = { ...project, built: buildRelease(release) };
    for (const name of Object.keys(WORKFLOWS)) await stepgate(before, "trust", name);
    const old = await startServer(t, before);
    const leave = async (workflow, ...steps) => {
      const run = await old.call("start_workflow", { workflow });
      for (const step of steps) await old.report(run, step);
      return run;
    };
    const ended = await leave("hiding", "sound", "piped");
    const [begun, watching] = [await leave("hiding", "sound"), await leave("watching", "piped")];
    const coded = await leave("coded");
    await old.close();

    const server = await startServer(t, project);
    const stateOf = async (run) => {
      const { status, steps } = await server.status(run);
      return [status, ...steps.flatMap(({ id, verified }) => (verified ? id : []))];
    };
    assert.deepEqual(await stateOf(ended), ["completed", "sound"]);
    assert.doesNotMatch((await stepgate(project, "show", ended.run_id)).stdout, /piped.*verified/);
    if (release === SECOND_RELEASE) {
      const { code, stdout } = await stepgate(project, "proof");
      assert.equal(code, 1);
      assert.match(stdout, /false \| cat/);
      assert.deepEqual(activeIds(await server.call("start_workflow", { workflow: "hiding" })), ["sound"]);
    }
    assert.match((await server.report(begun, "piped")).active[0].feedback, /`false \| cat` exited with 1/);
    assert.match((await server.report(coded, "coded")).active[0].feedback, /exited with 1/);

    assert.equal((await server.report(watching, "last")).refused.code, "check_failed");
    writeFiles(project.cwd, { state: "" });
    assert.equal((await server.report(watching, "last")).status, "completed");
    await server.report(coded, "coded");
    assert.deepEqual(await stateOf(coded), ["completed", "coded"]);
  });
}
