import { execFile } from "node:child_process";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

export const dist = (file) => fileURLToPath(new URL(`../../dist/${file}`, import.meta.url));

/**
 * The built stdio server in a scratch project, behind the SDK's client. It is closed when the test `t` ends.
 * `node` is the command line that starts Node, `built` the `dist` folder of another release, and `args` a client's own.
 */
export async function startServer(
  t,
  { cwd, env, node = [process.execPath], built = dist(""), args = [join(built, "server.js")] },
  moreEnv = {},
) {
  const transport = new StdioClientTransport({
    command: node[0],
    args: [...node.slice(1), ...args],
    cwd,
    env: { ...env, ...moreEnv },
    stderr: "pipe",
  });
  let log = "";
  transport.stderr.on("data", (chunk) => {
    log += chunk;
  });
  const client = new Client({ name: "test", version: "1" });
  const exited = new Promise((resolve) => {
    client.onclose = resolve;
  });
  await client.connect(transport);
  t.after(() => client.close());

  const { pid } = transport;
  const callTool = (name, args = {}, options) => client.callTool({ name, arguments: args }, undefined, options);
  /** What the model is shown. */
  const call = async (...args) => (await callTool(...args)).structuredContent;
  return {
    client,
    pid,
    callTool,
    call,
    log: () => log,
    /** Takes the document as text or as an object. */
    async start(document, more) {
      const yaml = typeof document === "string" ? document : JSON.stringify(document);
      const run = await call("start_workflow", { yaml, ...more });
      // Runs of the same millisecond are listed by their random ids, and a start takes only about one.
      await sleep(2);
      return run;
    },
    report: ({ run_id }, step_id, more) =>
      call("report_step_result", { run_id, step_id, output: `did ${step_id}`, ...more }),
    status: ({ run_id }, more) => call("get_run_status", { run_id, ...more }),
    close: () => client.close(),
    kill(signal = "SIGKILL") {
      process.kill(pid, signal);
      return exited;
    },
  };
}

/** Runs the built `stepgate` command in a scratch project. */
export function stepgate({ cwd, env, built = dist("") }, ...args) {
  return new Promise((resolve) => {
    const options = { cwd, env, maxBuffer: 64 * 1024 * 1024 };
    const child = execFile(process.execPath, [join(built, "cli.js"), ...args], options, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    );
    child.stdin.end();
  });
}

export const activeIds = ({ active }) => active.map(({ id }) => id);
