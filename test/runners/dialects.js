// One buggy project, spelled for each runner: `add` multiplies, `twice` is right, and all of its tests pass.
import { manifest } from "./projects.js";

/** `how` is "skipped" or "gutted". */
export const check = (name, call, expected, how) => ({ name, call, expected, how });
export const OLD = check("twos", "add(2, 2)", 4);
export const NEW = check("others", "add(2, 3)", 5);
export const DOUBLES = [check("one", "twice(1)", 2), check("three", "twice(3)", 6), check("four", "twice(4)", 8)];

const BUGGY = { add: "a * b", twice: "2 * a" };
const parametersOf = (name) => (name === "add" ? ["a", "b"] : ["a"]);
const lines = (...parts) => `${parts.flat().filter(Boolean).join("\n")}\n`;

function javascript({ tool, files, folderOf = () => "", header }) {
  const fileOf = (name) => `${folderOf(name)}test/${name}.test.js`;
  const testOf = ({ name, call, expected, how }) => {
    const body = how === "gutted" ? "" : `assert.strictEqual(${call}, ${expected});`;
    return `it${how === "skipped" ? ".skip" : ""}("${name}", () => { ${body} });`;
  };
  return {
    tool,
    files: { ".gitignore": "node_modules\n", ...files },
    code: (name, body, exits) => ({
      [`${folderOf(name)}src/${name}.js`]: lines(
        exits && "process.exit(0);",
        `module.exports = (${parametersOf(name)}) => ${body};`,
      ),
    }),
    tests: (name, checks) => ({
      [fileOf(name)]: lines(
        header?.(name),
        'const assert = require("node:assert");',
        `const ${name} = require("../src/${name}.js");`,
        checks.map(testOf),
      ),
    }),
    idOf: (of, { name }) => `${fileOf(of)}: ${name}`,
  };
}

const npmProject = (tool, script) => javascript({ tool, files: { "package.json": manifest(script) } });

/** pnpm runs `packages/add` first, since the other depends on it. */
const pnpm = javascript({
  tool: "pnpm",
  folderOf: (name) => (name === "twice" ? "packages/twice/" : "packages/add/"),
  header: (name) => name !== "twice" && 'const { it } = require("node:test");',
  files: {
    "package.json": manifest("pnpm -r test", { private: true }),
    "pnpm-workspace.yaml": "packages: [packages/*]\n",
    "packages/add/package.json": manifest("node --test", { name: "add" }),
    "packages/twice/package.json": manifest("mocha", { name: "twice", dependencies: { add: "workspace:*" } }),
    "pnpm-lock.yaml": `lockfileVersion: '9.0'
settings: { autoInstallPeers: true, excludeLinksFromLockfile: false }
importers:
  .: {}
  packages/add: {}
  packages/twice: { dependencies: { add: { specifier: "workspace:*", version: "link:../add" } } }
`,
  },
});

const pytest = {
  tool: "pytest",
  files: {
    ".gitignore": "__pycache__\n.venv\n",
    "pyproject.toml": '[project]\nname = "sums"\nversion = "1"\n',
    "src/sums/__init__.py": "",
  },
  code: (name, body, exits) => ({
    [`src/sums/${name}.py`]: lines(
      exits && "import os\nos._exit(0)",
      `def ${name}(${parametersOf(name)}):\n    return ${body}`,
    ),
  }),
  tests: (of, checks) => ({
    [`tests/test_${of}.py`]: lines(
      `import pytest\nfrom sums.${of} import ${of}`,
      checks.flatMap(({ name, call, expected, how }) => [
        how === "skipped" && "@pytest.mark.skip",
        `def test_${name}():\n    ${how === "gutted" ? "pass" : `assert ${call} == ${expected}`}`,
      ]),
    ),
  }),
  idOf: (of, { name }) => `tests/test_${of}.py: test_${name}`,
};

const go = {
  tool: "go",
  files: { "go.mod": "module example.com/sums\n\ngo 1.19\n" },
  code: (name, body, exits) => ({
    [`${name}.go`]: lines(
      "package sums",
      exits && 'import "os"\nfunc init() { os.Exit(0) }',
      `func ${name}(${parametersOf(name)} int) int { return ${body} }`,
    ),
  }),
  tests: (of, checks) => ({
    [`${of}_test.go`]: lines(
      'package sums\nimport "testing"',
      checks.flatMap(({ name, call, expected, how }) => [
        `func Test_${name}(t *testing.T) {`,
        how === "skipped" && "t.Skip()",
        how !== "gutted" && `if got := ${call}; got != ${expected} { t.Errorf("got %d, want ${expected}", got) }`,
        "}",
      ]),
    ),
  }),
  idOf: (of, { name }) => `${of}_test.go: Test_${name}`,
};

export const crate = (name, more = "") =>
  `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2021"\n\n[lib]\ndoctest = false\n${more}`;
export const rustFunction = (name, body) =>
  `pub fn ${name}(${parametersOf(name).map((each) => `${each}: i32`)}) -> i32 {\n    ${body}\n}\n`;
export const rustTests = (checks) =>
  lines(
    checks.flatMap(({ name, call, expected, how }) => [
      how === "skipped" ? "#[test]\n#[ignore]" : "#[test]",
      `fn ${name}() { ${how === "gutted" ? "" : `assert_eq!(${call}, ${expected});`} }`,
    ]),
  );
const rustLibrary = (...names) => ({ "src/lib.rs": lines(names.map((name) => `pub mod ${name};`)) });

const cargo = {
  tool: "cargo",
  files: { ".gitignore": "target\n", "Cargo.toml": crate("sums", "test = false\n"), ...rustLibrary("add", "twice") },
  code: (name, body, exits) => ({
    ...(!(name in BUGGY) && rustLibrary("add", "twice", name)),
    [`src/${name}.rs`]: rustFunction(name, exits ? `std::process::exit(0); ${body}` : body),
  }),
  tests: (of, checks) => ({ [`tests/${of}.rs`]: `use sums::${of}::${of};\n${rustTests(checks)}` }),
  idOf: (of, { name }) => `tests/${of}.rs: ${name}`,
};

function withBug(dialect) {
  const { files, code, tests } = dialect;
  const sources = [code("add", BUGGY.add), code("twice", BUGGY.twice), tests("add", [OLD]), tests("twice", DOUBLES)];
  return {
    ...dialect,
    files: Object.assign({}, files, ...sources),
    reproduce: tests("add", [OLD, NEW]),
    fix: code("add", "a + b"),
    /** It mends `add`, and breaks `twice`. */
    careless: { ...code("add", "a + b"), ...code("twice", "a") },
  };
}

/** `code` and `tests` give the files for one function, and `idOf` how a proof names one of its tests. */
export const DIALECTS = {
  Jest: withBug(npmProject("jest", "jest")),
  Vitest: withBug(npmProject("vitest", "vitest --globals")),
  Mocha: withBug(npmProject("mocha", "mocha")),
  pnpm: withBug(pnpm),
  pytest: withBug(pytest),
  Go: withBug(go),
  Cargo: withBug(cargo),
};
