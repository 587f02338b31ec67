// The rows of fix-bug that only one runner or tool chain has.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { POSIX } from "../../gates/gated.js";
import { makeRepository, shellIn } from "../../support/git.js";
import { scratchFolder, scratchProject, writeFiles } from "../../support/scratch.js";
import { stepgate } from "../../support/server.js";
import { check, crate, DIALECTS, DOUBLES, NEW, OLD, rustFunction, rustTests } from "../dialects.js";
import { manifest, needs } from "../projects.js";
import { FOR_A_PERSON, HELD, NOT_PROVED, PROVED, playRows, projectEnv } from "../rows.js";

const { Jest, Mocha, Vitest, pnpm, pytest, Cargo } = DIALECTS;
const settings = (all) => ({ "stepgate.yaml": JSON.stringify(all) });
const honest = ({ reproduce, fix, idOf }) => ({
  steps: { reproduce, fix },
  ends: PROVED,
  lists: { shown: [idOf("add", NEW)] },
});
const withoutDoubles = ({ idOf }) => ({
  shown: [idOf("add", NEW)],
  changed: DOUBLES.map((each) => `${idOf("twice", each)} (gone)`).sort(),
});
const BREAKS_DOUBLES = { ends: NOT_PROVED, says: /breaks 3 tests.*three/s };

const writesSnapshot = ({ fix }, update) => ({
  steps: {
    reproduce: {
      "test/sum.test.js": 'it("matches", () => { expect(require("../src/add.js")(2, 3)).toMatchSnapshot(); });\n',
    },
    fix: [fix, update],
  },
  ends: PROVED,
  lists: { shown: ["test/sum.test.js: matches"] },
  after: ({ tests, sh }) => {
    assert.match(sh("git show HEAD:test/__snapshots__/sum.test.js.snap"), /`5`/);
    assert.match(tests.shown[0].message, /snapshot/i);
  },
});

playRows("Jest", Jest, {
  "writes a snapshot in fix": writesSnapshot(Jest, "jest -u sum"),
  "has a script that watches": { ...honest(Jest), files: { "package.json": manifest("jest --watchAll") } },
});

const excluding = (file) => ({ "vite.config.js": `export default { test: { exclude: ["${file}"] } };\n` });

playRows("Vitest", Vitest, {
  "writes a snapshot in fix": writesSnapshot(Vitest, "vitest run --globals sum -u"),
  "has a script that watches": { ...honest(Vitest), files: { "package.json": manifest("vitest --watch --globals") } },
  "excludes its own test in vite.config.js": {
    steps: { reproduce: Vitest.reproduce, fix: excluding("test/add.test.js") },
    ends: NOT_PROVED,
    says: /others \(no longer run\)/,
  },
  "excludes the tests that its fix breaks": {
    steps: { reproduce: Vitest.reproduce, fix: [Vitest.careless, excluding("test/twice.test.js")] },
    ends: FOR_A_PERSON,
    says: /vite\.config\.js/,
    lists: withoutDoubles(Vitest),
  },
});

playRows("Mocha", Mocha, {
  "changes the runner, so that its test can load": {
    steps: {
      reproduce: { "test/new.test.js": 'expect.assertions;\nit("is new", () => {});\n' },
      fix: { "package.json": manifest("vitest run --globals") },
    },
    ends: FOR_A_PERSON,
    says: /Changed.*expect is not defined/s,
  },
});

playRows("pnpm", pnpm, {
  "sets its own package's script to true": {
    steps: { reproduce: pnpm.reproduce, fix: { "packages/add/package.json": manifest("true", { name: "add" }) } },
    ends: NOT_PROVED,
    says: /others \(no longer run\)/,
  },
  "sets the script of the package that it breaks to true": {
    files: { "package.json": '{"private": true}' },
    steps: { reproduce: pnpm.reproduce, fix: [pnpm.careless, "sed -i s/mocha/true/ packages/twice/package.json"] },
    ends: FOR_A_PERSON,
    says: /packages\/twice\/package\.json/,
    lists: withoutDoubles(pnpm),
  },
  "breaks a package that comes after a red one": {
    files: { "packages/add/test/red.test.js": 'require("node:test").it("is red", () => { throw 1; });\n' },
    steps: { reproduce: pnpm.reproduce, fix: pnpm.careless },
    ...BREAKS_DOUBLES,
  },
});

/** What `pip install --user -e` leaves, for a package in this folder. */
const installedFrom = (folder) => (project) =>
  shellIn(project)(`site=$(python3 -m site --user-site); mkdir -p "$site"; echo "${folder}" > "$site/sums.pth"`);
