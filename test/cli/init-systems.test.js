// What init and doctor choose on systems where these tests may not be running.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { managedFolderOn } from "../../src/clients/claude/obstacles.ts";
import { desktopFile } from "../../src/clients/claude-desktop/setup.ts";
import { requirementsFileOn } from "../../src/clients/codex/setup.ts";
import { hookLine } from "../../src/clients/doctor/probe.ts";
import { mergeHooks } from "../../src/clients/setup/hooks.ts";
import { installIn } from "../support/init.js";
import { findProgram } from "../support/programs.js";
import { scratchFolder, scratchProject, writeFiles } from "../support/scratch.js";

const COPY = { node: "C:\\Program Files\\nodejs\\node.exe", dist: "C:\\Users\\O'Neil\\tools\\dist" };
const powerShell = findProgram(["pwsh", "powershell.exe"]);

function stopHookOnWindows(installation, form, command) {
  const document = command ? { hooks: { Stop: [{ hooks: [{ command }] }] } } : {};
  const { platform } = process;
  Object.defineProperty(process, "platform", { value: "win32" });
  try {
    for (let round = 0; round < 2; round++) mergeHooks(document, { installation }, form);
  } finally {
    Object.defineProperty(process, "platform", { value: platform });
  }
  assert.equal(document.hooks.Stop.length, 1);
  return document.hooks.Stop[0].hooks[0];
}

test("on Windows, Claude Code's hook needs no shell and Codex's is PowerShell, also after an earlier release", () => {
  const [node, cli] = ["C:/Program Files/nodejs/node.exe", "C:/Users/O'Neil/tools/dist/cli.js"];
  const called = `& '${node}' 'C:/Users/O''Neil/tools/dist/cli.js' 'hook'`;
  for (const earlier of [undefined, `"${node}" "${cli}" hook`]) {
    const { command, args } = stopHookOnWindows(COPY, "no shell", earlier);
    assert.deepEqual([command, ...args], [node, cli, "hook"]);
    assert.equal(stopHookOnWindows(COPY, "PowerShell", earlier).command, called);
  }
  assert.equal(stopHookOnWindows(COPY, "PowerShell", "$env:A='b'; stepgate hook").command, `$env:A='b'; ${called}`);
  assert.equal(stopHookOnWindows("PATH", "PowerShell").command, "stepgate hook --project");
});

test("PowerShell starts the account's hook and a project's, and hands them the event", { skip: !powerShell }, () => {
  const { cwd, env } = scratchProject();
  const run = (hook, input) =>
    execFileSync(powerShell, hookLine(hook, "win32").slice(1), {
      cwd,
      env: {
        ...env,
        POWERSHELL_TELEMETRY_OPTOUT: "1",
        POWERSHELL_UPDATECHECK: "Off",
        DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: "1",
      },
      input,
      encoding: "utf8",
    });
  const folder = join(scratchFolder(), "it's $HOME & `more`");
  writeFiles(folder, { "dist/cli.js": "process.stdin.pipe(process.stdout)" });
  assert.equal(
    run(stopHookOnWindows({ node: process.execPath, dist: join(folder, "dist") }, "PowerShell"), "event").trim(),
    "event",
  );

  installIn(cwd);
  const event = {
    session_id: "a",
    hook_event_name: "PreToolUse",
    tool_name: "Bash",
    tool_input: { command: "stepgate token" },
  };
  assert.match(run(stopHookOnWindows("dependency", "PowerShell"), JSON.stringify(event)), /"deny"/);
});

test("doctor starts a hook as each system's clients do", () => {
  assert.deepEqual(hookLine({ command: "a b" }, "win32"), ["powershell.exe", "-NoProfile", "-Command", "a b"]);
  assert.deepEqual(hookLine({ command: "a b" }, "darwin"), ["/bin/sh", "-c", "a b"]);
  assert.deepEqual(hookLine({ command: "a b", args: ["c"] }, "win32"), ["a b", "c"]);
});

test("an administrator's settings are looked for where each system keeps them", () => {
  assert.deepEqual(["linux", "darwin", "win32"].map(managedFolderOn), [
    "/etc/claude-code",
    "/Library/Application Support/ClaudeCode",
    "C:\\Program Files\\ClaudeCode",
  ]);
  assert.equal(requirementsFileOn("darwin", {}), "/etc/codex/requirements.toml");
  assert.equal(requirementsFileOn("win32", { ProgramData: "D:\\Data" }), "D:\\Data\\OpenAI\\Codex\\requirements.toml");
});

test("Claude Desktop's file is its package's, where it came from the MSIX installer", () => {
  const settings = { home: scratchFolder({ "AppData/Local/Packages/Other_1/a": "" }), env: {} };
  const under = (folder) => join(settings.home, folder, "Claude/claude_desktop_config.json");
  assert.equal(desktopFile(settings, "darwin"), under("Library/Application Support"));
  assert.equal(desktopFile(settings, "win32"), under("AppData/Roaming"));
  writeFiles(settings.home, { "AppData/Local/Packages/Claude_abc/a": "" });
  assert.equal(desktopFile(settings, "win32"), under("AppData/Local/Packages/Claude_abc/LocalCache/Roaming"));
});
