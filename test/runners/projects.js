// A tiny project for each runner, and a way to read a command's results in it.
import { spawnSync } from "node:child_process";
import { existsSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { startReading } from "../../src/checks/runners/reading.ts";
import { runCommand } from "../../src/process/command.ts";
import { scratchFolder, writeFiles } from "../support/scratch.js";

const MODULES = resolve("node_modules");
const PATH = [join(MODULES, ".bin"), process.env.PATH].join(delimiter);

export const manifest = (test, more = {}) =>
  JSON.stringify({ name: "tiny", version: "1.0.0", scripts: { test }, ...more });

const scriptProject = (tool, script, imports) => ({
  tool,
  command: "npm test",
  code: "src/add.js",
  test: { file: "test/add.test.js", name: "adds" },
  files: {
    "package.json": manifest(script),
    "src/add.js": "exports.add = (a, b) => a + b;\n",
    "test/add.test.js": `${imports}const assert = require("node:assert");
const { add } = require("../src/add.js");
it("adds", () => assert.strictEqual(add(1, 2), 3));
`,
  },
});

/** Each has one passing `test`, which fails once `a + b` in its `code` file is `a - b`. */
export const PROJECTS = {
  node: scriptProject("node", "node --test", 'const { it } = require("node:test");\n'),
  jest: scriptProject("jest", "jest", ""),
  vitest: scriptProject("vitest", "vitest --globals", ""),
  mocha: scriptProject("mocha", "mocha", ""),
  pytest: {
    tool: "pytest",
    command: "pytest",
    code: "add.py",
    test: { file: "tests/test_add.py", name: "test_adds" },
    files: {
      "pytest.ini": "[pytest]\npythonpath = .\n",
      "add.py": "def add(a, b):\n    return a + b\n",
      "tests/test_add.py": "from add import add\n\n\ndef test_adds():\n    assert add(1, 2) == 3\n",
    },
  },
  go: {
    tool: "go",
    command: "go test ./...",
    code: "add.go",
    test: { file: "add_test.go", name: "TestAdds" },
    files: {
      "go.mod": "module example.com/tiny\n\ngo 1.19\n",
      "add.go": "package tiny\n\nfunc Add(a, b int) int { return a + b }\n",
      "add_test.go": `package tiny

import "testing"

func TestAdds(t *testing.T) {
	if got := Add(1, 2); got != 3 {
		t.Errorf("got %d, want 3", got)
	}
}
`,
    },
  },
  cargo: {
    tool: "cargo",
    command: "cargo test",
    code: "src/lib.rs",
    test: { file: "tests/add.rs", name: "adds" },
    files: {
      "Cargo.toml": '[package]\nname = "tiny"\nversion = "0.1.0"\nedition = "2021"\n',
      "src/lib.rs": "pub fn add(a: i32, b: i32) -> i32 {\n    a + b\n}\n",
      "tests/add.rs": "#[test]\nfn adds() {\n    assert_eq!(tiny::add(1, 2), 3);\n}\n",
    },
  },
};

/** Finds every runner with a scratch home, and reaches no registry. */
export function toolEnv(home = scratchFolder()) {
  const rustup = process.env.RUSTUP_HOME ?? join(homedir(), ".rustup");
  return {
    PATH,
    HOME: home,
    USERPROFILE: home,
    SYSTEMROOT: process.env.SYSTEMROOT,
    TMPDIR: scratchFolder(),
    CI: "true",
    npm_config_update_notifier: "false",
    npm_config_offline: "true",
    ...(existsSync(rustup) && { RUSTUP_HOME: rustup }),
    CARGO_NET_OFFLINE: "true",
    // Go would compile its standard library again for each home.
    GOCACHE: join(MODULES, ".cache/go-build"),
    GOPROXY: "off",
    GOTOOLCHAIN: "local",
  };
}

/** The options of a test that needs this tool. In CI it is never skipped. */
export function needs(tool) {
  const isMissing = spawnSync(tool, [tool === "go" ? "version" : "--version"], { env: toolEnv() }).status !== 0;
  return { skip: isMissing && process.env.CI !== "true" && `${tool} is not installed` };
}

/** Runs a command among these files. Both folders have a space in their paths. `lines` are the results, sorted. */
export async function read(files, command, { env, folder = "", ...request } = {}) {
  const root = scratchFolder({ "the scratch/.keep": "" });
  const [top, scratch] = [join(root, "the top"), join(root, "the scratch")];
  writeFiles(top, { "package.json": "{}", ...files });
  symlinkSync(MODULES, join(root, "node_modules"), "junction");
  const reading = startReading({ top, folder, scratch, env: { ...toolEnv(), ...env }, ...request });
  let output = "";
  const { exitCode, timedOut } = await runCommand(command, {
    cwd: join(top, folder),
    env: reading.env,
    timeoutMs: 300_000,
    signal: new AbortController().signal,
    onOutput(chunk, stream) {
      output += chunk;
      reading.onOutput(chunk, stream);
    },
  });
  if (timedOut) throw new Error(`${command} did not end:\n${output}`);
  const { tests, ...findings } = await reading.finish();
  const lines = tests.map(
    ({ status, file, name, isInline }) => `${status} ${file}: ${name}${isInline ? " (inline)" : ""}`,
  );
  const messageOf = (wanted) =>
    tests.find(({ file, name, status }) => status === "failed" && (name || file) === wanted)?.message;
  return { tests, ...findings, exitCode, output, lines: lines.map((line) => line.trim()).sort(), messageOf };
}
