import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { chmodSync, existsSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { parseToml } from "../../src/clients/codex/toml.ts";
import { mergeHooks } from "../../src/clients/setup/hooks.ts";
import { thisCopy } from "../../src/clients/setup/installation.ts";
import { makeRepository } from "../support/git.js";
import { homeWith } from "../support/init.js";
import { scratchFolder, scratchProject, writeFiles } from "../support/scratch.js";
import { dist, startServer, stepgate } from "../support/server.js";
import { setUp } from "./in-process.js";

const pretty = (value, indent = 2) => `${JSON.stringify(value, null, indent)}\n`;
const theirHook = { hooks: [{ type: "command", command: "node /opt/other/dist/cli.js hook" }] };
const DESKTOP = `${
  { darwin: "Library/Application Support", win32: "AppData/Roaming" }[process.platform] ?? ".config"
}/Claude/claude_desktop_config.json`;

const THEIRS = {
  claude: {
    ".claude.json": pretty({ theme: "dark", mcpServers: { other: { command: "x", env: { KEY: "hunter2" } } } }),
    ".claude/settings.json": pretty({ hooks: { Stop: [theirHook] }, permissions: { deny: ["Read(.env)"] } }, "\t"),
  },
  codex: {
    ".codex/config.toml": '# Mine\r\nmodel   = "m" # fast\r\n\r\n[mcp_servers.other]\r\nenv = { KEY = "hunter2" }\r\n',
    ".codex/hooks.json": pretty({ hooks: { Stop: [theirHook] } }, 4).replaceAll("\n", "\r\n"),
  },
  "claude-desktop": { [DESKTOP]: pretty({ globalShortcut: "Alt+Space" }) },
};

for (const [client, theirs] of Object.entries(THEIRS)) {
  test(`${client}: a dry run and a repeat change nothing, and removing gives the user's files back exactly`, async () => {
    const home = homeWith(theirs);
    const { stdout } = await home.init(client, "--dry-run");
    assert.match(stdout, /\+.*WORKFLOWS_TOOLS/);
    assert.doesNotMatch(stdout, /hunter2/);
    assert.deepEqual([home.files(), readdirSync(home.cwd)], [theirs, []]);

    await setUp(home, client);
    const once = home.files();
    assert.notDeepEqual(once, theirs);
    assert.match((await home.init(client)).stdout, /set up already/);
    assert.deepEqual(home.files(), once);

    await home.init(client, "--remove");
    assert.deepEqual(home.files(), theirs);
  });
}

test("Claude Code gets the server by absolute paths, the step tools alone, the hooks and the rules", async () => {
  const home = homeWith(THEIRS.claude);
  await setUp(home, "claude");
  assert.deepEqual(home.json(".claude.json").mcpServers.stepgate, {
    type: "stdio",
    command: thisCopy(process.env).node,
    args: [dist("server.js")],
    env: { WORKFLOWS_TOOLS: "steps", WORKFLOWS_REPLIES: "brief" },
  });
  const { hooks, permissions } = home.json(".claude/settings.json");
  assert.deepEqual(Object.keys(hooks).sort(), ["PostToolUse", "PreToolUse", "SessionStart", "Stop", "SubagentStop"]);
  assert.deepEqual(hooks.Stop[0], theirHook);
  for (const command of ["approve", "waive", "trust", "rewind", "delete", "resume", "token"])
    assert.ok(permissions.deny.includes(`Bash(stepgate ${command} *)`));
  assert.equal(permissions.allow.length, 6);
});

test("Codex must wait for the server, and is given our variables by name only", async () => {
  const codexHome = scratchFolder();
  const home = homeWith({}, { env: { CODEX_HOME: codexHome, WORKFLOW_SECRET_KEY: "hunter2" } });
  await setUp(home, "codex");
  const text = readFileSync(join(codexHome, "config.toml"), "utf8");
  const { required, env_vars } = parseToml(text).mcp_servers.stepgate;
  assert.equal(required, true);
  for (const name of ["WORKFLOWS_RUNS_DIR", "MEMORY_DB_HOST", "WORKFLOW_SECRET_KEY", "STEPGATE_AGENT", "https_proxy"])
    assert.ok(env_vars.includes(name));
  assert.doesNotMatch(text, /hunter2/);
  assert.deepEqual(home.files(), {});
});

test("a repeat keeps the tools that were chosen, and an unknown set is wrong usage", async () => {
  const home = homeWith({});
  await home.init("claude", "--tools", "memory, steps");
  await setUp(home, "claude");
  assert.equal(home.json(".claude.json").mcpServers.stepgate.env.WORKFLOWS_TOOLS, "steps,memory");
  assert.equal((await home.init("claude", "--tools", "steps,memroy")).code, 2);
});

test("after a move, the old copy's hooks and rules are replaced, and the user's additions stay", async () => {
  const [moved, fresh] = [homeWith({}), homeWith({})];
  await setUp(fresh, "claude");
  const elsewhere = (file) => fresh.text(file).replaceAll(dist(""), "/old/place/dist/");
  const servers = JSON.parse(elsewhere(".claude.json"));
  servers.mcpServers.stepgate.env.WORKFLOWS_PORT = "8000";
  writeFiles(moved.home, {
    ".claude.json": pretty(servers),
    ".claude/settings.json": elsewhere(".claude/settings.json"),
  });

  await setUp(moved, "claude");
  const [is, should] = [moved, fresh].map((home) => home.json(".claude/settings.json"));
  assert.deepEqual(is.hooks, should.hooks);
  assert.deepEqual(is.permissions.deny.sort(), should.permissions.deny.sort());
  const { args, env } = moved.json(".claude.json").mcpServers.stepgate;
  assert.deepEqual([args, env.WORKFLOWS_PORT], [[dist("server.js")], "8000"]);
});

test("a settings file that cannot be understood is named, and no file is changed", async () => {
  const cases = [
    ["claude", ".claude/settings.json", '{"hooks": {},}'],
    ["claude", ".claude/settings.json", '{"permissions": {"deny": "all"}}'],
    ["codex", ".codex/config.toml", "model = "],
  ];
  for (const [client, file, text] of cases) {
    const home = homeWith({ [file]: text });
    const { code, stderr } = await home.init(client);
    assert.equal(code, 1);
    assert.ok(stderr.includes(join(home.home, file)));
    assert.deepEqual(home.files(), { [file]: text });
  }
});

test("a settings file with a BOM is read, and keeps its link and its mode", async () => {
  const home = homeWith({ "dotfiles/claude.json": '\ufeff{"theme": "dark"}' });
  const [real, link] = [join(home.home, "dotfiles/claude.json"), join(home.home, ".claude.json")];
  chmodSync(real, 0o640);
  symlinkSync(real, link);
  await setUp(home, "claude");
  assert.ok(lstatSync(link).isSymbolicLink());
  assert.equal(statSync(real).mode & 0o777, 0o640);
  assert.deepEqual(Object.keys(home.json("dotfiles/claude.json")), ["theme", "mcpServers"]);
});

test("the starter runs the project's tests, is not trusted unasked, and is never overwritten", async (t) => {
  const home = homeWith({}, { files: { "package.json": '{"scripts": {"test": "node --test"}}' } });
  assert.match((await home.init("claude")).stdout, /\$ npm test\n.*stepgate trust starter/s);
  const server = await startServer(t, home);
  const start = () => server.call("start_workflow", { workflow: "starter", inputs: { task: "Add a flag" } });
  assert.equal((await start()).refused.code, "untrusted_commands");
  await stepgate(home, "trust", "starter");
  assert.match((await start()).active[0].instruction, /Add a flag/);

  assert.match(readFileSync(join(home.cwd, "stepgate.yaml"), "utf8"), /^ {2}test: npm test$/m);
  assert.equal((await stepgate(home, "validate", "stepgate.yaml")).code, 0);

  const mine = { ".workflows/starter.yaml": "mine", "stepgate.yaml": "# mine" };
  writeFiles(home.cwd, mine);
  await home.init("codex");
  for (const [file, text] of Object.entries(mine)) assert.equal(readFileSync(join(home.cwd, file), "utf8"), text);
});

test("init hides no starter from further up, writes none at home, and has none run tests that do not exist", async () => {
  const home = homeWith({}, { files: { "package.json": "{}", "api/a": "" } });
  makeRepository(home);
  await home.init("claude");
  assert.match((await stepgate(home, "trust", "starter")).stdout, /needs no trust/);
  for (const cwd of [join(home.cwd, "api"), home.home]) {
    await stepgate({ ...home, cwd }, "init", "--client", "claude");
    assert.equal(existsSync(join(cwd, ".workflows/starter.yaml")), false);
  }
});

test("Claude Desktop's server works in the project, wherever it is started", async (t) => {
  const home = homeWith({});
  await home.init("claude-desktop");
  const { args } = home.json(DESKTOP).mcpServers.stepgate;
  const { cwd } = scratchProject();
  const client = await startServer(t, { args, cwd, env: home.env });
  const { run_id } = await client.call("start_workflow", { workflow: "starter", inputs: { task: "x" } });
  const status = await client.call("get_run_status", { run_id });
  assert.equal(status.cwd, home.cwd);
});

test("Claude Desktop's server gets the admin token, in a file that only its owner can read", async () => {
  const home = homeWith({ [DESKTOP]: "{}" }, { env: { WORKFLOWS_ADMIN_TOKEN: "hunter2" } });
  assert.doesNotMatch((await home.init("claude-desktop", "--dry-run")).stdout, /hunter2/);
  await setUp(home, "claude-desktop");
  const token = () => home.json(DESKTOP).mcpServers.stepgate.env.WORKFLOWS_ADMIN_TOKEN;
  assert.equal(token(), "hunter2");
  assert.equal(statSync(join(home.home, DESKTOP)).mode & 0o077, 0);

  for (const given of ["changed", undefined]) {
    home.env.WORKFLOWS_ADMIN_TOKEN = given;
    await setUp(home, "claude-desktop");
    assert.equal(token(), "changed");
  }
});

test("a hook's command survives a shell, whatever is in its paths", () => {
  const folder = join(scratchFolder(), "it's $HOME & `more`");
  writeFiles(folder, { "dist/cli.js": "console.log(process.argv[2])" });
  const document = {};
  mergeHooks(document, { installation: { node: process.execPath, dist: join(folder, "dist") } });
  assert.equal(execSync(document.hooks.Stop[0].hooks[0].command, { encoding: "utf8" }), "hook\n");
});
