import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { JsonObject } from "../../base/json.ts";
import { messageOf } from "../../support/errors.ts";
import type { Settings } from "../../support/settings.ts";
import { wordsOf } from "../setup/launch.ts";
import { StdioClient } from "../stdio-client.ts";
import { HOOK_SECONDS } from "../watched.ts";

/** Starts a server as a client would, and counts its tools. */
export async function probeServer(
  words: string[],
  { cwd, env }: { cwd: string; env: NodeJS.ProcessEnv },
): Promise<{ tools?: number; fault?: string }> {
  // A server takes over the interrupted work that it finds, so this one is shown no runs.
  const runsDir = mkdtempSync(join(tmpdir(), "stepgate-doctor-"));
  const apart = { WORKFLOWS_RUNS_DIR: runsDir, WORKFLOWS_DATABASE_URL: "", WORKFLOWS_DASHBOARD: "off" };
  const [command = "", ...args] = startable(words, process.platform);
  const client = new StdioClient(command, args, { cwd, env: { ...env, ...apart } });
  try {
    await client.connect();
    return { tools: await client.countTools() };
  } catch (error) {
    return { fault: messageOf(error) };
  } finally {
    await client.close();
    rmSync(runsDir, { recursive: true, force: true });
  }
}

/** Runs a hook as a client would, and says how it failed. */
export function probeHook(hook: JsonObject, { cwd, env }: Settings): string | undefined {
  const input = JSON.stringify({ hook_event_name: "Stop", session_id: "doctor", cwd });
  const [command = "", ...args] = hookLine(hook, process.platform);
  const { status, stderr, error } = spawnSync(command, args, {
    cwd,
    env,
    input,
    timeout: HOOK_SECONDS * 1000,
    encoding: "utf8",
  });
  if (status === 0 && !stderr.includes("stepgate hook:")) return undefined;
  return stderr?.trim() || (error ? messageOf(error) : `It ended with ${status}.`);
}

export function hookLine(hook: JsonObject, platform: NodeJS.Platform): string[] {
  if (Array.isArray(hook.args)) return wordsOf(hook);
  const shell = platform === "win32" ? ["powershell.exe", "-NoProfile", "-Command"] : ["/bin/sh", "-c"];
  return [...shell, String(hook.command)];
}

/** On Windows npm installs a command as a batch file, which only cmd.exe can start. */
export function startable(words: string[], platform: NodeJS.Platform): string[] {
  return platform === "win32" && /^(stepgate|npx)$/.test(words[0] ?? "") ? ["cmd.exe", "/d", "/c", ...words] : words;
}
