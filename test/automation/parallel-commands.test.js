// A command that runs beside another is spawned by a helper process, and must behave no differently.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { newOwner, startOf } from "../../src/process/identity.ts";
import { entryArguments } from "../../src/support/entry-points.ts";
import { shell, startAutomation } from "../support/automation.js";
import { eventually } from "../support/eventually.js";
import { scratchFolder, writeFiles } from "../support/scratch.js";

const beside = (...blocks) => [shell("first", "echo $$ > first; until [ -e go ]; do sleep 0.02; done"), ...blocks];
const hasEnded = (pid) => eventually(() => startOf(Number(pid)) === undefined);
const HANGS = "sleep 60 & echo $! $PPID > pids; wait";

test("its output, exit code, time-out, flood and missing program are reported as a lone command's are", async (t) => {
  const { run } = await startAutomation(t);
  const { outputs, failed_blocks } = await run(
    beside(
      shell("text", "printf 'a\\n\u2028é'; echo oops >&2; exit 3"),
      { id: "slow", type: "Shell", inputs: { command: "touch go; sleep 60", timeout: 1 } },
      shell("flood", "yes"),
      { id: "missing", type: "Shell", inputs: { command: "no-such-program", shell: false } },
    ),
    { outputs: { text: "{{ blocks.text.outputs }}" } },
  );
  assert.deepEqual(outputs.text, { exit_code: 3, stdout: "a\n\u2028é", stderr: "oops\n" });
  assert.match(
    failed_blocks.map(({ message }) => message).join("|"),
    /code 3.*\|.*timed out.*\|.*more than 10 MiB.*\|.*was not found/s,
  );
});

async function startHanging(t) {
  const server = await startAutomation(t);
  const result = server.run(beside(shell("second", HANGS))).catch(() => {});
  const [pid, helper] = await eventually(() => server.project.lines("pids")[0]?.split(" "));
  assert.notEqual(Number(helper), server.pid);
  return { server, result, pid, helper };
}

test("it and the helper end with a killed server", async (t) => {
  const { server, pid, helper } = await startHanging(t);
  await server.kill();
  await Promise.all([hasEnded(pid), hasEnded(helper)]);
  writeFiles(server.project.cwd, { go: "" });
  await hasEnded(server.project.read("first"));
});

test("a lost helper crashes its blocks and ends their commands, and the next is served by another", async (t) => {
  const { server, result, pid, helper } = await startHanging(t);
  process.kill(Number(helper), "SIGKILL");
  await hasEnded(pid);
  writeFiles(server.project.cwd, { go: "" });
  assert.match((await result).failed_blocks[0].message, /was lost/);
  assert.equal((await server.run([shell("a", "sleep 0.1"), shell("b", "true")])).failed_blocks, undefined);
});

test("a helper that starts after its server was killed carries out none of the orders left in the pipe", async (t) => {
  const cwd = scratchFolder();
  const dead = { ...newOwner(), pid: spawnSync("true").pid };
  const helper = spawn(process.execPath, [...entryArguments("command-process"), scratchFolder(), JSON.stringify(dead)]);
  t.after(() => helper.kill());
  helper.stdin.write(`${JSON.stringify({ id: 1, command: ["touch", "ran"], cwd, timeoutMs: 5000 })}\n`);
  await eventually(() => helper.exitCode !== null);
  assert.deepEqual([helper.exitCode, readdirSync(cwd)], [0, []]);
});
