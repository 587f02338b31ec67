import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { compileErrorsIn } from "../../src/checks/runners/compilers.ts";
import { Git } from "../../src/git/git.ts";
import { underStrictShell, withoutBash } from "../../src/process/strict-shell.ts";
import { hasFailedItself } from "../../src/proof/expected-failure.ts";
import { BaseProject } from "../../src/runtime/proof/base-project.ts";
import { readSettings } from "../../src/support/settings.ts";
import { ordinaryNames } from "../../src/workflow/ordinary-projects.ts";
import { guessNames } from "../../src/workflow/presets/guess.ts";
import { suiteFor } from "../../src/workflow/suite.ts";
import { matcherOfGlobs } from "../../src/workspace/patterns.ts";
import { POSIX, startGated } from "../gates/gated.js";
import { makeRepository, shellIn } from "../support/git.js";
import { scratchFolder, scratchProject, writeFiles } from "../support/scratch.js";
import { stepgate } from "../support/server.js";

const guess = (files, more) =>
  guessNames({ paths: Object.keys(files), above: [], read: (file) => files[file], isWindows: false, ...more });
const empty = (...paths) => Object.fromEntries(paths.map((path) => [path, ""]));
const npm = (more) => ({ "package.json": JSON.stringify({ scripts: { test: "node --test" }, ...more }) });
const uv = (pyproject) => ({ "uv.lock": "", "pyproject.toml": pyproject });
const both = (one, other) => `failed=0; ${one} || failed=$?; ${other} || failed=$?; exit $failed`;

const NO_SCRIPT = { "package.json": "{}" };
const MAKE = { Makefile: "all:\ntest: all\n" };
const DJANGO = { "manage.py": "import django" };
const PYTEST = { "pyproject.toml": "[tool.pytest.ini_options]" };
const PHPUNIT = { "composer.json": '{"require-dev": {"phpunit/phpunit": "*"}}', "phpunit.xml.dist": "" };
const RSPEC = { Gemfile: 'gem "rspec"', "spec/spec_helper.rb": "" };
const MINITEST = { Gemfile: "", Rakefile: "Rake::TestTask.new", "test/a_test.rb": "" };
const SOLUTION = { "Shop.sln": "Shop.csproj" };
const MAVEN = "--batch-mode --fail-at-end test";
const GRADLE = "--no-daemon --no-build-cache --continue test";
const VENV = "python3 -m venv .venv && .venv/bin/python -m pip install";
const IN_VENV = "PYTHONPATH=.:$PYTHONPATH .venv/bin/pytest";