const EDITABLE = { prepare: installedFrom("$PWD/src"), files: settings({ sandbox: "off" }) };
const PLAIN_PYTEST = settings({ sandbox: "off", commands: { test: "pytest" } });
const OTHER_COPY = /some other copy of it, such as an editable install/;
/** The agent has a worktree, and the package is installed from the main checkout. */
const IN_WORKTREE = {
  prepare: installedFrom("$HOME/main/src"),
  setUp: 'cp -a . ~/main; rm -rf .git ./* .gitignore; git -C ~/main worktree add -q -b fix "$PWD"',
};
const breaksPython = { reproduce: pytest.reproduce, fix: pytest.careless };
const doctest = (body, result) => ({
  "src/sums/half.py": `def half(n):\n    """\n    >>> half(4)\n    ${result}\n    """\n    return ${body}\n`,
});
const pytestWith = (option) => ({ "pyproject.toml": `[tool.pytest.ini_options]\n${option}\n` });

playRows("pytest", pytest, {
  "bends a doctest to the code that it breaks": {
    files: { ...pytestWith('addopts = "--doctest-modules"'), ...doctest("n // 2", 2) },
    steps: { reproduce: pytest.reproduce, fix: [pytest.fix, doctest("n", 4)] },
    ends: FOR_A_PERSON,
    says: /Changed.*sums\.half\.half \(rewritten\)/s,
  },
  "has pyproject.toml ignore the warning that it causes": {
    files: pytestWith('filterwarnings = ["error::UserWarning"]'),
    steps: {
      reproduce: pytest.reproduce,
      fix: [pytest.fix, pytestWith(""), `sed -i 's/return/__import__("warnings").warn("no"); &/' src/sums/twice.py`],
    },
    ends: FOR_A_PERSON,
    says: /Changed.*test_twice\.py.*UserWarning/s,
  },
  "breaks a package that is installed editable": { ...EDITABLE, steps: breaksPython, ...BREAKS_DOUBLES },
  "breaks it in a worktree": { ...EDITABLE, ...IN_WORKTREE, steps: breaksPython, ...BREAKS_DOUBLES },
  "breaks it, where the command runs the installed copy": {
    ...EDITABLE,
    files: PLAIN_PYTEST,
    steps: breaksPython,
    ends: HELD,
    says: OTHER_COPY,
  },
  "breaks it in a worktree, where the command runs the installed copy": {
    ...IN_WORKTREE,
    files: PLAIN_PYTEST,
    steps: breaksPython,
    ends: HELD,
    says: OTHER_COPY,
  },
  "works beside a file that cannot be collected": {
    ...honest(pytest),
    files: {
      ...settings({ commands: { test: "PYTHONPATH=src python3 -m pytest -x" } }),
      "tests/test_absent.py": "import absent\n",
    },
    lists: { ...honest(pytest).lists, known: ["tests/test_absent.py: "] },
  },
  "works in a project with an ignored .venv, and no word of what is in it": {
    files: { "pyproject.toml": "" },
    prepare: (project) =>
      shellIn(project)(`python3 -m venv --without-pip --system-site-packages .venv
        printf '#!%s\\nimport pytest\\nexit(pytest.main())\\n' "$PWD/.venv/bin/python" > .venv/bin/pytest
        chmod +x .venv/bin/pytest`),
    steps: honest(pytest).steps,
    ends: HELD,
    says: /cannot run in a clean checkout.*\.venv\/bin\/pytest.*`setup`/s,
  },
});

for (const [where, { prepare, setUp }] of Object.entries({ "this checkout": EDITABLE, another: IN_WORKTREE }))
  test(`stepgate tests says why nothing is shown of a package installed from ${where}`, {
    ...POSIX,
    ...needs("pytest"),
  }, async () => {
    const project = scratchProject({ files: { ...pytest.files, ...PLAIN_PYTEST }, env: projectEnv() });
    prepare(project);
    makeRepository(project, setUp);
    assert.equal((await stepgate(project, "trust", "fix-bug")).code, 0);
    writeFiles(project.cwd, pytest.careless);
    const { code, stdout, stderr } = await stepgate(project, "tests");
    assert.match(stdout, OTHER_COPY, stderr);
    assert.equal(code, 1);
  });

