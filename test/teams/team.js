import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { newDatabase } from "../store/database.js";
import { projectWith, shell } from "../support/automation.js";
import { eventually } from "../support/eventually.js";
import { scratchFolder } from "../support/scratch.js";
import { dist } from "../support/server.js";
import { startProxy } from "./proxy.js";

/** A database, a way to make machines that use it, and a folder that their commands all see as $SHARED. */
export async function newTeam(documents = []) {
  const database = await newDatabase();
  const shared = scratchFolder();
  const trail = join(shared, "trail");
  return {
    ...database,
    shared,
    /** What `mark` blocks have written. */
    trail: () => (existsSync(trail) ? readFileSync(trail, "utf8").trim().split("\n") : []),
    machine: (host, env) =>
      projectWith(documents, {
        WORKFLOWS_DATABASE_URL: database.url,
        NODE_OPTIONS: `--import=${new URL("as-host.js", import.meta.url)}`,
        TEST_HOST: host,
        SHARED: shared,
        ...env,
      }),
  };
}

/** The same machine behind a proxy, and a wait for its server or worker to make one whole round, begun after the call. */
export async function withRoundsSeen(t, machine) {
  const proxy = await startProxy(t, machine.env.WORKFLOWS_DATABASE_URL);
  // A round begins by asking for the busy runs of its folder, so the second such question shows that one has ended.
  const begun = () => proxy.sent.filter((bytes) => /server_cwd = \$\d+ and busy = /.test(bytes)).length;
  return {
    ...machine,
    env: { ...machine.env, WORKFLOWS_DATABASE_URL: proxy.url },
    makesRound() {
      const before = begun();
      return eventually(() => begun() >= before + 2);
    },
  };
}

/** A block that notes its id and host in the trail, and then does the rest. */
export const mark = (id, rest = "true", more = {}) =>
  shell(id, `echo ${id}@$TEST_HOST >> $SHARED/trail; ${rest}`, more);

/** A command that lasts until $SHARED holds this file, or is gone. */
export const until = (file) => `while [ -d $SHARED ] && [ ! -e $SHARED/${file} ]; do sleep 0.1; done`;

/** `stepgate worker`, or `serve`, once it is taking jobs. */
export async function startWorker(t, { cwd, env }, args = ["worker"]) {
  const child = spawn(process.execPath, [dist("cli.js"), ...args], {
    cwd,
    env: { ...env, WORKFLOWS_LOG_LEVEL: "INFO" },
  });
  const exited = once(child, "exit");
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (output += chunk));
  const stop = (signal = "SIGTERM") => {
    child.kill(signal);
    child.kill("SIGCONT");
    return exited;
  };
  t.after(() => stop());
  await eventually(() => output.includes("Taking the team's jobs"));
  return { child, stop, output: () => output };
}
