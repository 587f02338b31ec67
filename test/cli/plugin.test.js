// The Claude Code plugin, without the client. test/clients/plugin.js has it with the real one.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { test } from "node:test";
import { COMMANDS, pluginFiles } from "../../scripts/plugin.js";
import { hasOtherServer } from "../../src/clients/claude/plugin.ts";
import { STEP_TOOL_NAMES } from "../../src/clients/watched.ts";
import { readSettings } from "../../src/support/settings.ts";
import { POSIX } from "../gates/gated.js";
import { eventually } from "../support/eventually.js";
import { conversation } from "../support/hook.js";
import { homeWith, installIn } from "../support/init.js";
import { scratchFolder, scratchProject, writeFiles } from "../support/scratch.js";
import { dist, startServer } from "../support/server.js";
import { askHook, findingsIn, setUp } from "./in-process.js";

const manifest = JSON.parse(readFileSync(".claude-plugin/plugin.json", "utf8"));
const PREFIX = `mcp__plugin_${manifest.name}_${Object.keys(manifest.mcpServers)}__`;
const ENABLED = {
  ".claude/plugins/installed_plugins.json": JSON.stringify({ plugins: { "stepgate@stepgate": [{ scope: "user" }] } }),
  ".claude/settings.json": JSON.stringify({ enabledPlugins: { "stepgate@stepgate": true } }),
};

test("the plugin's files are current; if not, run npm run generate", async () => {
  const files = await pluginFiles();
  const read = (file, text) => (file.endsWith(".json") ? JSON.parse(text) : text);
  for (const [file, text] of Object.entries(files))
    assert.deepEqual(read(file, readFileSync(file, "utf8")), read(file, text), file);
  for (const name of readdirSync(COMMANDS)) assert.ok(files[`${COMMANDS}/${name}`], name);
});

test("it has no command for a workflow whose tools its server lacks", () => {
  assert.match(readFileSync("examples/learn-from-the-past.yaml", "utf8"), /^tools: \[memory\]/m);
  assert.ok(!existsSync(`${COMMANDS}/learn-from-the-past.md`));
});

test("its hook sees all that init's does, under both names of each tool", async () => {
  const project = homeWith({});
  await setUp(project, "claude");
  const { hooks } = project.json(".claude/settings.json");
  assert.deepEqual(Object.keys(manifest.hooks), Object.keys(hooks));
  for (const [event, [{ matcher }]] of Object.entries(hooks)) {
    const ofPlugin = manifest.hooks[event][0].matcher;
    if (!matcher) assert.equal(ofPlugin, undefined);
    for (const tool of matcher?.slice(2, -2).split("|") ?? [])
      for (const name of [tool, tool.replace("mcp__stepgate__", PREFIX)]) assert.match(name, new RegExp(ofPlugin));
  }
});

test("the hook allows the plugin's step tools and no others, and none that plan mode refuses", async () => {
  const { uses } = conversation(scratchProject(), "a", {}, askHook);
  const decision = async (...args) => (await uses(...args))?.permissionDecision;
  for (const tool of STEP_TOOL_NAMES) {
    assert.match(PREFIX + tool, new RegExp(manifest.hooks.PreToolUse[0].matcher));
    assert.equal(await decision(PREFIX + tool, {}), "allow");
  }
  for (const tool of [`${PREFIX}execute_workflow`, "mcp__plugin_other_other__list_runs", "mcp__stepgate__list_runs"])
    assert.equal(await decision(tool, {}), undefined);
  assert.equal(await decision(`${PREFIX}start_workflow`, {}, { permission_mode: "plan" }), undefined);
});

test("of the plugin's hook and init's, one holds the agent", async (t) => {
  const project = scratchProject();
  const run = await (await startServer(t, project)).start({ name: "a", steps: [{ id: "a" }] });
  const [ofPlugin, ofInit] = [["--plugin"], []].map((hookArgs) => conversation({ ...project, hookArgs }, "a"));
  await ofPlugin.send("PostToolUse", { tool_name: `${PREFIX}start_workflow`, tool_response: JSON.stringify(run) });
  assert.match(await ofPlugin.start("resume"), /driving a workflow/);
  assert.equal(await ofInit.start("resume"), undefined);
  assert.equal((await Promise.all([ofPlugin.stop(), ofInit.stop()])).filter(Boolean).length, 1);
});

