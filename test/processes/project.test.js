import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { POSIX } from "../gates/gated.js";
import { makeRepository, shellIn } from "../support/git.js";
import { scratchFolder, scratchProject, writeFiles } from "../support/scratch.js";
import { startServer, stepgate } from "../support/server.js";

const CHECKED = "name: checked\nsteps: [{id: a, verify: {use: test}, protect: {use: tests}}, {id: b, approval: true}]";
const PROJECT = "commands: {test: pwd >> log}\nfiles: {tests: [checks/**]}\n";
const codeOf = ({ refused }) => refused?.code;

function monorepo(more) {
  const files = { ".workflows/checked.yaml": CHECKED, "stepgate.yaml": PROJECT, ".gitignore": "log\n" };
  const top = scratchProject({ files: { ...files, "checks/a": "a", "packages/api/a": "a", ...more } });
  makeRepository(top);
  return { top, api: { ...top, cwd: join(top.cwd, "packages/api") } };
}

test("a server in a subfolder finds the repository's workflows, and the nearest wins", POSIX, async (t) => {
  const own = (name, id) => `name: ${name}\nsteps: [{id: ${id}}]`;
  const { top, api } = monorepo({
    ".workflows/review.yaml": own("review-change", "ours"),
    ".workflows/both.yaml": own("both", "far"),
    "packages/api/.workflows/both.yaml": own("both", "near"),
  });
  const server = await startServer(t, api);
  const start = async (workflow, cwd) => {
    const run = await server.call("start_workflow", { workflow, cwd });
    return [run.active[0].id, run.cwd];
  };
  assert.deepEqual(await start("review-change"), ["ours", top.cwd]);
  assert.deepEqual(await start("both"), ["near", api.cwd]);
  assert.deepEqual(await start("both", "../../checks"), ["near", join(top.cwd, "checks")]);
});

test("the home folder's .workflows is never a project's, even under Git", POSIX, async () => {
  const project = scratchProject();
  writeFiles(project.home, { ".workflows/stray.yaml": "name: stray\nsteps: [{id: a}]", "code/a": "" });
  makeRepository({ ...project, cwd: project.home });
  for (const cwd of [project.home, join(project.home, "code")])
    assert.doesNotMatch((await stepgate({ ...project, cwd }, "workflows")).stdout, /stray/);
});

test("names belong to the folder of stepgate.yaml, and are fixed when the run starts", POSIX, async (t) => {
  const { top, api } = monorepo();
  await stepgate(top, "trust", "checked");
  const server = await startServer(t, api);
  const run = await server.call("start_workflow", { workflow: "checked", cwd: "." });
  assert.deepEqual(
    [run.cwd, run.active[0].verify, run.active[0].protect],
    [api.cwd, ["pwd >> log"], ["../../checks/**"]],
  );
  writeFiles(top.cwd, { "stepgate.yaml": "commands: {test: 'true'}\nfiles: {tests: none}", "checks/a": "changed" });
  assert.match((await server.report(run, "a")).active[0].feedback, /checks\/a \(changed\)/);
  writeFiles(top.cwd, { "checks/a": "a" });
  await server.report(run, "a");
  assert.equal(readFileSync(join(top.cwd, "log"), "utf8"), `${top.cwd}\n`);
  assert.equal(codeOf(await server.call("start_workflow", { workflow: "checked" })), "untrusted_commands");
});

test("a grant holds in every worktree, and covers every gate but no wording", POSIX, async (t) => {
  const { top, api } = monorepo({ ".workflows/other.yaml": "name: other\nsteps: [{id: a, verify: 'make | tail'}]" });
  const { stdout } = await stepgate(api, "trust", "--all");
  assert.match(stdout, /protects checks\/\*\*\n {4}\$ pwd >> log\n.*\$ make \| tail\n.*Trusted "checked" and "other"/s);
  const cwd = join(scratchFolder(), "tree");
  shellIn(top)(`git worktree add -q ${cwd}`);
  const server = await startServer(t, { ...top, cwd });
  await server.report(await server.start(CHECKED.replace("id: a,", "id: a, instruction: New,")), "a");
  assert.equal(readFileSync(join(cwd, "log"), "utf8"), `${cwd}\n`);
  for (const gate of [", protect: {use: tests}", ", approval: true"])
    assert.equal(codeOf(await server.start(CHECKED.replace(gate, ""))), "untrusted_commands");
});