/** The files, and their `test` and `setup`. */
const COMMANDS = {
  npm: [npm(), "npm test", "npm install --no-package-lock"],
  "npm with a lock": [{ ...npm(), "package-lock.json": "" }, "npm test", "npm ci"],
  "npm with a shrinkwrap": [{ ...npm(), "npm-shrinkwrap.json": "" }, "npm test", "npm ci"],
  "npm with a lock that Git ignores": [
    { ...npm(), "package-lock.json": "", ".gitignore": "package-lock.json\r\n" },
    "npm test",
    "npm install --no-package-lock",
  ],
  pnpm: [{ ...npm(), "pnpm-lock.yaml": "" }, "pnpm test", "pnpm install"],
  Yarn: [{ ...npm(), "yarn.lock": "" }, "yarn test", "yarn install"],
  "Bun with a script": [{ ...npm(), "bun.lock": "" }, "bun run test", "bun install"],
  "Bun with none": [{ ...NO_SCRIPT, "bun.lockb": "" }, "bun test", "bun install"],
  "a pnpm workspace": [{ ...NO_SCRIPT, "pnpm-workspace.yaml": "packages: [a]" }, "pnpm --recursive --no-bail test"],
  "pnpm's settings, with no packages": [
    { ...NO_SCRIPT, "pnpm-lock.yaml": "", "pnpm-workspace.yaml": "a: 1" },
    "pnpm test",
  ],
  "Bun with no script, beside Go": [
    { ...NO_SCRIPT, ...empty("bun.lock", "src/a.test.ts", "go.mod") },
    both("bun test", "go test ./..."),
  ],
  "an npm workspace": [{ "package.json": '{"workspaces": ["a"]}' }, "npm test --workspaces --if-present"],
  Deno: [empty("deno.json"), "deno test --allow-all", /^deno install && \(deno test --no-run .*\|\| true\)$/],
  "Deno with a task": [{ "deno.jsonc": '// Ours\n{"tasks": {"test": "x",}}' }, "deno task test"],
  "a Node package that is also published for Deno": [{ ...npm(), "deno.json": "{}" }, "npm test"],
  Go: [empty("go.mod"), "go test ./...", "go mod download"],
  Cargo: [{ "Cargo.toml": "[package]\nversion.workspace = true" }, "cargo test"],
  "a Cargo workspace": [{ "Cargo.toml": "[workspace]\n[workspace.package]" }, "cargo test"],
  "a Cargo workspace with default members": [
    { "Cargo.toml": "[workspace]\ndefault-members = []" },
    "cargo test --workspace",
  ],
  "a Cargo package that is a workspace": [{ "Cargo.toml": "[package]\n[workspace]\n" }, "cargo test --workspace"],
  Maven: [empty("pom.xml"), `mvn ${MAVEN}`, /^mvn .*--fail-never test "-Dtest=\*#none"/],
  "Maven's modules": [
    { "pom.xml": "<modules>" },
    `(mvn ${MAVEN} || (mvn ${MAVEN} "-Dmaven.test.failure.ignore" && exit 1))`,
  ],
  "Maven's wrapper, beside Gradle's": [empty("pom.xml", "mvnw", "build.gradle", "gradlew"), `./mvnw ${MAVEN}`],
  Gradle: [empty("build.gradle.kts"), `gradle ${GRADLE}`, `(gradle ${GRADLE} --tests NoSuchTest || true)`],
  "Gradle's wrapper": [empty("settings.gradle", "gradlew"), `./gradlew ${GRADLE}`],
  "a solution": [{ ...SOLUTION, "Build.csproj": "" }, "dotnet test Shop.sln", "dotnet restore Shop.sln"],
  "a solution in both formats": [
    { "My Shop.sln": "a.csproj", "My Shop.slnx": "a.csproj" },
    'dotnet test "My Shop.slnx"',
  ],
  "a solution on the new platform": [
    { ...SOLUTION, "global.json": '{"test": {"runner": "Microsoft.Testing.Platform"}}' },
    "dotnet test --solution Shop.sln",
  ],
  "a .NET test project": [{ "A.fsproj": "Microsoft.NET.Test.Sdk" }, "dotnet test A.fsproj"],
  "Node beside a .NET project with no tests": [{ ...npm(), "A.csproj": "" }, "npm test"],
  "a C++ solution": [{ ...MAKE, "a.sln": "a.vcxproj" }, "make test"],
  RSpec: [RSPEC, "bundle exec rspec", /&& bundle install$/],
  Minitest: [MINITEST, "bundle exec rake test"],
  "RSpec and Minitest": [{ ...MINITEST, ...RSPEC }, both("bundle exec rspec", "bundle exec rake test")],
  "a Gemfile for a tool": [{ ...npm(), Gemfile: 'gem "jekyll"', "test/a.js": "" }, "npm test"],
  "PHP beside a package.json with no test script": [
    { ...PHPUNIT, ...NO_SCRIPT },
    "vendor/bin/phpunit --log-junit vendor/junit.xml",
    "composer install --no-interaction",
  ],
  Pest: [
    { ...PHPUNIT, "composer.json": '{"require-dev": {"pestphp/pest": "*"}, "config": {"bin-dir": "bin/"}}' },
    "bin/pest --log-junit vendor/junit.xml",
  ],
  "Composer's script": [{ "composer.json": '{"scripts": {"test": ["a"]}}' }, "composer test"],
  Python: [{ "pyproject.toml": "", ...NO_SCRIPT }, "PYTHONPATH=. pytest", /^undefined$/],
  "Python with src": [empty("setup.py", "src/"), "PYTHONPATH=src:. pytest"],
  "Python with a .venv": [empty("requirements.txt", ".venv/bin/pytest"), IN_VENV, `${VENV} -r requirements.txt pytest`],
  Django: [{ ...DJANGO, "requirements.txt": "django\n# pytest" }, "python3 manage.py test --noinput"],
  "Django with uv": [{ ...DJANGO, ...uv("") }, "uv run python manage.py test --noinput", "uv sync"],
  "Django with pytest": [{ ...DJANGO, "requirements-dev.txt": "pytest-django" }, "PYTHONPATH=. pytest"],
  "uv with pytest by default": [
    uv('[dependency-groups]\ndev = [{ include-group = "a" }]\na = ["pytest", { include-group = "dev" }]'),
    "uv run pytest",
    "uv sync",
  ],
  "uv with pytest in an extra": [
    uv('[project.optional-dependencies]\nall = ["pytest"]\ntests = ["pytest>=8"]'),
    "uv run --extra tests pytest",
    "uv sync --extra tests",
  ],
  "uv with pytest in a group": [uv('[dependency-groups]\nqa = ["pytest-cov"]'), "uv run --group qa pytest"],
  "uv with no pytest": [uv("[broken"), "uv run pytest", "uv sync && uv pip install pytest"],
  "Poetry with pytest in an optional group": [
    { "poetry.lock": "", "pyproject.toml": '[tool.poetry.group.qa]\noptional = true\ndependencies.pytest = "*"' },
    "poetry run pytest",
    "poetry install --with qa",
  ],
  "Node and uv": [
    { ...npm(), ...uv('[project]\ndependencies = ["pytest"]') },
    both("npm test", "uv run pytest"),
    "npm install --no-package-lock && uv sync",
  ],
  "Node and pip": [
    { ...npm(), ...empty("setup.py", "tests/test_a.py") },
    both("npm test", "PYTHONPATH=.:$PYTHONPATH PATH=.venv/bin:$PATH pytest"),
    /-e \. pytest$/,
  ],
  "Node with Python only for its docs": [{ ...npm(), "requirements.txt": "mkdocs", "test/a.js": "" }, "npm test"],
  "Go and a workspace": [
    { "go.mod": "", "package.json": '{"workspaces": ["a"]}' },
    both("npm test --workspaces --if-present", "go test ./..."),
  ],
  Make: [{ GNUmakefile: "check test :\n", ...NO_SCRIPT }, "make test"],
  "Make beside Go": [{ ...MAKE, "go.mod": "" }, "go test ./..."],
  "Make beside two solutions": [{ ...MAKE, ...SOLUTION, "B.sln": "b.csproj" }, "make test"],
  // A person is asked for these.
  "nothing known": [{ Makefile: "test := 1\n" }, undefined],
  "Composer with no tests": [{ "composer.json": "{}", ...NO_SCRIPT }, undefined],
  "two solutions, though Node's tests are known": [{ ...npm(), ...SOLUTION, "B.sln": "b.csproj" }, undefined],
  "Kotlin for several platforms": [{ "build.gradle.kts": 'kotlin("multiplatform")' }, undefined],
  "Ruby's tests with no task": [{ ...npm(), ...MINITEST, Rakefile: "" }, undefined],
  "several gems": [{ ...MINITEST, "a.gemspec": "", Gemfile: "gem 'b', path: 'b'" }, undefined],
  "a .NET project with no tests": [empty("A.csproj"), undefined],
  "a solution whose name is a command": [{ "$(touch x).sln": "a.csproj" }, undefined],
};

