// A bare MCP client, so that a benchmark measures the server and not the SDK's client.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

export const HELLO = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "bench", version: "1" } };

/** Starts a Node script as a stdio server and completes the handshake. Calls reject once it has gone. */
export async function connectStdio(script, { cwd, env }, launcher = [process.execPath]) {
  const [program, ...args] = launcher;
  const child = spawn(program, [...args, script], { cwd, env, stdio: ["pipe", "pipe", "inherit"] });
  const waiting = new Map();
  const gone = { error: { message: "the server has gone" } };
  let lastId = 0;
  let alive = true;
  const exited = once(child, "close").then(() => {
    alive = false;
    for (const settle of waiting.values()) settle(gone);
  });
  child.stdin.on("error", () => {});
  createInterface({ input: child.stdout }).on("line", (line) => {
    // A killed server can leave half a line.
    const message = line.endsWith("}") ? parse(line) : undefined;
    if (message && !message.method) waiting.get(message.id)?.(message);
  });

  const write = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  async function request(method, params) {
    const id = ++lastId;
    const answer = alive ? new Promise((settle) => waiting.set(id, settle)) : gone;
    write({ id, method, params });
    const { result, error } = await answer;
    waiting.delete(id);
    if (error) throw new Error(error.message);
    return result;
  }

  await request("initialize", HELLO);
  write({ method: "notifications/initialized" });
  return {
    pid: child.pid,
    request,
    call: async (name, input = {}) => (await request("tools/call", { name, arguments: input })).structuredContent,
    signal: (name) => child.kill(name),
    exited,
    close() {
      child.stdin.end();
      return exited;
    },
  };
}

function parse(line) {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}
