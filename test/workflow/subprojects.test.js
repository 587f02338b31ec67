import assert from "node:assert/strict";
import { test } from "node:test";
import { ordinaryNames } from "../../src/workflow/ordinary-projects.ts";
import { makeRepository, shellIn } from "../support/git.js";
import { scratchFolder, scratchProject } from "../support/scratch.js";
import { stepgate } from "../support/server.js";

const npm = (scripts) => ({
  "package.json": JSON.stringify({ scripts: { test: "node --test", ...scripts } }, null, 2),
});
const SERVER = { "server/go.mod": "" };

test("no test command is guessed that would leave out a project of another kind", () => {
  for (const [files, command] of [
    [SERVER, undefined],
    [{ ...SERVER, ...npm({ dev: "cd server && go run ." }) }, undefined],
    [{ "services/api/pytest.ini": "", "services/api/pyproject.toml": "" }, undefined],
    [{ "clients/go/go.mod": "" }, undefined],
    // A proof sees no subproject, so it would run `npm test` where the run had `make test`.
    [{ ...SERVER, Makefile: "test:\n" }, undefined],
    [{ "docs-site/go.mod": "", "src/examples/go.mod": "", "lib/.git": "", "lib/a/go.mod": "" }, "npm test"],
    [{ ...SERVER, ...npm({ test: "node --test && go test -C ./server ./..." }) }, "npm test"],
    [{ ...SERVER, ".gitignore": "/server/\n" }, "npm test"],
    [{ ...SERVER, "server/.git": "gitdir: ../.git/modules/server" }, "npm test"],
    [{ "examples/go.mod": "", "android/build.gradle": "", "notes/requirements.txt": "" }, "npm test"],
  ])
    assert.equal(ordinaryNames([scratchFolder({ ...npm(), ...files })]).commands.test, command, JSON.stringify(files));
});

test("nor one that would leave out a nested module or crate", () => {
  const crates = (top) => ({ "Cargo.toml": top, "crates/core/Cargo.toml": "[package]\n" });
  for (const [files, command] of [
    [{ "go.mod": "", ...SERVER }, undefined],
    [{ "go.mod": "", "tools/go.mod": "" }, "go test ./..."],
    [crates("[package]\n"), undefined],
    [crates("[workspace]\n"), "cargo test"],
    [{ Makefile: "test:\n", ...SERVER }, "make test"],
  ])
    assert.equal(ordinaryNames([scratchFolder(files)]).commands.test, command, JSON.stringify(files));
});

test("nor one that would leave out a tracked project at any depth, unless it is a fixture or a copy", () => {
  const asides = ["a/b/fixtures/c", "a/b/vendor/c", "a/e2e-tests/c", "a/b/template-go", "src/main/resources/c"];
  const files = Object.fromEntries(asides.map((folder) => [`${folder}/go.mod`, ""]));
  const project = scratchProject({ files: { ...npm(), ...files, "packages/app/package.json": "{}" } });
  makeRepository(project);
  assert.equal(ordinaryNames([project.cwd]).commands.test, "npm test");
  shellIn(project)("for d in a/b/c/d packages/app/native; do mkdir -p $d; touch $d/go.mod; done; git add -A");
  const { commands, leftOut } = ordinaryNames([project.cwd]);
  assert.deepEqual([commands.test, leftOut], [undefined, ["a/b/c/d/", "packages/app/native/"]]);

  const maven = scratchProject({ files: { "pom.xml": "", "a/b/c/pom.xml": "", "a/b/d/go.mod": "" } });
  makeRepository(maven);
  assert.deepEqual(ordinaryNames([maven.cwd]).leftOut, ["a/b/d/"]);
});

test("a person is told which tests their command must run", async () => {
  const { code, stderr } = await stepgate(scratchProject({ files: { ...npm(), ...SERVER } }), "trust", "fix-bug");
  assert.equal(code, 1);
  assert.match(stderr, /For "test".* It must also run the tests in "server\/"/);
});