for (const [kind, [files, command, setup]] of Object.entries(COMMANDS))
  test(`the commands of ${kind}`, () => {
    const { commands = {} } = guess(files) ?? {};
    assert.equal(commands.test, command);
    if (setup) assert[setup instanceof RegExp ? "match" : "equal"](String(commands.setup), setup);
  });

test("Windows gets commands that both bash and cmd.exe can run", () => {
  for (const [files, command] of [
    [empty("pom.xml", "mvnw", "mvnw.cmd"), `"./mvnw.cmd" ${MAVEN}`],
    [empty("pom.xml", "mvnw"), `mvn ${MAVEN}`],
    [empty("build.gradle", "gradlew", "gradlew.bat"), `"./gradlew.bat" ${GRADLE}`],
    [DJANGO, "python manage.py test --noinput"],
    [{ ...npm(), ...PYTEST }, '(npm test || (".venv/Scripts/pytest" && exit 1)) && ".venv/Scripts/pytest"'],
  ])
    assert.equal(guess(files, { isWindows: true }).commands.test, command);
});

test("a module is no project of its own, and a workspace's lock holds for its packages", () => {
  for (const [file, top] of [
    ["pom.xml", "pom.xml"],
    ["build.gradle", "settings.gradle.kts"],
    ["A.csproj", "Shop.sln"],
  ])
    assert.equal(guess(empty(file), { above: [top] }), undefined);
  assert.equal(guess(npm(), { above: ["bun.lock"] }).commands.setup, "bun install");
});

