import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { startOf } from "../../src/process/identity.ts";
import { historiesInFolder } from "../../torture/evidence.js";
import { eventually } from "../support/eventually.js";
import { scratchFolder, scratchProject, writeFiles } from "../support/scratch.js";
import { startServer } from "../support/server.js";

export const POSIX = { skip: process.platform === "win32" && "its checks are written for sh" };

/** Holds a check, with a child of its own, until the file `go` exists. */
export const HELD_CHECK = "echo ran >> runs; sleep 600 & echo $! > child; until [ -e go ]; do sleep 0.02; done";

/** A started run of these steps, from a folder whose workflows are trusted. `prepare` gets the project first. */
export async function startGated(t, steps, { files, env, inputs, prepare, cwd, ...top } = {}) {
  const declared = inputs && Object.fromEntries(Object.keys(inputs).map((name) => [name, {}]));
  const trusted = scratchFolder({ "gated.yaml": JSON.stringify({ name: "gated", inputs: declared, steps, ...top }) });
  const project = scratchProject({ files, env: { WORKFLOWS_TEMPLATE_PATHS: trusted, ...env } });
  await prepare?.(project);
  const server = await startServer(t, project);
  const run = await server.call("start_workflow", { workflow: "gated", inputs, cwd });
  const path = (name) => join(project.cwd, name);
  const read = (name) => (existsSync(path(name)) ? readFileSync(path(name), "utf8") : "");
  return {
    project,
    server,
    run,
    path,
    read,
    write: (more) => writeFiles(project.cwd, more),
    report: (...args) => server.report(run, ...args),
    rewind: (to_step_id) => server.call("rewind", { run_id: run.run_id, to_step_id }),
    events: (type) =>
      historiesInFolder(project.runsDir)
        .get(run.run_id)
        .filter((event) => event.type === type),
    /** The pid of the child that a check has started. */
    child: () => eventually(() => Number(read("child")) || undefined),
  };
}

export const hasEnded = (pid) => eventually(() => startOf(pid) === undefined);
