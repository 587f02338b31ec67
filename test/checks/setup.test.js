import assert from "node:assert/strict";
import { test } from "node:test";
import { recordsReads } from "../../src/checks/setup-inputs.ts";
import { scratchFolder } from "../support/scratch.js";
import { cleanProject, FILES } from "./clean.js";

const INSTALL = "mkdir -p node_modules/p; cat package.json > node_modules/p/index.js";
const files = { ...FILES, "package.json": "1\n" };
const skip = !recordsReads(scratchFolder());

test("a batch that changes no manifest is set up once", async () => {
  const { check, tree, setups } = cleanProject({ files, setup: `${INSTALL}; git config core.hooksPath .husky/_` });
  for (const edit of [":", "echo b > src/a.js", "touch test/b.js README.md", "rm -r test"]) {
    const run = "ls -A node_modules; git config core.hooksPath; mkdir node_modules/.cache; git config core.hooksPath x";
    assert.equal(await check(run, { tree: tree(edit) }), "p\n.husky/_");
  }
  assert.equal(setups(), 1);
});

test("it is set up again, from nothing, for a manifest, a command, a copied file or on request", async () => {
  const { check, tree, sh, place, setups } = cleanProject({
    files,
    setup: `test ! -e node_modules; ${INSTALL}`,
    copy: [".env"],
  });
  await check(":");
  assert.equal(await check("cat node_modules/p/index.js", { tree: tree("echo 2 > package.json") }), "2");
  await check(":", { tree: tree("touch src/yarn.lock") });
  sh("echo A=1 > .env");
  await check(":");
  place.setup.setup.run += "; true";
  await check(":");
  await check(":", { fresh: true });
  assert.equal(setups(), 6);
});

test("a check that alters what the set-up made costs a new one", async () => {
  const { check, setups } = cleanProject({ files, setup: `${INSTALL}; echo built >> test/a.js` });
  for (const damage of [
    "echo 2 > node_modules/p/index.js",
    "rm -r node_modules/p",
    "git checkout -q test",
    "echo b > src/a.js",
    ":",
  ])
    assert.equal(await check(`cat node_modules/p/index.js test/a.js src/a.js; ${damage}`), "1\ntest\nbuilt\na");
  assert.equal(setups(), 4);
});

test("a set-up that builds runs again for what it read, and for a new file beside that", { skip }, async () => {
  const { check, tree, setups } = cleanProject({ files, setup: "cp -R src dist" });
  const built = (edit) => check("cat $(find dist -type f | sort) | xargs", { tree: tree(edit) });
  assert.equal(await built(), "a");
  assert.equal(await built("echo x > test/a.js; touch test/b.js notes"), "a");
  assert.equal(setups(), 1);
  assert.equal(await built("echo b > src/a.js"), "b");
  assert.equal(await built("mkdir src/new; echo c > src/new/c.js"), "b c");
  assert.equal(await built("rm src/a.js; touch src/empty.js"), "c");
  assert.equal(await built("echo e > src/empty.js"), "e c");
});

test("where reads cannot be seen, only a set-up that just installs is kept", async () => {
  for (const [setup, expected] of [
    [INSTALL, 1],
    ["cp -R src dist", 2],
  ]) {
    const { check, tree, setups } = cleanProject({ files, setup, sandbox: { command: ["env"] } });
    for (const edit of [":", "echo x > test/a.js"]) await check(":", { tree: tree(edit) });
    assert.equal(setups(), expected);
  }
});

test("a failed set-up is reported, and is not built on", async () => {
  const { inCheckout, setups } = cleanProject({ setup: "mkdir half; echo no network; exit 3" });
  for (const count of [1, 2]) {
    const { exitCode, output } = await inCheckout(async ({ failedSetup }) => failedSetup);
    assert.deepEqual([exitCode, output, setups()], [3, "no network\n", count]);
  }
});