test("joined tests each run once, and fail if any does, in every shell", POSIX, () => {
  const files = { ...npm(), ...empty("Cargo.toml", "go.mod") };
  const [posix, windows] = [false, true].map((isWindows) => guess(files, { isWindows }).commands.test);
  assert.equal(withoutBash(windows, "cmd"), windows);
  for (const line of [posix, windows])
    for (let failing = 0; failing < 8; failing++) {
      const tools = ["npm", "cargo", "go"].map(
        (name, at) => `${name}() { echo ${name}; return ${(failing >> at) & 1}; }\n`,
      );
      const script = tools.join("") + line;
      for (const strict of [underStrictShell(script, process.env), withoutBash(script, "sh")]) {
        const { stdout, status } = spawnSync(strict, { shell: true, encoding: "utf8" });
        assert.deepEqual([stdout, status], ["npm\ncargo\ngo\n", Math.sign(failing)], strict);
      }
    }
});

test("a change that takes one kind's tests out of the guess needs a person", POSIX, async () => {
  const [go, tests] = [
    "#!/bin/sh\ntest -f a.go && echo 1..1 && echo ok 1 - go\n",
    'require("node:test").it("a", () => require("./a.js"));',
  ];
  const project = scratchProject({
    files: { ...npm(), ...empty("go.mod", "a.go", "a.js"), "a.test.js": tests, "bin/go": go },
  });
  shellIn(project)("chmod +x bin/go; mv bin ~");
  Object.assign(project.env, { PATH: `${project.home}/bin:${project.env.PATH}`, npm_config_offline: "true" });
  writeFiles(project.cwd, { "stepgate.yaml": 'commands: { setup: "true" }' });
  makeRepository(project);
  writeFiles(project.cwd, { ...NO_SCRIPT, "a.js": "throw 1;" });
  const { stdout } = await stepgate(project, "tests", "HEAD");
  assert.match(stdout, /^Old tests are changed or lost.*which tests are run.*base is: failed=0; npm test/s);
});

/** The files, and paths by the list that has them. */
const LISTS = {
  Maven: [
    empty("pom.xml"),
    {
      tests: "a/src/test/resources/x.json src/test/java/target/A.java",
      "test-setup": "a/pom.xml .mvn/maven.config mvnw",
      code: "src/main/java/test/A.java",
      none: "target/classes/pom.xml tests/target/a.class",
    },
  ],
  Gradle: [
    empty("build.gradle"),
    {
      tests: "a/src/jvmTest/A.kt a/src/testFixtures/A.kt",
      "test-setup": "a/build.gradle.kts settings.gradle gradle.properties",
      none: ".gradle/x buildSrc/build/a.gradle.kts",
    },
  ],
  ".NET": [
    SOLUTION,
    {
      tests: "src/Shop.Tests/Data.json src/Shop.UnitTests/Helper.cs src/Shop/SumTests.cs",
      "test-setup": "Shop.sln src/Shop/Shop.csproj Directory.Build.props a.runsettings",
      code: "src/Shop/Latest.cs",
      none: "test/A/bin/Debug/A.dll test/A/obj/project.assets.json",
    },
  ],
  Ruby: [RSPEC, { tests: "spec/support/a.rb", "test-setup": ".rspec Rakefile a.gemspec", none: "spec/examples.txt" }],
  PHP: [PHPUNIT, { tests: "tests/a.json src/A/Tests/B.php", "test-setup": "phpunit.xml", none: "vendor/a/tests/b" }],
  Deno: [empty("deno.json"), { tests: "a/b_test.ts a/testdata/c", "test-setup": "a/deno.jsonc", code: "mod.ts" }],
  Bun: [
    { ...npm(), "bun.lock": "" },
    { tests: "a_spec.ts", "test-setup": "bunfig.toml" },
  ],
  Django: [DJANGO, { tests: "a/tests.py a/tests_b.py", "test-setup": "manage.py", code: "a/testimonials.py" }],
  "Make with spec": [{ ...MAKE, "spec/": "", "tests/": "" }, { tests: "spec/a.lua tests/b" }],
  "Make with test.c": [
    { ...MAKE, "test.c": "" },
    { tests: "test.c src/a_test.c", code: "src/latest.c" },
  ],
  Vite: [{ ...npm(), "vite.config.ts": "" }, { "test-setup": "vite.config.ts vitest.workspace.js" }],
  "Vitest with no settings": [npm({ devDependencies: { vitest: "*" } }), { "test-setup": "vite.config.js" }],
  "a workspace": [
    npm({ workspaces: ["a"] }),
    { "test-setup": "a/package.json a/jest.config.js a/vite.config.ts a/.mocharc.yml turbo.json" },
  ],
  "Node and Python": [
    { ...npm(), ...PYTEST },
    { tests: "a.test.js a/test_b.py", "test-setup": "package.json pyproject.toml", code: "a.js a.py" },
  ],
};

