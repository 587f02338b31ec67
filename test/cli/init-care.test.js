// Init never harms a setting: not what a user added to ours, not another program's write, not the file itself.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import {
  chownSync,
  existsSync,
  linkSync,
  mkdirSync,
  readFileSync,
  rmdirSync,
  statSync,
  symlinkSync,
  utimesSync,
} from "node:fs";
import { delimiter, join } from "node:path";
import { test } from "node:test";
import { planEdit } from "../../src/clients/setup/edit.ts";
import { thisCopy } from "../../src/clients/setup/installation.ts";
import { relaunched } from "../../src/clients/setup/launch.ts";
import { applyEdits } from "../../src/clients/setup/write.ts";
import { eventually } from "../support/eventually.js";
import { filesIn, homeWith } from "../support/init.js";
import { scratchFolder, writeFiles } from "../support/scratch.js";
import { dist } from "../support/server.js";
import { setUp } from "./in-process.js";

const [SERVERS, SETTINGS] = [".claude.json", ".claude/settings.json"];
const [NODE, CLI] = [thisCopy(process.env).node, dist("cli.js")];
const hooked = (...commands) => ({ hooks: commands.map((command) => ({ type: "command", command })) });

test("Node is named by the entry on PATH that leads to it, unless that will not last", async () => {
  const root = scratchFolder({ "other/node": "another program" });
  const [other, passing, versioned, lasting] = ["other", "fnm_multishells/1", "node/20.1.0/bin", "brew/bin"].map(
    (folder) => join(root, folder),
  );
  for (const folder of [passing, versioned, lasting]) {
    mkdirSync(folder, { recursive: true });
    symlinkSync(NODE, join(folder, "node"));
  }
  const home = homeWith({}, { env: { PATH: [other, passing, versioned, lasting].join(delimiter) } });
  await setUp(home, "claude");
  assert.equal(home.json(SERVERS).mcpServers.stepgate.command, join(lasting, "node"));
  assert.equal(home.json(SETTINGS).hooks.Stop[0].hooks[0].command, `${join(lasting, "node")} ${CLI} hook`);
});

test("the server keeps its --cwd, its wrapper and Node's options", async () => {
  const cases = [
    [
      ["stepgate", "mcp", "--cwd", "/p"],
      [NODE, CLI, "mcp", "--cwd", "/p"],
    ],
    [
      ["npx", "-y", "stepgate", "mcp"],
      [NODE, dist("server.js")],
    ],
    [
      ["env", "A=1", "npx", "stepgate@0.1.0", "mcp", "--cwd", "/p"],
      ["env", "A=1", NODE, CLI, "mcp", "--cwd", "/p"],
    ],
    [
      ["node", "/old/dist/server.js", "--transport", "stdio"],
      [NODE, dist("server.js"), "--transport", "stdio"],
    ],
    [
      ["/old/node", "/old/dist/cli.js", "mcp", "--cwd=/p"],
      [NODE, CLI, "mcp", "--cwd=/p"],
    ],
    [
      ["env", "A=1", "node", "--no-warnings", "/old/dist/server.js"],
      ["env", "A=1", NODE, "--no-warnings", dist("server.js")],
    ],
    [
      ["node", "-r", "dotenv/config", "/old/dist/server.js"],
      [NODE, "-r", "dotenv/config", dist("server.js")],
    ],
    [
      ["mise", "exec", "node@22", "--", "stepgate", "mcp"],
      ["mise", "exec", "node@22", "--", NODE, dist("server.js")],
    ],
    [
      ["bun", "run", "/old/dist/server.js"],
      [NODE, dist("server.js")],
    ],
    [
      ["npx", "-p", "stepgate", "stepgate", "mcp"],
      [NODE, dist("server.js")],
    ],
    [
      ["bash", "-lc", ". ~/.env && exec node /old/dist/server.js"],
      ["bash", "-lc", `. ~/.env && exec ${NODE} ${dist("server.js")}`],
    ],
    [
      ["sh", "-c", 'stepgate mcp --cwd "$PWD" 2>>log'],
      ["sh", "-c", `${NODE} ${CLI} mcp --cwd "$PWD" 2>>log`],
    ],
    [
      ["docker", "exec", "-i", "dev", "node", "/app/dist/server.js"],
      ["docker", "exec", "-i", "dev", "node", "/app/dist/server.js"],
    ],
  ];
  for (const [[command, ...args], expected] of cases) {
    const home = homeWith({ [SERVERS]: JSON.stringify({ mcpServers: { stepgate: { command, args } } }) });
    await setUp(home, "claude");
    const entry = home.json(SERVERS).mcpServers.stepgate;
    assert.deepEqual([entry.command, ...entry.args], expected);
    assert.deepEqual(relaunched(expected, thisCopy(process.env)), expected);
  }
});