test("the refusal's own command grants what a run in another kind of project needs", POSIX, async (t) => {
  const project = scratchProject({ files: { "package.json": "{}", "tool/go.mod": "" } });
  makeRepository(project);
  await stepgate(project, "trust", "fix-bug");
  const server = await startServer(t, project);
  const start = () => server.call("start_workflow", { workflow: "fix-bug", inputs: { bug: "x" }, cwd: "tool" });
  const [, command] = /`stepgate (.*?)`/.exec((await start()).refused.message);
  assert.match((await stepgate(project, ...command.split(" "))).stdout, /\$ go test/);
  assert.equal(codeOf(await start()), undefined);
});

test("a name that nothing gives, or a broken stepgate.yaml, refuses the start and says what to write", async (t) => {
  const project = scratchProject();
  const server = await startServer(t, project);
  const { refused } = await server.start(CHECKED);
  assert.equal(refused.code, "invalid_workflow");
  assert.ok(
    refused.message.includes(`${join(project.cwd, "stepgate.yaml")}.\nFor "test", something like \`commands: { test:`),
  );
  writeFiles(project.cwd, { "stepgate.yaml": "files: {}\ncomands: {}" });
  assert.match(
    (await server.start(CHECKED)).refused.message,
    /stepgate\.yaml does not load:\nline 2, column 1: Unknown key/,
  );
  assert.match((await stepgate(project, "validate", "stepgate.yaml")).stdout, /^stepgate\.yaml:2:1: .*"commands"/);
  assert.equal(codeOf(await server.start("name: plain\nsteps: [{id: a}]")), undefined);
});

test("people and agents can list what can be started, and whether it is trusted", POSIX, async (t) => {
  const { top, api } = monorepo({ ".workflows/bad.yaml": "name: bad" });
  assert.equal((await stepgate(top, "trust", "--all")).code, 1);
  const { stdout } = await stepgate(api, "workflows");
  assert.match(stdout, /^checked +steps +trusted +\.\.\/\.\.\/\.workflows\/checked\.yaml$/m);
  assert.match(stdout, /^fix-bug +steps +untrusted +shipped +bug$/m);
  assert.match(stdout, /bad\.yaml does not load/);
  const listed = JSON.parse((await stepgate(api, "workflows", "--json")).stdout).workflows;
  assert.equal(listed.find(({ name }) => name === "checked").source, "project");

  const { workflows } = await (await startServer(t, api, { WORKFLOWS_TOOLS: "steps" })).call("start_workflow");
  const { trusted, inputs } = workflows.find(({ name }) => name === "fix-bug");
  assert.deepEqual([trusted, inputs.bug.required], [false, true]);
});

test("a setting of the clean checks that is mistyped or misplaced is refused", async () => {
  for (const [text, message] of [
    ["commands:\n  test: make\n  sandbox: off\n", /sandbox is a setting/],
    ["sandbox: none\n", /sandbox must be auto, off, or a map/],
    ["sandbox: { command: [jail], network: true }\n", /takes no other key/],
    ["parallel_checks: 0\n", /parallel_checks/],
  ]) {
    const { code, stdout, stderr } = await stepgate(
      scratchProject({ files: { "stepgate.yaml": text } }),
      "validate",
      "stepgate.yaml",
    );
    assert.deepEqual([code, message.test(stdout + stderr)], [1, true], stdout + stderr);
  }
});
