import assert from "node:assert/strict";
import { appendFileSync, chmodSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { claudeObstacles } from "../../src/clients/claude/obstacles.ts";
import { codexObstacles } from "../../src/clients/codex/setup.ts";
import { readSettings } from "../../src/support/settings.ts";
import { POSIX } from "../gates/gated.js";
import { scratchFolder, scratchProject, writeFiles } from "../support/scratch.js";
import { dist, stepgate } from "../support/server.js";
import { findingsIn, setUp } from "./in-process.js";

async function projectWith(...clients) {
  const project = scratchProject();
  for (const client of clients) await setUp(project, client);
  return project;
}

/** A line for each finding that is not good news. */
async function complaints(project, env) {
  const findings = await findingsIn({ ...project, env: { ...project.env, ...env } });
  const bad = findings.filter(({ level }) => level !== "ok");
  return bad.map(({ level, subject, message }) => `${level} ${subject}: ${message}`).join("\n");
}

function change({ home }, file, alter) {
  const settings = JSON.parse(readFileSync(join(home, file), "utf8"));
  alter(settings);
  writeFileSync(join(home, file), JSON.stringify(settings));
}

test("with no client set up, it says to run init", async () => {
  const { code, stdout } = await stepgate(scratchProject(), "doctor", "--json");
  const {
    healthy,
    findings: [{ level, subject, message }],
  } = JSON.parse(stdout);
  assert.deepEqual([code, healthy, level, subject], [1, false, "problem", "Clients"]);
  assert.match(message, /stepgate init --client/);
});

test("a fresh set-up is healthy, its servers really start, and the check stores nothing", async () => {
  const project = await projectWith("claude", "claude-desktop");
  const { code, stdout } = await stepgate(project, "doctor");
  assert.equal(code, 0);
  assert.equal(stdout.match(/The server starts, with 6 tools/g).length, 2);
  assert.doesNotMatch(stdout, /^(warning|problem)/m);
  assert.equal(existsSync(project.runsDir), false);
});

test("Codex is warned about until it trusts each of our hooks, whatever others it trusts", async () => {
  const project = await projectWith("codex");
  const trust = (folder, ...events) => {
    const keys = events.map((event) => JSON.stringify(`${join(folder, ".codex", "hooks.json")}:${event}:0:0`));
    const tables = keys.map((key) => `[hooks.state.${key}]\ntrusted_hash = "sha256:0"\n`);
    appendFileSync(join(project.home, ".codex/config.toml"), tables.join(""));
  };
  const others = ["pre_tool_use", "post_tool_use", "session_start", "subagent_stop"];
  trust(project.cwd, ...others, "stop");
  trust(project.home, ...others);
  assert.match(await complaints(project), /^warning Codex: .*trust Stepgate's hooks under \/hooks/);
  trust(project.home, "stop");
  assert.equal(await complaints(project), "");
  appendFileSync(join(project.home, ".codex/config.toml"), "enabled = false\n");
  assert.match(await complaints(project), /^warning Codex: .*switched off/);
});

test("a runs folder that is given before the hook's command counts as the hook's", async () => {
  const project = await projectWith("claude");
  change(project, ".claude.json", ({ mcpServers }) =>
    Object.assign(mcpServers.stepgate.env, { WORKFLOWS_RUNS_DIR: "~/elsewhere" }),
  );
  change(project, ".claude/settings.json", ({ hooks }) => {
    for (const [
      {
        hooks: [hook],
      },
    ] of Object.values(hooks))
      hook.command = `WORKFLOWS_RUNS_DIR="$HOME/elsewhere" ${hook.command}`;
  });
  const text = await complaints(project);
  assert.match(text, /^warning Claude Code: The server keeps runs where this command does not look[^\n]*$/);
});

test("a runs folder that is given before the server's command counts as the server's", POSIX, async () => {
  const project = await projectWith("claude");
  change(project, ".claude.json", ({ mcpServers: { stepgate: entry } }) => {
    entry.args = [`WORKFLOWS_RUNS_DIR=${join(project.home, "elsewhere")}`, entry.command, ...entry.args];
    entry.command = "env";
  });
  assert.match(await complaints(project), /^problem Claude Code: .*where the hooks .* do not look/);
});

test("a server in a container is not taken for the copy that this machine's hooks should run", POSIX, async () => {
  const docker = join(
    scratchFolder({ docker: `#!/bin/sh\nexec '${process.execPath}' '${dist("server.js")}'\n` }),
    "docker",
  );
  chmodSync(docker, 0o755);
  const project = await projectWith("claude");
  const args = ["exec", "-i", "-e", "WORKFLOWS_RUNS_DIR=/data", "dev", "node", "/app/dist/server.js"];
  change(project, ".claude.json", ({ mcpServers }) => Object.assign(mcpServers.stepgate, { command: docker, args }));
  assert.equal(await complaints(project), "");
});

test("an administrator's settings that switch the set-up off are named", () => {
  const { env, cwd, home } = scratchProject();
  const request = { settings: readSettings(env, cwd), installation: "PATH" };
  const under = (files) => claudeObstacles(request, join(home, "settings.json"), scratchFolder(files)).join("\n");
  const managed = (settings, more) => under({ "managed-settings.json": JSON.stringify(settings), ...more });
  assert.match(managed({ allowManagedHooksOnly: true }), /^No hook runs.*allowManagedHooksOnly in .*managed-settings/);
  assert.match(managed({ disableAllHooks: true }), /^No hook runs.*administrator/);
  assert.match(managed({ allowManagedPermissionRulesOnly: true }), /^The rules .* are ignored/);
  assert.match(managed({ strictPluginOnlyCustomization: true }), /not start the server.*\nNo hook runs/);
  assert.match(managed({ strictPluginOnlyCustomization: ["hooks"] }), /^No hook runs/);
  assert.match(managed({}, { "managed-settings.d/10.json": '{"allowManagedHooksOnly": true}' }), /10\.json/);
  assert.match(under({ "managed-mcp.json": "{}" }), /not start the server/);

  const hooks = { Stop: [{ hooks: [{ type: "command", command: "stepgate hook" }] }] };
  assert.equal(managed({ allowManagedHooksOnly: true, hooks, strictPluginOnlyCustomization: ["skills"] }), "");
  const undone = { "managed-settings.d/10.json": '{"allowManagedHooksOnly": false}' };
  assert.equal(managed({ allowManagedHooksOnly: true }, undone), "");

  const requirements = join(scratchFolder({ file: "allow_managed_hooks_only = true" }), "file");
  assert.match(codexObstacles(request, requirements).join(), /^No hook runs.*administrator/);
});

test("a node that has gone and a missing hook are problems, and the advice mends them", async () => {
  const project = await projectWith("claude");
  change(project, ".claude.json", ({ mcpServers }) => {
    mcpServers.stepgate.command = join(project.home, "old-node");
  });
  change(project, ".claude/settings.json", ({ hooks }) => delete hooks.Stop);
  const text = await complaints(project);
  assert.match(text, /^problem .*does not start: .*old-node.*stepgate init --client claude.*hooks .* are missing/s);

  await setUp(project, "claude");
  assert.equal(await complaints(project), "");
});

test("a server that refuses its settings is quoted", async () => {
  const project = await projectWith("claude");
  change(project, ".claude.json", ({ mcpServers }) => Object.assign(mcpServers.stepgate.env, { WORKFLOWS_PORT: "x" }));
  assert.match(await complaints(project), /does not start: .*WORKFLOWS_PORT must be/);
});

test("hooks that are switched off, or that look in another runs folder than the server, are found", async () => {
  const project = await projectWith("claude");
  writeFiles(project.cwd, { ".claude/settings.json": '{"disableAllHooks": true}' });
  change(project, ".claude.json", ({ mcpServers }) =>
    Object.assign(mcpServers.stepgate.env, { WORKFLOWS_RUNS_DIR: "~/elsewhere" }),
  );
  assert.match(await complaints(project), /disableAllHooks.*\nproblem .*where the hooks .* do not look/);
});

test("every fault is reported at once: settings, store, workflows and memory", async () => {
  const project = await projectWith();
  await setUp(project, "claude", { tools: ["steps", "memory"] });
  writeFiles(project.home, { ".codex/config.toml": "model = ", file: "", "memory.db": "not a database, ".repeat(99) });
  writeFiles(project.cwd, {
    ".workflows/broken.yaml": "name: broken\nsteps:\n  - id: a\n    verfy: x\n",
    ".workflows/gated.yaml": "name: gated\nsteps: [{id: a, verify: x}]\n",
  });
  const text = await complaints(project, { WORKFLOWS_RUNS_DIR: "~/file", MEMORY_DB_PATH: "~/memory.db" });
  assert.match(text, /^problem Codex: .*config\.toml/m);
  assert.match(text, /^problem Runs: .*\n.*WORKFLOWS_RUNS_DIR/m);
  assert.match(text, /^problem Workflows: .*broken\.yaml.*\n.*"verify"/m);
  assert.match(text, /^warning Workflows: .*stepgate trust "gated"/m);
  assert.match(text, /^problem Memory: /m);
});