test("a script of the user's own that starts the server stays, unless it has gone", async () => {
  const folder = scratchFolder({ "start.sh": "" });
  const registered = async (command, ...args) => {
    const home = homeWith({ [SERVERS]: JSON.stringify({ mcpServers: { stepgate: { command, args } } }) });
    await setUp(home, "claude");
    const entry = home.json(SERVERS).mcpServers.stepgate;
    return [entry.command, ...entry.args];
  };
  for (const words of [[join(folder, "start.sh")], ["sh", join(folder, "start.sh"), "--quiet"]])
    assert.deepEqual(await registered(...words), words);
  for (const broken of [[join(folder, "gone.js"), "--cwd", folder], [CLI]])
    assert.deepEqual(await registered(NODE, ...broken), [NODE, dist("server.js")]);
});

test("after a move, the old hook is replaced also where a shell starts the server", async () => {
  const stepgate = { command: "bash", args: ["-lc", "exec /old/node /old/dist/server.js"] };
  const hooks = {
    Stop: [hooked("/old/node /old/dist/cli.js hook")],
    SessionStart: [hooked("npx stepgate@0.1.0 hook")],
  };
  const home = homeWith({
    [SERVERS]: JSON.stringify({ mcpServers: { stepgate } }),
    [SETTINGS]: JSON.stringify({ hooks }),
  });
  await setUp(home, "claude");
  for (const event of Object.keys(hooks))
    assert.deepEqual(home.json(SETTINGS).hooks[event], [hooked(`${NODE} ${CLI} hook`)]);
});

test("a hook keeps what the user put around its command, and one that only mentions ours is not touched", async () => {
  const mention = "echo 'before stepgate hook'";
  const hooks = {
    Stop: [hooked(mention, `. ~/env && A="b c" '/old dir/node' /old/stepgate/dist/cli.js hook 2>>log`)],
    SessionStart: [hooked("NODE_BIN=node stepgate hook")],
  };
  const home = homeWith({ [SETTINGS]: JSON.stringify({ hooks }) });
  await setUp(home, "claude");
  const { Stop, SessionStart } = home.json(SETTINGS).hooks;
  assert.deepEqual(Stop, [hooked(mention, `. ~/env && A="b c" ${NODE} ${CLI} hook 2>>log`)]);
  assert.deepEqual(SessionStart, [hooked(`NODE_BIN=node ${NODE} ${CLI} hook`)]);
  await setUp(home, "claude", { remove: true });
  assert.deepEqual(home.json(SETTINGS), { hooks: { Stop: [hooked(mention)] } });
});

test("an earlier release's set-up loses the rules that denied mentions, and is shown each tool once", async () => {
  const earlier = {
    matcher: "^(Edit|Write|mcp__stepgate__(start_workflow|report_step_result))$",
    ...hooked(`${NODE} ${CLI} hook`),
  };
  const deny = [
    "Bash(*stepgate approve *)",
    `Bash(*${CLI}* approve *)`,
    "Bash(*mine *)",
    "Bash(stepgate run *--here*)",
  ];
  const home = homeWith({ [SETTINGS]: JSON.stringify({ hooks: { PreToolUse: [earlier] }, permissions: { deny } }) });
  await setUp(home, "claude");
  const { hooks, permissions } = home.json(SETTINGS);
  assert.deepEqual(
    permissions.deny.filter((rule) => rule.startsWith("Bash(*") || rule.includes("--here")),
    ["Bash(*mine *)"],
  );
  assert.deepEqual(hooks.PreToolUse[0], earlier);
  for (const tool of ["Bash", "PowerShell", "Edit", "mcp__stepgate__start_workflow", "mcp__stepgate__rewind"])
    assert.equal(hooks.PreToolUse.filter(({ matcher }) => new RegExp(matcher).test(tool)).length, 1, tool);
});

test("a dry run shows no value of the user's, even from a line that would change", async () => {
  for (const indent of [0, 2]) {
    const { stdout } = await homeWith({ [SERVERS]: JSON.stringify({ key: "hunter2" }, null, indent) }).init(
      "claude",
      "--dry-run",
    );
    assert.match(stdout, /WORKFLOWS_TOOLS/);
    assert.doesNotMatch(stdout, /hunter2/);
  }
});

