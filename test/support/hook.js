import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { dist } from "./server.js";

/** With no input, stdin is left open. */
export function runHook({ cwd, env, hookArgs = [] }, input) {
  return new Promise((resolve) => {
    const { stdin } = execFile(
      process.execPath,
      [dist("cli.js"), "hook", ...hookArgs],
      { cwd, env },
      (error, stdout, stderr) => resolve({ code: error?.code ?? 0, stdout, stderr }),
    );
    if (input !== undefined) stdin.end(input);
  });
}

async function askBuiltHook(project, event) {
  const { code, stdout } = await runHook(project, JSON.stringify(event));
  assert.equal(code, 0);
  return stdout ? JSON.parse(stdout) : undefined;
}

/** Sends the hook what a client would, in one conversation. */
export function conversation(project, session_id, always, ask = askBuiltHook) {
  const send = (hook_event_name, more) =>
    ask(project, { session_id, cwd: project.cwd, hook_event_name, ...always, ...more });
  const uses = async (tool_name, tool_input, more) =>
    (await send("PreToolUse", { tool_name, tool_input, ...more }))?.hookSpecificOutput;
  return {
    send,
    uses,
    saw: (tool, reply, shape = JSON.stringify) =>
      send("PostToolUse", { tool_name: `mcp__stepgate__${tool}`, tool_response: shape(reply) }),
    runs: async (command) => (await uses("Bash", { command }))?.permissionDecision,
    stop: async (more) => (await send("Stop", more))?.reason,
    start: async (source, more) =>
      (await send("SessionStart", { source, ...more }))?.hookSpecificOutput.additionalContext,
  };
}
