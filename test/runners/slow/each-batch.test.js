// fix-bug for several bugs at once, in a project whose tests cannot run side by side.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:net";
import { test } from "node:test";
import { agentProject } from "../../agents/support.js";
import { POSIX } from "../../gates/gated.js";
import { BUGGY, FIX, REPRODUCE, testFile } from "../../proof/playing.js";

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

test("three runs at once whose tests listen on one port are all proved, with one clean set-up", POSIX, async () => {
  const { "stepgate.yaml": _, ...files } = BUGGY;
  const project = agentProject({
    files: {
      ...files,
      "bugs.txt": "Sums are wrong\nAdding multiplies\n2 + 3 is 6\n",
      // It keeps the port for long enough that runs which did not take turns would meet.
      "test/port.test.js": testFile(`it("listens", (t, done) => {
  require("node:fs").appendFileSync(process.env.HOME + "/tried", "tried\\n");
  const server = require("node:net").createServer().on("error", done);
  server.listen(${await freePort()}, "127.0.0.1", () => setTimeout(() => {
    require("node:fs").appendFileSync(process.env.HOME + "/tried", "held\\n");
    server.close(done);
  }, 300));
});`),
    },
    settings: { sandbox: "off", commands: { setup: "pwd >> ~/set-ups" } },
    // Each run has trees of its own, so that none gets by on another's evidence.
    script: {
      reproduce: { write: REPRODUCE, shell: 'echo "// $RUN_ID" >> test/port.test.js' },
      fix: { write: FIX },
    },
    git: true,
    claude: false,
  });
  const batch = ["--each", "bugs.txt", "--parallel", "3", "--agent", "scripted"];
  const { code, results, stderr } = await project.carry("run", "fix-bug", ...batch);
  assert.deepEqual([code, ...results.map(({ proved }) => proved)], [0, true, true, true], stderr);
  for (const { branch } of results) {
    const { tests } = JSON.parse((await project.cli("proof", branch, "--json", "--no-run")).stdout);
    assert.deepEqual([tests.shown.map(({ name }) => name), tests.passed], [["adds others"], 4]);
  }
  assert.match(project.shell("cat ~/tried"), /^(tried\nheld\n?){7,}$/);
  const worktrees = results.map(({ cwd }) => cwd);
  const setUps = project.shell("cat ~/set-ups").split("\n");
  assert.equal(setUps.filter((folder) => !worktrees.includes(folder)).length, 1, setUps.join("\n"));
});
