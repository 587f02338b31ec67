import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { projectWith, startAutomation } from "../support/automation.js";
import { mockServer } from "../support/mock-server.js";
import { completion, labConfig } from "../support/models.js";
import { writeFiles } from "../support/scratch.js";
import { stepgate } from "../support/server.js";

test("project-checks runs every script, and fails if one does", async () => {
  const project = projectWith([], { npm_config_update_notifier: "false" });
  writeFiles(project.cwd, {
    "package.json": JSON.stringify({ scripts: { lint: "echo lint >> ran", test: "echo test >> ran", bad: "exit 1" } }),
  });
  assert.equal((await stepgate(project, "run", "project-checks")).code, 0);
  assert.deepEqual(project.lines("ran").sort(), ["lint", "test"]);

  const { code, stdout } = await stepgate(project, "run", "project-checks", "--input", 'scripts=["lint", "bad"]');
  assert.equal(code, 1);
  assert.match(JSON.parse(stdout).error, /1 of 2 items failed/);
});

test("release-notes drafts from the commits, asks, and writes the changelog", async (t) => {
  const model = await mockServer(t, () => completion('{"notes": ["Faster.", "Safer."]}'));
  const project = projectWith([], { WORKFLOWS_LLM_CONFIG: "llm.yml" });
  writeFiles(project.cwd, {
    "llm.yml": JSON.stringify(labConfig(model.url, { small: { model: "m" } })),
    "CHANGELOG.md": "## 1.0.0\n",
  });
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=test", "-c", "user.email=test@example.com", ...args], project);
  git("init", "--quiet");
  for (const message of ["Begin", "Speed up the parser"])
    git("commit", "--allow-empty", "--quiet", "--message", message);

  const server = await startAutomation(t, project);
  const paused = await server.call("execute_workflow", {
    workflow: "release-notes",
    inputs: { version: "1.1.0", since: "HEAD~1" },
  });
  assert.equal(model.requests[0].json.messages.at(-1).content, "- Speed up the parser\n");
  assert.match(paused.prompt, /^- Faster\.\n- Safer\.\n/);
  assert.deepEqual((await server.resume(paused, "Yes")).outputs, { written: true });
  assert.equal(project.read("CHANGELOG.md"), "## 1.1.0\n\n- Faster.\n- Safer.\n\n## 1.0.0\n");
});

test("uptime-log records a URL that is down as well as one that is up", async (t) => {
  const { url } = await mockServer(t, (request, response) => {
    response.statusCode = request.url === "/up" ? 200 : 503;
    return {};
  });
  const { stdout } = await stepgate(projectWith(), "run", "uptime-log", "--input", `urls=["${url}/up", "${url}/down"]`);
  assert.deepEqual(JSON.parse(stdout).outputs.uptime, [
    { url: `${url}/down`, percent: 0 },
    { url: `${url}/up`, percent: 100 },
  ]);
});
