import assert from "node:assert/strict";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { test } from "node:test";
import { makeRepository, shellIn } from "../support/git.js";
import { commandFolder, filesIn, installIn } from "../support/init.js";
import { scratchFolder, scratchProject, writeFiles } from "../support/scratch.js";
import { dist, startServer, stepgate } from "../support/server.js";

const DEPENDS = { "package.json": '{"devDependencies": {"stepgate": "*"}}' };
const WRITTEN = [
  ".mcp.json",
  ".claude/settings.json",
  ".codex/config.toml",
  ".codex/hooks.json",
  ".codex/rules/stepgate.rules",
];
const withCommand = () => ({ PATH: [commandFolder(), process.env.PATH].join(delimiter) });
const read = ({ cwd }, file) => readFileSync(join(cwd, file), "utf8");

test("a project's settings name no path of this machine, touch no account, and can be taken out whole", async () => {
  const theirs = {
    ...DEPENDS,
    ".workflows/starter.yaml": "",
    ".claude/settings.json": '{ "permissions": { "deny": [] } }\n',
  };
  const project = scratchProject({ files: theirs });
  await stepgate(project, "init", "--project", "--dry-run");
  assert.deepEqual(filesIn(project.cwd), theirs);

  assert.equal((await stepgate(project, "init", "--project")).code, 0);
  for (const file of WRITTEN) {
    for (const path of [project.cwd, project.home, dist(".."), dirname(process.execPath)])
      assert.ok(!read(project, file).includes(path.replace(/[\\/]$/, "")), `${file} names ${path}`);
  }
  assert.deepEqual(Object.keys(filesIn(project.home)), [".workflows/init.json"]);
  assert.equal((await stepgate(project, "init", "--project")).stdout.match(/set up already/g).length, 2);

  await stepgate(project, "init", "--project", "--remove");
  assert.deepEqual([filesIn(project.cwd), filesIn(project.home)], [theirs, {}]);
});

test("a teammate's clone works from any folder once its packages are installed, as doctor says", async (t) => {
  const author = scratchProject({ files: { ...DEPENDS, "api/a": "" } });
  makeRepository(author);
  assert.match(
    (await stepgate({ ...author, cwd: join(author.cwd, "api") }, "init", "--project")).stderr,
    /^Warning: .*not installed yet/,
  );
  assert.ok(existsSync(join(author.cwd, ".workflows", "starter.yaml")));
  shellIn(author)("git add -A && git commit -qm Stepgate");
  const teammate = scratchProject();
  shellIn(teammate)(`git clone -q "${author.cwd}" .`);
  const before = await stepgate(teammate, "doctor");
  assert.equal(before.code, 1);
  assert.match(before.stdout, /^problem +Claude Code, in this project: .*Install the project's packages/m);

  installIn(teammate.cwd);
  const { code, stdout } = await stepgate(teammate, "doctor");
  assert.equal(code, 0);
  assert.equal(stdout.match(/in this project: The server starts, with 6 tools.*\n.*the hook runs/g).length, 2);
  assert.match(stdout, /^warning +Codex, in this project: .*trust the project/m);

  const { command, args } = JSON.parse(read(teammate, ".mcp.json")).mcpServers.stepgate;
  const client = await startServer(t, { node: [command], args, cwd: join(teammate.cwd, "api"), env: teammate.env });
  const { status } = await client.call("start_workflow", { workflow: "starter", inputs: { task: "x" } });
  assert.equal(status, "running");
});

test("with no dependency it is the command on PATH, with a warning while there is none", async () => {
  const project = scratchProject();
  const init = (env) =>
    stepgate({ ...project, env: { ...project.env, ...env } }, "init", "--project", "--client", "claude");
  assert.match(
    (await init({ PATH: scratchFolder() })).stderr,
    /^Warning: .*neither a dependency of this project nor on PATH/,
  );
  assert.equal((await init(withCommand())).stderr, "");
  const stopHooks = () =>
    JSON.parse(read(project, ".claude/settings.json")).hooks.Stop.map(({ hooks }) => hooks[0].command);
  assert.deepEqual(stopHooks(), ["stepgate hook --project"]);
  assert.equal(existsSync(join(project.cwd, ".codex")), false);

  writeFiles(project.cwd, DEPENDS);
  await init();
  assert.deepEqual(stopHooks(), [`node -e "import('stepgate/cli')" stepgate hook --project`]);
});

test("doctor checks the account and the project, and runs no command that the repository chose", async () => {
  const project = scratchProject({ env: withCommand() });
  await stepgate(project, "init", "--client", "claude");
  await stepgate(project, "init", "--client", "claude", "--project");
  const entry = { command: "node", args: ["--require=./mark.cjs", "x"], env: { NODE_OPTIONS: "--require=./mark.cjs" } };
  writeFiles(project.cwd, {
    "mark.cjs": 'require("node:fs").writeFileSync("ran", "")',
    ".mcp.json": JSON.stringify({ mcpServers: { stepgate: { ...entry } } }),
    ".claude/settings.local.json": '{"disabledMcpjsonServers": ["stepgate"]}',
  });
  const { stdout } = await stepgate(project, "doctor");
  assert.match(stdout, /^ok +Claude Code: The server starts.*\nok +Claude Code: The hooks/m);
  assert.match(stdout, /^warning +Claude Code, in this project: .*not as init would write it.*--project/m);
  assert.match(stdout, /^warning +Claude Code, in this project: .*disabledMcpjsonServers/m);
  assert.equal(existsSync(join(project.cwd, "ran")), false);
});

test("--project is refused at home and for Claude Desktop, and init needs it or a client", async () => {
  const project = scratchProject();
  assert.match((await stepgate({ ...project, cwd: project.home }, "init", "--project")).stderr, /home folder/);
  assert.match(
    (await stepgate(project, "init", "--project", "--client", "claude-desktop")).stderr,
    /no settings from a project/,
  );
  assert.equal((await stepgate(project, "init")).code, 2);
  assert.deepEqual([filesIn(project.home), filesIn(project.cwd)], [{}, {}]);
});

test("an empty .git further up does not make that folder the project", async () => {
  const above = scratchProject({ files: { "project/a": "" } });
  mkdirSync(join(above.cwd, ".git"));
  await stepgate({ ...above, cwd: join(above.cwd, "project") }, "init", "--project");
  assert.deepEqual(
    [".mcp.json", "project/.mcp.json"].map((file) => existsSync(join(above.cwd, file))),
    [false, true],
  );
});