for (const [kind, [files, wanted]] of Object.entries(LISTS))
  test(`the files of ${kind}`, () => {
    const lists = guess(files).files;
    const listOf = (path) =>
      Object.keys(lists).find((name) => matcherOfGlobs([{ globs: lists[name], folder: "" }])(path)) ?? "none";
    for (const [list, paths] of Object.entries(wanted))
      for (const path of paths.split(" ")) assert.equal(listOf(path), list, path);
  });

test("a guess that was right is word for word as released, since a trust covers it", () => {
  const folders = "**/test/** **/tests/**";
  for (const [files, tests, settings] of [
    [
      npm(),
      `${folders} **/spec/** **/__tests__/** **/*.{test,spec}.* **/{test,test-*,*-test,*_test}.{js,jsx,mjs,cjs,ts,tsx,mts,cts} {jest,vitest}.config.* .mocharc*`,
      "package.json .npmrc ava.config.* .taprc .{nyc,c8}rc* nyc.config.*",
    ],
    [
      PYTEST,
      `${folders} **/test_*.py **/*_test.py **/tests.py **/conftest.py pytest.ini !**/__pycache__/**`,
      "pyproject.toml setup.py setup.cfg pytest.ini tox.ini requirements.txt .pytest.ini pytest.toml .pytest.toml",
    ],
    [empty("go.mod"), "**/*_test.go **/testdata/**", "**/go.mod"],
    [
      empty("Cargo.toml"),
      "**/tests/** **/tests.rs **/*_{test,tests}.rs",
      "**/Cargo.toml .cargo/config .cargo/config.toml",
    ],
    [{ ...MAKE, "tests/": "" }, folders, "Makefile makefile GNUmakefile"],
  ]) {
    const lists = guess(files).files;
    assert.deepEqual([lists.tests.join(" "), lists["test-setup"].join(" ")], [tests, settings]);
  }
});

test("a folder is read as people save it, with links followed", POSIX, () => {
  const folder = scratchFolder({ "a/package.json": '\uFEFF{"scripts": {"test": "x"}}\r\n', "go.mod/a": "", spec: "" });
  symlinkSync("a/package.json", join(folder, "package.json"));
  symlinkSync("pom.xml", join(folder, "pom.xml"));
  assert.equal(ordinaryNames([folder]).commands.test, "npm test");
});

test("a commit gives the same guess as its checkout", POSIX, async () => {
  const files = { ...npm(), ...RSPEC, ...empty("setup.py", "tests/test_a.py", "src/a/b.py", "spec/a/b.rb") };
  const project = scratchProject({ files });
  makeRepository(project);
  const settings = readSettings(project.env, project.cwd);
  const wanted = { commit: "HEAD", folder: "src/a" };
  const suite = await BaseProject.read(new Git(project.cwd, project.env), wanted, settings, (base) => base.suite());
  assert.match(suite.test.run, /npm test.*rspec.*PYTHONPATH=src:/);
  assert.deepEqual(suite.tests, (await suiteFor(project.cwd, settings, "It")).tests);
});

