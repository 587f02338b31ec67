import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { startOf } from "../../src/process/identity.ts";
import { historiesInFolder } from "../../torture/evidence.js";
import { eventually } from "../support/eventually.js";
import { makeRepository, shellIn } from "../support/git.js";
import { findProgram } from "../support/programs.js";
import { scratchFolder, scratchProject } from "../support/scratch.js";
import { dist, stepgate } from "../support/server.js";

const AGENT = fileURLToPath(new URL("scripted-agent.js", import.meta.url));
const TOOLS = ["sh", "bash", "git", "node", "npm", "env", "cat", "grep", "sleep", "touch", "mkdir", "rm", "sed"];

/**
 * A project with the workflow `flow.yaml` and the agent `scripted`. Its PATH holds a few tools and a `claude` that
 * follows the same script, so that no real client can be reached.
 */
export function agentProject({ workflow, script = {}, files, settings, env, git = false, claude = true }) {
  const [folder, bin] = [scratchFolder({ "script.json": JSON.stringify(script) }), scratchFolder()];
  for (const tool of TOOLS) symlinkSync(tool === "node" ? process.execPath : findProgram([tool]), join(bin, tool));
  const program = (name, file) => {
    writeFileSync(
      join(bin, name),
      `#!/bin/sh\n[ "$1" = auth ] && echo "$AUTH_STATUS" && exit\nexec node '${file}' "$@"\n`,
    );
    chmodSync(join(bin, name), 0o755);
  };
  program("stepgate", dist("cli.js"));
  if (claude) program("claude", AGENT);
  const agents = { scripted: { command: ["node", AGENT] }, ...settings?.agents };
  const project = scratchProject({
    files: {
      "flow.yaml": JSON.stringify({ name: "flow", ...workflow }),
      "stepgate.yaml": JSON.stringify({ ...settings, agents }),
      ...files,
    },
    env: { PATH: bin, SCRIPT_FOLDER: folder, ...env },
  });
  if (git) makeRepository(project);

  const cli = (...args) => stepgate(project, ...args);
  const json = async (...args) => JSON.parse((await cli(...args, "--json")).stdout);
  const starts = () =>
    linesOf(existsSync(join(folder, "starts.jsonl")) ? readFileSync(join(folder, "starts.jsonl"), "utf8") : "");
  return {
    ...project,
    cli,
    starts,
    shell: shellIn(project),
    installClaude: () => program("claude", AGENT),
    /** Lets the turns go on that wait `until` this. */
    release: (name) => writeFileSync(join(folder, name), ""),
    started: (count) => eventually(() => starts().length >= count && starts()[count - 1]),
    show: (id) => json("show", id),
    runs: async () => (await json("runs")).runs,
    async history(id) {
      if (!project.env.WORKFLOWS_DATABASE_URL) return historiesInFolder(project.runsDir).get(id);
      return JSON.parse((await cli("export", id)).stdout).history.flatMap(({ events }) => events);
    },
    /** `stepgate run` or `resume`, to its end. */
    async carry(...args) {
      return withResults(await cli(...args));
    },
    /** The same in the background. It is killed when the test ends. */
    begin(t, ...args) {
      const child = spawn(process.execPath, [dist("cli.js"), ...args], {
        ...project,
        stdio: ["ignore", "pipe", "pipe"],
      });
      const printed = { stdout: "", stderr: "" };
      for (const name of ["stdout", "stderr"]) {
        child[name].on("data", (chunk) => {
          printed[name] += chunk;
        });
      }
      const ended = once(child, "close").then(([code]) => withResults({ code, ...printed }));
      const kill = (signal = "SIGKILL") => {
        child.kill(signal);
        return ended;
      };
      t.after(() => kill());
      return {
        pid: child.pid,
        ended,
        kill,
        says: (pattern) => eventually(() => pattern.exec(printed.stderr) ?? undefined),
      };
    },
  };
}

export const allEnded = (pids) => eventually(() => pids.every((pid) => startOf(pid) === undefined));
export const ofType = (events, type) => events.filter((event) => event.type === type);

const linesOf = (text) => text.split("\n").flatMap((line) => (line ? JSON.parse(line) : []));
function withResults(ended) {
  const results = ended.stdout.startsWith('{"') ? linesOf(ended.stdout) : [];
  return { ...ended, results, id: results[0]?.run_id };
}
