// What a hook adds to an agent's turn, against starting Node to do nothing.
import { spawnSync } from "node:child_process";
import { openRuntime } from "../src/runtime/runtime.ts";
import { createLog } from "../src/support/log.ts";
import { readSettings } from "../src/support/settings.ts";
import { compare, copyRun, fromRoot, report, sandbox } from "./harness.js";

const { cwd, env, runsDir } = sandbox();
const settings = readSettings(env, cwd);
const runtime = await openRuntime(settings, createLog(settings), { role: "runner" });

async function runOf(steps, done) {
  const ids = Array.from({ length: steps }, (_, at) => `step-${at}`);
  const yaml = JSON.stringify({ name: "bench", steps: ids.map((id) => ({ id, instruction: `Do ${id}` })) });
  const { run } = await runtime.start({ yaml }, {});
  for (const step of ids.slice(0, done))
    await runtime.report(run.id, { step, status: "success", output: "x".repeat(2048) });
  return run.id;
}
const [driven, finished] = [await runOf(20, 10), await runOf(4, 4)];
await runtime.close();

function node(args, input) {
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { cwd, env, input, encoding: "utf8" });
  if (status !== 0 || stderr) throw new Error(`The hook failed: ${stderr}`);
  return stdout;
}

const hook = (answers, event) => () => {
  const answer = node(
    [fromRoot("dist/cli.js"), "hook"],
    JSON.stringify({ session_id: `driver-${round}`, cwd, ...event }),
  );
  if (answer.includes(driven) !== answers) throw new Error(`Unexpected answer: ${answer}`);
};

// A conversation's stop is blocked only once, so each round ties the run to a new one.
let round = 0;
const inNewConversation = (send) => () => {
  round += 1;
  send();
};

const HOOKS = {
  PreToolUse: inNewConversation(
    hook(false, { hook_event_name: "PreToolUse", tool_name: "Bash", tool_input: { command: "ls" } }),
  ),
  PostToolUse: hook(false, {
    hook_event_name: "PostToolUse",
    tool_name: "mcp__stepgate__report_step_result",
    tool_response: JSON.stringify({ run_id: driven, status: "running" }),
  }),
  "Stop, blocked": hook(true, { hook_event_name: "Stop" }),
  "Stop, unrelated": hook(false, { hook_event_name: "Stop", session_id: "other" }),
  "SessionStart, compacted": hook(true, { hook_event_name: "SessionStart", source: "compact" }),
  "SessionStart, new": hook(true, { hook_event_name: "SessionStart", source: "startup", session_id: "other" }),
};

for (const count of [100, 10_000]) {
  copyRun(runsDir, finished, count - 1);
  const [floor, ...times] = await compare(15, () => node(["-e", "0"]), ...Object.values(HOOKS));
  for (const [at, name] of Object.keys(HOOKS).entries())
    report(`${name}, ${count.toLocaleString("en")} stored runs`, { value: times[at], floor, atMost: 2.5 });
}