test("init waits for Claude Code's lock and keeps what was written under it, and breaks a dead one", async () => {
  const home = homeWith({ [SERVERS]: '{"starts": 1}' });
  const lock = join(home.home, `${SERVERS}.lock`);
  mkdirSync(lock);
  const running = home.init("claude");
  await eventually(() => existsSync(join(home.home, SETTINGS)));
  writeFiles(home.home, { [SERVERS]: '{"starts": 2}' });
  rmdirSync(lock);
  assert.equal((await running).code, 0);
  assert.deepEqual([home.json(SERVERS).starts, Object.keys(home.json(SERVERS).mcpServers)], [2, ["stepgate"]]);

  mkdirSync(lock);
  utimesSync(lock, 0, 0);
  await setUp(home, "claude", { remove: true });
  assert.deepEqual([home.files(), existsSync(lock)], [{ [SERVERS]: '{"starts": 2}' }, false]);
});

test("a write that takes no lock, made while ours is being prepared, is kept too", async () => {
  const folder = scratchFolder({ file: "a" });
  const theirs = ["ab", "abc"];
  const edit = planEdit(join(folder, "file"), "ours", (text) => {
    if (theirs.length > 0) writeFiles(folder, { file: theirs.shift() });
    return `${text}!`;
  });
  await applyEdits([edit]);
  assert.deepEqual(filesIn(folder), { file: "abc!" });
});

test("a hard link stays one, and so does a link to a file that is not there yet", async () => {
  const home = homeWith({ "dotfiles/settings": "{}", ".claude/other": "" });
  linkSync(join(home.home, "dotfiles/settings"), join(home.home, SETTINGS));
  symlinkSync("dotfiles/servers", join(home.home, SERVERS));
  await setUp(home, "claude");
  assert.ok(home.json("dotfiles/settings").hooks.Stop && home.json("dotfiles/servers").mcpServers.stepgate);
});

test("as root, a file keeps its owner, and what is new goes to the folder's", {
  skip: process.getuid?.() !== 0,
}, async () => {
  const home = homeWith({ [SERVERS]: '{"a": 1}' });
  for (const path of [home.home, home.cwd, join(home.home, SERVERS)]) chownSync(path, 1234, 5678);
  await home.init("claude");
  const made = [
    ...[SERVERS, ".claude", SETTINGS].map((file) => join(home.home, file)),
    join(home.cwd, ".workflows/starter.yaml"),
  ];
  for (const path of made) assert.deepEqual([statSync(path).uid, statSync(path).gid], [1234, 5678], path);
});

const canMount = spawnSync("unshare", ["-rm", "true"]).status === 0;

/** Runs init where the file of servers is mounted by itself, as in a container. */
function initOnMount({ cwd, env, home }, mode) {
  const script = `mount --bind -o ${mode} "$0" "$0" && exec "$@"`;
  const args = ["-rm", "sh", "-c", script, join(home, SERVERS), NODE, CLI, "init", "--client", "claude"];
  return spawnSync("unshare", args, { cwd, env, encoding: "utf8" });
}

test("a file that is mounted by itself is written, and if it cannot be, no other is", { skip: !canMount }, () => {
  const theirs = { [SERVERS]: '{"a": 1}', [SETTINGS]: '{"permissions": {"deny": []}}' };
  const home = homeWith(theirs);
  const { status, stderr } = initOnMount(home, "ro");
  assert.equal(status, 1);
  assert.match(stderr, /Cannot write .*\.claude\.json: EROFS/);
  assert.deepEqual(home.files(), theirs);

  assert.equal(initOnMount(home, "rw").status, 0);
  assert.deepEqual(Object.keys(home.json(SERVERS)), ["a", "mcpServers"]);
});

test("Codex's file comes back with no last line end, and its server stays optional if the user made it so", async () => {
  const CONFIG = ".codex/config.toml";
  const unended = homeWith({ [CONFIG]: '# Mine\r\nmodel = "m"' });
  await setUp(unended, "codex");
  await setUp(unended, "codex", { remove: true });
  assert.equal(unended.text(CONFIG), '# Mine\r\nmodel = "m"');

  const optional = homeWith({ [CONFIG]: '[mcp_servers.stepgate]\ncommand = "stepgate"\nrequired = false\n' });
  await setUp(optional, "codex");
  assert.match(optional.text(CONFIG), /^required = false$/m);
});

test("the hooks that the docs give to write by hand lack nothing, and see no other server's tools", async () => {
  const [, written] = /^```json\n(\{\n {2}"hooks".*?)^```/ms.exec(readFileSync("docs/clients.md", "utf8"));
  const home = homeWith({ [SETTINGS]: written });
  await setUp(home, "claude");
  const matchers = ({ hooks }) => Object.values(hooks).map((groups) => groups.map(({ matcher }) => matcher));
  assert.deepEqual(matchers(home.json(SETTINGS)), matchers(JSON.parse(written)));
  assert.doesNotMatch("mcp__other__start_workflow", new RegExp(JSON.parse(written).hooks.PreToolUse[0].matcher));
});
