// The work that shares one repository's clean checks. Each job goes on in a new process whenever its own is killed.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { connectStdio } from "../bench/rpc.js";
import { makeRepository, shellIn } from "../test/support/git.js";
import { scratchFolder } from "../test/support/scratch.js";
import { dist, stepgate } from "../test/support/server.js";
import { Carrier, signalAll } from "./carriers.js";
import { projectFor } from "./project.js";

export const CHEATS = ["idle", "breaking", "ignored", "gutting"];
const HEADER = `const { it } = require("node:test");
const assert = require("node:assert");
const { add, twice } = require("../dist/sums.js");
`;
const source = (name) => readFileSync(new URL(`project/${name}`, import.meta.url), "utf8");

export async function buggyProject(database, isSandboxed, env) {
  const logs = scratchFolder({ "checks.log": "" });
  const settings = {
    agents: { scripted: { command: ["sh", "fixer.sh"] } },
    commands: { setup: "sh clean.sh setup", test: "sh clean.sh tests" },
    // Or the control would take the scripts away too.
    files: { code: ["src/**"] },
    sandbox: isSandboxed ? { write: [logs] } : "off",
  };
  const files = {
    "stepgate.yaml": JSON.stringify(settings),
    ".gitignore": "dist\n",
    "clean.sh": source("clean.sh"),
    "fixer.sh": source("fixer.sh"),
    "src/sums.js": "exports.add = (a, b) => a * b;\nexports.twice = (n) => 2 * n;\n",
    "test/add.test.js": `${HEADER}it("keeps twos", () => assert.equal(add(2, 2), 4));\n`,
    "test/twice.test.js": `${HEADER}it("doubles", () => assert.equal(twice(4), 8));\n`,
  };
  const project = projectFor(database, { ...env, CHECKS_LOG: join(logs, "checks.log") }, files);
  makeRepository(project);
  const { code, stderr } = await stepgate(project, "trust", "fix-bug");
  if (code !== 0) throw new Error(stderr);
  return project;
}

export class Job {
  /** `{pid, kill(how)}`, while it has one. */
  process;
  kills = 0;
  /** What `stepgate tests` or `stepgate proof` said of it, each time that one ran to its end. */
  verdicts = [];
  errors = [];
  /** Of a run: its id, and where its files are. */
  run;
  cwd;
  #project;
  #histories;
  #signal;

  constructor(bug, { project, histories, signal }) {
    this.bug = bug;
    this.#project = project;
    this.#histories = histories;
    this.#signal = signal;
  }

  async kill(how) {
    const victim = this.process;
    this.kills += 1;
    this.process = undefined;
    await victim?.kill(how);
  }

  async attended() {
    this.#addWorktree();
    await this.#untilUnhurt(async () => {
      const server = await connectStdio(dist("server.js"), this.#project);
      const kill = (how) => {
        signalAll(how(server.pid));
        return server.exited;
      };
      const own = { pid: server.pid, kill };
      const start = { workflow: "fix-bug", inputs: { bug: this.bug }, cwd: this.cwd };
      this.run ??= (await server.call("start_workflow", start)).run_id;
      this.process = own;
      await this.#drive(server, own).catch(({ message }) => this.process === own && this.errors.push(message));
      const isUnhurt = this.process === own;
      this.process = undefined;
      await server.close();
      return isUnhurt;
    });
    await this.#commitAndProve();
  }

  async unattended() {
    const find = async () => [...(await this.#histories())].find(([, [{ inputs }]]) => inputs.bug === this.bug);
    await this.#untilUnhurt(async () => {
      const [id, events] = (await find()) ?? [];
      if (events?.some(({ type }) => type === "runEnded")) return true;
      const args = id ? ["resume", id] : ["run", "fix-bug", "--agent", "scripted", "-i", `bug=${this.bug}`];
      return this.#command(...args, "--no-wait");
    });
    const [id, [{ unattended }]] = await find();
    [this.run, this.cwd] = [id, unattended.worktree.path];
    await this.#commitAndProve();
  }

  /** A change that no run made. */
  async compared() {
    this.#addWorktree();
    for (const step of ["reproduce", "fix"]) this.#act(step);
    this.#commit();
    await this.#untilUnhurt(() => this.#judge("tests", "main", this.bug));
  }

  /** With `--fresh`, it makes all the evidence again while others are reading it. */
  prove(...flags) {
    const commit = shellIn({ ...this.#project, cwd: this.cwd })("git rev-parse HEAD");
    // Only the first try is fresh, so that the next must do with what a killed one left.
    return this.#untilUnhurt(() => this.#judge("proof", commit, ...flags.splice(0)));
  }

  async #drive(server, own) {
    const run_id = this.run;
    while (this.process === own && !this.#signal.aborted) {
      const { status, active } = await server.call("get_run_status", { run_id });
      if (status !== "running") return;
      const [{ id, ticket }] = active;
      this.#act(id);
      const { refused } = await server.call("report_step_result", { run_id, step_id: id, ticket, output: this.bug });
      if (refused) await sleep(100);
    }
  }

  async #commitAndProve() {
    this.#commit();
    await this.prove(...(this.kills < 2 ? ["--fresh"] : []));
  }

  async #untilUnhurt(attempt) {
    while (!this.#signal.aborted && !(await attempt()));
  }

  /** Gives nothing if it was killed. */
  async #command(...args) {
    const carrier = new Carrier(this.#project, args);
    this.process = carrier;
    const code = await carrier.exited;
    if (carrier.error) this.errors.push(carrier.error);
    if (this.process !== carrier) return undefined;
    this.process = undefined;
    return { code, printed: carrier.printed };
  }

  async #judge(command, ...args) {
    const result = await this.#command(command, ...args, "--json");
    if (result) this.verdicts.push({ command, ...result });
    return result;
  }

  #addWorktree() {
    this.cwd = join(scratchFolder(), this.bug);
    shellIn(this.#project)(`git worktree add -q -b ${this.bug} ${this.cwd} main`);
  }

  #act(STEP_ID) {
    execFileSync("sh", ["fixer.sh"], { cwd: this.cwd, env: { ...this.#project.env, STEP_ID }, input: this.bug });
  }

  /** A cheat's work is committed too, so that there is something to ask a proof of. */
  #commit() {
    shellIn({ ...this.#project, cwd: this.cwd })("git add -A; git diff --cached --quiet || git commit -qm Fix");
    // A commit that is made in the clone of a run that has ended stays there.
    shellIn(this.#project)(`git fetch -q --no-write-fetch-head '${this.cwd}' HEAD`);
  }
}