test("its server gives way only to one that Claude Code will start", () => {
  const entry = (folder) => ({ mcpServers: { stepgate: { command: "node", args: [join(folder, "server.js")] } } });
  const [there, gone] = [entry(dist("")), entry(join(scratchFolder(), "dist"))];
  const givesWay = (account, files = {}, prepare) => {
    const { cwd, home, env } = scratchProject({ env: { PATH: "" } });
    const texts = (all) =>
      Object.fromEntries(Object.entries(all).map(([name, value]) => [name, JSON.stringify(value)]));
    const { here, ...rest } = account;
    writeFiles(home, texts({ ".claude.json": { ...rest, projects: { [cwd.replaceAll("\\", "/")]: here } } }));
    writeFiles(cwd, texts(files));
    prepare?.(cwd, home);
    return hasOtherServer({ settings: readSettings(env, cwd), project: cwd });
  };
  const team = { ".mcp.json": there, "package.json": { devDependencies: { stepgate: "*" } } };
  const declined = { ...team, ".claude/settings.local.json": { disabledMcpjsonServers: ["stepgate"] } };
  const spoil = (_, home) => writeFiles(home, { ".claude.json": "{" });
  assert.deepEqual(
    [givesWay(there), givesWay({ here: there }), givesWay({}, team, installIn), givesWay(there, declined)],
    [true, true, true, true],
  );
  assert.equal(givesWay({}), false);
  assert.equal(givesWay(gone), false);
  assert.equal(givesWay({ ...there, here: { disabledMcpServers: ["stepgate"] } }), false);
  assert.equal(givesWay(there, team), false, "The project's entry hides the account's, and is not installed.");
  assert.equal(givesWay({}, declined, installIn), false);
  assert.equal(givesWay(there, {}, spoil), false);
});

