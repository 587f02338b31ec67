import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable } from "node:stream";
import type { JsonObject } from "../../base/json.ts";
import { tail } from "../../base/text.ts";
import { runCommand } from "../../process/command.ts";
import { messageOf } from "../../support/errors.ts";
import { VERSION } from "../../support/package.ts";
import type { Settings } from "../../support/settings.ts";
import { wordsOf } from "../setup/launch.ts";
import { eventReader } from "../start/output.ts";
import { HOOK_SECONDS } from "../watched.ts";

const ANSWER_SECONDS = 20;
const EXIT_MS = 2000;
const KEPT_LOG = 1500;
const HELLO = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "stepgate", version: VERSION } };

interface Probed {
  tools?: number;
  fault?: string;
}

/** Starts a server as a client would, and counts its tools. The SDK's client would hide its exit code. */
export async function probeServer(
  [program = "", ...args]: string[],
  { cwd, env }: { cwd: string; env: NodeJS.ProcessEnv },
): Promise<Probed> {
  // A server takes over the interrupted work that it finds, so this one is shown no runs.
  const runsDir = mkdtempSync(join(tmpdir(), "stepgate-doctor-"));
  const apart = { WORKFLOWS_RUNS_DIR: runsDir, WORKFLOWS_DATABASE_URL: "", WORKFLOWS_DASHBOARD: "off" };
  const [input, stop] = [new Readable({ read() {} }), new AbortController()];
  const send = (message: JsonObject): boolean => input.push(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  let answer: Probed | undefined;
  let log = "";
  const read = eventReader<{ id?: number; result?: { tools: unknown[] }; error?: Error }>(({ id, result, error }) => {
    if (answer || !(id === 1 || id === 2) || !(result || error)) return;
    if (id === 1 && result) {
      send({ method: "notifications/initialized" });
      send({ id: 2, method: "tools/list", params: {} });
    } else {
      answer = { tools: result?.tools.length, fault: error?.message };
      input.push(null);
      setTimeout(() => stop.abort(), EXIT_MS).unref();
    }
  });
  send({ id: 1, method: "initialize", params: HELLO });
  try {
    const { exitCode, timedOut } = await runCommand([program, ...args], {
      ...{ cwd, input, signal: stop.signal, timeoutMs: ANSWER_SECONDS * 1000, endChildren: true },
      env: { ...env, ...apart },
      onOutput(chunk, stream) {
        if (stream === "stdout") read(chunk);
        else log = tail(log + chunk, KEPT_LOG);
      },
    });
    const how = timedOut ? `It gave no answer in ${ANSWER_SECONDS} s.` : `It ended with ${exitCode}.`;
    return answer ?? { fault: `${how} ${log}`.trim() };
  } catch (error) {
    return answer ?? { fault: messageOf(error) };
  } finally {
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