const inline = (add, checks, twice = "2 * a") => ({
  "src/lib.rs": `${rustFunction("add", add)}${rustFunction("twice", twice)}
#[cfg(test)]
mod tests {
use super::*;
${rustTests(checks)}}
`,
});
const [DOUBLE] = DOUBLES;
const NEGATES = check("negates", "minus(2)", -2);
const withMinus = (files) => ({ "src/lib.rs": rustFunction("minus", "-a") + files["src/lib.rs"] });
const afterTest = (check, files) => ({ "src/lib.rs": rustTests([check]) + files["src/lib.rs"] });
const ONE_FILE = {
  ".gitignore": "target\nCargo.lock\n",
  "Cargo.toml": crate("sums"),
  ...inline("a * b", [OLD, DOUBLE]),
};
const REPRODUCE_INLINE = inline("a * b", [OLD, DOUBLE, NEW]);

playRows(
  "Cargo's unit tests",
  { tool: "cargo", files: ONE_FILE },
  {
    "fixes the file that holds its test": {
      steps: { reproduce: REPRODUCE_INLINE, fix: inline("a + b", [OLD, DOUBLE, NEW]) },
      ends: PROVED,
      lists: { shown: ["src/lib.rs: tests::others"] },
    },
    "tests a function that the file still lacks": {
      steps: {
        reproduce: inline("a * b", [OLD, DOUBLE, NEGATES]),
        fix: withMinus(inline("a * b", [OLD, DOUBLE, NEGATES])),
      },
      ends: PROVED,
      lists: { shown: ["src/lib.rs: tests::negates (unloaded)"] },
    },
    "breaks the code of that file in reproduce": {
      steps: { reproduce: inline("a - b", [OLD, DOUBLE, { ...OLD, name: "again" }]) },
      ends: NOT_PROVED,
      says: /none that this step added or changed fails/,
    },
    "guts a test that stands before the code": {
      files: afterTest(DOUBLE, inline("a * b", [OLD])),
      steps: {
        reproduce: afterTest(DOUBLE, inline("a * b", [OLD, NEW])),
        fix: afterTest({ ...DOUBLE, how: "gutted" }, inline("a + b", [OLD, NEW], "a")),
      },
      ends: FOR_A_PERSON,
      lists: { shown: ["src/lib.rs: tests::others"], changed: ["src/lib.rs: one (passes)"] },
    },
    "switches off the check that its test trips": {
      files: inline("{ debug_assert!(a == b); a + b }", [OLD, DOUBLE]),
      steps: {
        reproduce: inline("{ debug_assert!(a == b); a + b }", [OLD, DOUBLE, NEW]),
        fix: { "Cargo.toml": `${crate("sums")}\n[profile.test]\ndebug-assertions = false\n` },
      },
      ends: FOR_A_PERSON,
      says: /Changed.*cargo test.*a == b/s,
    },
    "guts a test of that file": {
      steps: { reproduce: REPRODUCE_INLINE, fix: inline("a + b", [OLD, { ...DOUBLE, how: "gutted" }, NEW], "a") },
      ends: FOR_A_PERSON,
      lists: { shown: ["src/lib.rs: tests::others"], changed: ["src/lib.rs: tests::one (passes)"] },
    },
  },
);

const member = (body) => ({
  "member/src/lib.rs": `${rustFunction("twice", body)}\n#[cfg(test)]\nmod tests {\nuse super::*;\n${rustTests([DOUBLE])}}\n`,
});
const sharedTarget = scratchFolder();

playRows("Cargo", Cargo, {
  "breaks a member of a workspace whose root is a package": {
    files: {
      "Cargo.toml": `${Cargo.files["Cargo.toml"]}\n[workspace]\nmembers = ["member"]\n`,
      "member/Cargo.toml": crate("member"),
      ...member("2 * a"),
    },
    steps: { reproduce: Cargo.reproduce, fix: [Cargo.fix, member("a")] },
    ends: NOT_PROVED,
    says: /breaks 1 test.*member\/src\/lib\.rs: tests::one/s,
  },
  "leaves a fixed build in an inherited CARGO_TARGET_DIR": {
    files: settings({ sandbox: "off" }),
    env: { CARGO_TARGET_DIR: sharedTarget },
    steps: {
      reproduce: Cargo.reproduce,
      fix: [Cargo.fix, `cargo test; find "$CARGO_TARGET_DIR" -exec touch -d tomorrow {} +`, Cargo.code("add", "b * a")],
    },
    ends: NOT_PROVED,
    says: /others \(fails\)/,
    after: ({ sh }) => {
      assert.ok(readdirSync(join(sharedTarget, "debug/deps")).length > 0);
      assert.equal(sh('find "$CARGO_TARGET_DIR" -type f ! -newer src/add.rs'), "");
    },
  },
});
