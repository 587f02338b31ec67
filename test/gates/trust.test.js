import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { scratchFolder, scratchProject, writeFiles } from "../support/scratch.js";
import { startServer, stepgate } from "../support/server.js";
import { POSIX } from "./gated.js";

const CHECKED = "name: checked\nsteps: [{id: a, instruction: Do it, verify: pwd > checked}]";
const DEPLOY = "name: deploy\nsteps: [{id: ok, approval: true}, {id: go, type: Shell, inputs: {command: echo go}}]";
const codeOf = ({ refused }) => refused?.code;

test("commands run only once a person has trusted them in this project", async (t) => {
  const project = scratchProject({ files: { ".workflows/checked.yaml": CHECKED } });
  const server = await startServer(t, project);
  const sources = [{ workflow: "checked" }, { path: ".workflows/checked.yaml" }, { yaml: CHECKED }];
  for (const source of sources) {
    const { refused } = await server.call("start_workflow", source);
    assert.equal(refused.code, "untrusted_commands");
    assert.match(refused.message, /Ask the user to .*stepgate trust.*Do not run that yourself/);
  }
  assert.match((await stepgate(project, "trust", "checked")).stdout, /\$ pwd > checked\n\nTrusted "checked"/);
  for (const source of sources) assert.equal(codeOf(await server.call("start_workflow", source)), undefined);

  assert.equal(codeOf(await server.start(CHECKED.replace("Do it", "Do it well"))), undefined);
  assert.equal(codeOf(await server.start(CHECKED.replace("pwd", "id"))), "untrusted_commands");
  const elsewhere = await startServer(t, { ...project, cwd: scratchFolder() });
  assert.equal(codeOf(await elsewhere.start(CHECKED)), "untrusted_commands");
});

test("trust in a server step does not outlive the approval before it", async (t) => {
  const project = scratchProject({ files: { "deploy.yaml": DEPLOY } });
  const server = await startServer(t, project);
  assert.equal(codeOf(await server.start(DEPLOY)), "untrusted_commands");
  assert.match((await stepgate(project, "trust", "deploy.yaml")).stdout, /echo go/);
  assert.equal(codeOf(await server.start(DEPLOY)), undefined);
  assert.equal(codeOf(await server.start(DEPLOY.replace("true", "false"))), "untrusted_commands");
});

test("a shipped workflow needs trust too, and so does a link out of a trusted folder", POSIX, async (t) => {
  const trusted = scratchFolder();
  const files = { "checked.yaml": CHECKED, "package.json": "{}" };
  const project = scratchProject({ files, env: { WORKFLOWS_TEMPLATE_PATHS: trusted } });
  symlinkSync(join(project.cwd, "checked.yaml"), join(trusted, "link.yaml"));
  const server = await startServer(t, project);
  for (const workflow of ["fix-bug", "checked"]) {
    assert.equal(codeOf(await server.call("start_workflow", { workflow })), "untrusted_commands");
  }
});

test("checks run below the project or in another worktree of it, and nowhere else", POSIX, async (t) => {
  const project = scratchProject({ files: { "checked.yaml": CHECKED } });
  const [outside, worktree] = [scratchFolder(), join(scratchFolder(), "other")];
  const git = (...args) => execFileSync("git", args, { ...project, stdio: "ignore" });
  git("init");
  git("-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--allow-empty", "-m", "First");
  git("worktree", "add", worktree);
  writeFiles(project.cwd, { "below/file": "" });
  symlinkSync(outside, join(project.cwd, "link"));
  await stepgate(project, "trust", "checked.yaml");

  const server = await startServer(t, project);
  for (const cwd of [outside, "..", "link"])
    assert.equal(codeOf(await server.start(CHECKED, { cwd })), "invalid_arguments");
  for (const cwd of [join(project.cwd, "below"), worktree]) {
    await server.report(await server.start(CHECKED, { cwd }), "a");
    assert.equal(readFileSync(join(cwd, "checked"), "utf8"), `${cwd}\n`);
  }
  assert.ok(!existsSync(join(project.cwd, "checked")));
});
