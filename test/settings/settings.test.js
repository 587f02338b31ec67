import assert from "node:assert/strict";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { readSettings, SettingError } from "../../src/support/settings.ts";

const [home, cwd] = [resolve("/home/someone"), resolve("/project")];
const read = (env) => readSettings({ HOME: home, USERPROFILE: home, ...env }, cwd);

test("with nothing set, runs are files in the home folder and the dashboard is on loopback", () => {
  const { runsDir, databaseUrl, tools, http } = read({});
  assert.deepEqual([runsDir, databaseUrl], [join(home, ".workflow-runs"), undefined]);
  assert.deepEqual(tools, ["steps", "automation", "memory"]);
  assert.deepEqual([http.dashboard, http.host, http.port, http.token], [true, "127.0.0.1", 7777, undefined]);
});

test("values are read as people type them, and an empty one is unset", () => {
  const { runsDir, templatePaths, tools, http } = read({
    WORKFLOWS_RUNS_DIR: "~/runs",
    WORKFLOWS_TEMPLATE_PATHS: " flows, ~/more ,",
    WORKFLOWS_TOOLS: "Steps, memory",
    WORKFLOWS_DASHBOARD: "OFF",
    WORKFLOWS_PORT: " 0 ",
    WORKFLOWS_HOST: "",
  });
  assert.deepEqual([runsDir, ...templatePaths], [join(home, "runs"), join(cwd, "flows"), join(home, "more")]);
  assert.deepEqual([tools, http.dashboard, http.port, http.host], [["steps", "memory"], false, 0, "127.0.0.1"]);
});

for (const [name, value] of [
  ["WORKFLOWS_PORT", "http"],
  ["WORKFLOWS_PORT", "65536"],
  ["WORKFLOWS_PORT", "1.5"],
  ["WORKFLOWS_DASHBOARD", "maybe"],
  ["WORKFLOWS_TOOLS", "steps,stpes"],
  ["WORKFLOWS_LOG_LEVEL", "loud"],
  ["WORKFLOWS_JOB_QUEUE_WORKERS", "0"],
]) {
  test(`${name}=${value} is refused by name`, () => {
    assert.throws(
      () => read({ [name]: value }),
      (error) => error instanceof SettingError && error.message.includes(name) && error.message.includes(value),
    );
  });
}

test("a malformed database URL is refused without showing its password", () => {
  assert.throws(
    () => read({ WORKFLOWS_DATABASE_URL: "mysql://me:hunter2@127.0.0.1/runs" }),
    ({ message }) => message.includes("WORKFLOWS_DATABASE_URL") && !message.includes("hunter2"),
  );
});
