import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { POSIX } from "../gates/gated.js";
import { BUGGY, begin, OLD, testFile } from "../proof/playing.js";
import { startInRepository } from "./repository.js";

const CHECK = { id: "check", verify: "grep -q fixed src/a.js" };

/** Git cannot read the index between the run's two steps. The user then commits. */
async function committedAfterFault(t, check) {
  const started = await startInRepository(t, [{ id: "fix" }, check]);
  const { write, sh, report } = started;
  write({ "src/a.js": "fixed\n" });
  sh("mv .git/index .git/kept; echo damaged > .git/index");
  assert.match((await report("fix")).notices[0], /checkpoint of the files is missing/);
  sh("mv .git/kept .git/index");
  await report("check");
  sh("git commit -qam Fix");
  return started;
}

describe("a run whose Git failed for a moment", POSIX, () => {
  test("is proved if no gate needed that checkpoint", async (t) => {
    const { code, stdout } = await (await committedAfterFault(t, CHECK)).cli("proof");
    assert.equal(code, 0, stdout);
  });

  test("is proved only once a person accepts its files, if a step was sealed meanwhile", async (t) => {
    const { cli, report, id } = await committedAfterFault(t, { ...CHECK, protect: "test" });
    const { code, stdout } = await cli("proof");
    assert.deepEqual([code, stdout.includes(`stepgate rewind ${id} STEP --accept`)], [1, true], stdout);
    await cli("rewind", id, "check", "--accept");
    await report("check");
    assert.match((await cli("proof")).stdout, /^Proved.*accepted by .+, on a rewind to check/s);
  });

  test("is not proved if tests change again after an acceptance that could cite no tree", async (t) => {
    const own = JSON.stringify({ name: "own", steps: [{ id: "build", tests: "green" }, { id: "done" }] });
    const settings = JSON.stringify({ commands: { setup: "true", test: "node --test" } });
    const files = { ...BUGGY, "stepgate.yaml": settings, ".workflows/own.yaml": own };
    const { play, sh, cli, id, commit, proof } = await begin(t, { files, workflow: "own", inputs: {} });
    assert.equal((await play({ build: { "test/twice.test.js": testFile(OLD.adds) } })).status, "waiting");
    sh("mv .git/index .git/kept; echo damaged > .git/index");
    assert.equal((await cli("approve", id, "build")).code, 0);
    sh("mv .git/kept .git/index");
    await play({ done: "echo '// more' >> test/twice.test.js" });
    commit();
    assert.deepEqual((await proof()).gaps, ["editedSinceAccepted"]);
  });
});