test("doctor knows the plugin, alone and beside init", async () => {
  const project = homeWith(ENABLED);
  const ofClients = async () =>
    (await findingsIn(project))
      .filter(({ subject }) => /^Cl(aude|ients)/.test(subject))
      .map(({ level, message }) => `${level}: ${message}`)
      .join("\n");
  const locally = (value) => writeFiles(project.cwd, { ".claude/settings.local.json": JSON.stringify(value) });
  assert.equal(await ofClients(), "ok: The server starts, with 6 tools, and the hook runs.");
  locally({ disableAllHooks: true });
  assert.match(await ofClients(), /warning: No hook runs.*a person's commands.*Take disableAllHooks out/);
  locally({ enabledPlugins: { "stepgate@stepgate": false } });
  assert.match(await ofClients(), /^problem: Stepgate is registered neither/);
  locally({});
  await setUp(project, "claude");
  assert.match(await ofClients(), /^(ok: .*\n){2}ok: It adds its commands/);
});

/** The plugin's launcher, with a build that counts its starts and waits for the file `go`. */
function launcherWith(ending) {
  const root = scratchFolder({
    "package.json": '{ "type": "module" }',
    "scripts/prepare.js": `import * as fs from "node:fs";
      fs.appendFileSync("builds", "x");
      while (!fs.existsSync("go")) await new Promise((resolve) => setTimeout(resolve, 10));
      ${ending}`,
  });
  for (const file of ["bin/stepgate", "plugin/installed.js", "plugin/own-copy.js"]) cpSync(file, join(root, file));
  const start = (command, PATH = "") => {
    let child;
    const ended = new Promise((resolve) => {
      child = execFile(
        process.execPath,
        [join(root, "bin/stepgate"), ...command.split(" ")],
        { env: { PATH } },
        (error, out, err) => resolve(`${error?.code ?? 0} ${out}${err}`.trim()),
      );
    });
    return Object.assign(ended, { kill: () => child.kill("SIGKILL") && ended });
  };
  const builds = () => (existsSync(join(root, "builds")) ? readFileSync(join(root, "builds"), "utf8").length : 0);
  return { root, start, builds, go: () => writeFiles(root, { go: "" }) };
}
const hookOf = (event) => manifest.hooks[event][0].hooks[0].args.slice(1).join(" ");
const BUILDS = `fs.mkdirSync("dist/types", { recursive: true });
  fs.writeFileSync("dist/cli.js", "console.log('own', process.argv[2])");
  fs.writeFileSync("dist/types/index.d.ts", "");`;

test("servers share one build, which outlives the one that began it, and no command runs before it", async (t) => {
  const { root, start, builds, go } = launcherWith(BUILDS);
  t.after(go);
  const first = start("mcp");
  await eventually(() => builds() === 1 && readFileSync(join(root, "plugin/build.lock"), "utf8").includes(" "));
  await first.kill();
  const others = [start("mcp"), start("mcp")];
  assert.match(await start("approve"), /^1 The Stepgate plugin is not built yet/);
  assert.equal(await start("hook"), "0");
  const hook = start(hookOf("SessionStart"));
  go();
  assert.deepEqual(await Promise.all([...others, hook]), ["0 own mcp", "0 own mcp", "0 own hook"]);
  assert.equal(builds(), 1);
});

test("a failed build is told of, blocks no agent, and is tried again, even past a dead process's lock", async () => {
  const { root, start, builds, go } = launcherWith(
    `if (!fs.existsSync("mended")) throw new Error("No network"); ${BUILDS}`,
  );
  go();
  assert.match(await start("mcp"), /^1 The Stepgate plugin did not build.*No network/s);
  assert.match(await start(hookOf("SessionStart")), /^1 .*build\.log/);
  writeFiles(root, { mended: "", "plugin/build.lock": "99999999" });
  assert.deepEqual([await start("mcp"), builds()], ["0 own mcp", 2]);
});

test("with no server to build it, the hooks of a turn say nothing", async () => {
  const { start } = launcherWith(BUILDS);
  for (const event of ["PreToolUse", "PostToolUse", "Stop", "SubagentStop"])
    assert.equal(await start(hookOf(event)), "0");
});

test("a build keeps whole packages, and not those of an install that was cut short", async () => {
  for (const isWhole of [true, false]) {
    const { root, start, go } = launcherWith(BUILDS);
    go();
    writeFiles(root, { "node_modules/esbuild/a": "", ...(isWhole && { "node_modules/.package-lock.json": "" }) });
    assert.deepEqual([await start("mcp"), existsSync(join(root, "node_modules"))], ["0 own mcp", isWhole]);
  }
});

test("its own copy sets no client up, since an update would leave that set-up behind", async () => {
  const { start, go } = launcherWith(BUILDS);
  go();
  await start("mcp");
  assert.match(await start("init --project --git-hook"), /^1 Init needs Stepgate installed with npm/);
  assert.equal(await start("init --client claude --remove"), "0 own init");
});

test("it runs the stepgate that npm put on PATH, past its own command and a project's", POSIX, async () => {
  const { root, start, builds } = launcherWith(BUILDS);
  const prefix = scratchFolder({ "dist/cli.js": "console.log('installed', process.argv[2])" });
  symlinkSync(join(prefix, "dist/cli.js"), join(prefix, "stepgate"));
  const project = scratchFolder({ "dist/cli.js": "console.log('project')", "node_modules/.bin/other": "" });
  symlinkSync(join(project, "dist/cli.js"), join(project, "node_modules/.bin/stepgate"));
  const PATH = [join(root, "bin"), join(project, "node_modules/.bin"), prefix].join(delimiter);
  assert.deepEqual([await start("mcp", PATH), builds()], ["0 installed mcp", 0]);
  rmSync(join(prefix, "dist"), { recursive: true });
  assert.match(await start("runs", PATH), /not built yet/);
});