test("where no test command can be guessed, a person is asked for it", POSIX, async () => {
  const project = scratchProject({ files: { "composer.json": "{}", ...NO_SCRIPT } });
  const { code, stderr } = await stepgate(project, "trust", "fix-bug");
  assert.deepEqual([code, /Write them in .*stepgate\.yaml\.\nFor "test"/.test(stderr)], [1, true], stderr);
});

test("a stepgate.yml is refused, where a guess would have taken its place", POSIX, async () => {
  const project = scratchProject({ files: { ...npm(), "stepgate.yml": "commands: { test: make check }" } });
  for (const words of ["trust fix-bug", "validate stepgate.yml"]) {
    const { code, stdout, stderr } = await stepgate(project, ...words.split(" "));
    assert.equal(code, 1);
    assert.match(stdout + stderr, /stepgate\.yml.*Rename it stepgate\.yaml/s);
  }
});

test("a compiler's error is a failure of its file, which a red test elsewhere cannot explain", () => {
  const top = scratchFolder(empty("a b/A.java", "B.java", "C.kt", "D.cs", "Fine.java"));
  const output = [
    `[ERROR] ${top}/a b/A.java:[3,4] cannot find symbol`,
    `${top}/B.java:1: error: cannot find symbol`,
    `e: file://${top}/C.kt:3:5 Unresolved reference`,
    `${top}/D.cs(1,19): error CS0103: The name 'b' does not exist [${top}/D.csproj]`,
    `[WARNING] ${top}/Fine.java:[1,1] unchecked`,
    `${top}/Fine.java:1: warning: unchecked`,
    "[ERROR]   Fine.java:3 expected:<1>",
    `${top}/Made.java:1: error: by a test of a compiler`,
  ].join("\r\n");
  const files = compileErrorsIn(output, top).map(({ file }) => file.slice(top.length + 1));
  assert.deepEqual(files, ["a b/A.java", "B.java", "C.kt", "D.cs"]);
});

test("a program or a pytest that never ran has not failed, also behind make", () => {
  const made = (output, code) => `${output}\nmake[1]: *** [Makefile:2: unit] Error ${code}\nmake: *** [test] Error 2\n`;
  for (const [command, exitCode, output, hasFailed] of [
    ["uv run pytest", 2, "error: Failed to spawn: `pytest`", false],
    ["PYTHONPATH=. .venv/bin/pytest -q", 2, "1 error in 0.1s", false],
    ["python -m pytest -k none", 5, "3 deselected in 0.1s", false],
    ["python -m pytest", 1, "/usr/bin/python: No module named pytest\n", false],
    ["npm test", 2, "> pytest -q\n1 error in 0.1s", false],
    ["make test", 2, made("!!! Interrupted: 1 error during collection !!!", 2), false],
    ["make test", 2, made("error: Failed to spawn: `pytest`", 2), false],
    ["make test", 2, made("make: jest: No such file or directory", 127), false],
    ["make test", 2, made("pytest -qq\nF", 1), true],
    ["make test", 2, made("2 failing", 2), true],
    ["make test", 2, made("Assertion failed", 134), true],
    ["make test-pytest", 2, "", true],
    ["pytest -qq", 1, "", true],
    [both("npm test", "pytest"), 2, "2 failing\n3 passed in 0.1s", true],
  ])
    assert.equal(hasFailedItself(command, { exitCode, output }), hasFailed, `${command}: ${output}`);
});

test("a pytest that cannot start is not the failure that a check expects", POSIX, async (t) => {
  const verify = { run: "sh uv run pytest", expect: "failure" };
  const { report, write } = await startGated(t, [{ id: "a", verify }], { files: { uv: "exit 2" } });
  assert.match((await report("a")).active[0].feedback, /could not start or collect its tests\. That does not count/);
  write({ uv: "exit 1" });
  assert.equal((await report("a")).status, "completed");
});
