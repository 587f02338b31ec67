import assert from "node:assert/strict";
import { test } from "node:test";
import { manifest, needs, PROJECTS, read } from "../projects.js";

for (const [runner, { tool, files, command, code, test: id }] of Object.entries(PROJECTS)) {
  test(`${runner}'s test passes, and fails with a message once the code is wrong`, needs(tool), async () => {
    const right = await read(files, command);
    assert.deepEqual([right.tests, right.exitCode], [[{ ...id, status: "passed" }], 0], right.output);
    const wrong = await read({ ...files, [code]: files[code].replace("a + b", "a - b") }, `${command} && exit 9`);
    assert.deepEqual(wrong.lines, [`failed ${id.file}: ${id.name}`]);
    assert.match(wrong.messageOf(id.name), /^.*(assert|-1|strictly)/i);
    assert.doesNotMatch(wrong.messageOf(id.name), /the top|node_modules/);
    assert.match(wrong.output, new RegExp(id.name));
    assert.deepEqual([wrong.exitCode, wrong.isExitOwn], [9, true]);
  });

  // Mocha gives up at such a file.
  const goesOn = runner !== "mocha";
  test(`a script ${goesOn ? "goes on" : "stops"} after code that ${runner} cannot load`, needs(tool), async () => {
    const { lines, exitCode, isExitOwn } = await read({ ...files, [code]: `${files[code]})(` }, `${command} && exit 9`);
    assert.match(lines.join("\n"), /^failed \S*:$/);
    assert.deepEqual([exitCode === 9, isExitOwn], [goesOn, goesOn]);
  });

  test(`${runner} keeps the exit code of a bad flag`, needs(tool), async () => {
    const flag = `${command === "npm test" ? "-- " : ""}${runner === "mocha" ? "--ui=wrong" : "--wrong"}`;
    assert.notEqual((await read(files, `${command} ${flag}`)).exitCode, 0);
  });
}

test("in a pnpm workspace, one package's crash is not hidden by another's red test", needs("pnpm"), async () => {
  const files = { "pnpm-workspace.yaml": "packages: [packages/*]\n" };
  for (const name of ["jest", "mocha", "node", "vitest"]) {
    for (const [file, text] of Object.entries(PROJECTS[name].files)) files[`packages/${name}/${file}`] = text;
    const script = JSON.parse(PROJECTS[name].files["package.json"]).scripts.test;
    files[`packages/${name}/package.json`] = manifest(`node -v && ${script}`, { name });
  }
  files["packages/jest/src/add.js"] = "exports.add = () => 0;";
  files["packages/mocha/src/add.js"] = "process.exit(0);";
  assert.deepEqual((await read(files, "pnpm -r --no-bail test")).lines, [
    "failed packages/jest/test/add.test.js: adds",
    "failed packages/mocha:",
    "passed packages/node/test/add.test.js: adds",
    "passed packages/vitest/test/add.test.js: adds",
  ]);
});

test("pnpm goes on past a package that fails, and still fails", needs("pnpm"), async () => {
  const files = {
    "pnpm-workspace.yaml": "packages: [a, b]\n",
    "a/package.json": JSON.stringify({ name: "a", scripts: { test: "pnpm run lint -r", lint: "false" } }),
    "b/package.json": manifest("node --test", { name: "b", dependencies: { a: "workspace:*" } }),
    "b/b.test.js": 'require("node:test").it("holds", () => {});',
  };
  for (const command of ["pnpm -r --bail test", "pnpm run --filter '*' test"]) {
    const { lines, exitCode, output } = await read(files, command);
    assert.deepEqual([lines, exitCode], [["passed b/b.test.js: holds"], 1], output);
  }
});

test("a Yarn workspace's script may set NODE_OPTIONS anew", needs("yarn"), async () => {
  const files = {
    "package.json": manifest("", { private: true, workspaces: ["a"] }),
    "a/package.json": manifest("NODE_OPTIONS=--no-warnings jest", { name: "a" }),
    "a/a.test.js": 'it("holds", () => {});',
  };
  assert.deepEqual((await read(files, "yarn --offline workspaces run test")).lines, ["passed a/a.test.js: holds"]);
});

test("Yarn goes on past a package with a red test", needs("yarn"), async () => {
  const files = { "package.json": manifest("", { private: true, workspaces: ["a", "b"] }) };
  for (const name of ["a", "b"]) {
    files[`${name}/package.json`] = manifest("node --test", { name });
    files[`${name}/x.test.js`] = 'require("node:test").it("red", () => { throw 1; });';
  }
  const { lines } = await read(files, "yarn --offline workspaces run test");
  assert.deepEqual(lines, ["failed a/x.test.js: red", "failed b/x.test.js: red"]);
});

test("tsx's tests are read", async () => {
  const files = {
    "a.test.ts": 'import { test } from "node:test"; test("typed", (): void => {});',
    "b.test.ts": "let 1",
  };
  const { lines, exitCode } = await read(files, "tsx --test a.test.ts b.test.ts");
  assert.equal(exitCode, 0);
  assert.deepEqual(lines, ["failed b.test.ts:", "passed a.test.ts: typed"]);
});
