// Agents and a person who share a few runs, race for them, sometimes cheat, and log what they were told.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { writeFiles } from "../test/support/scratch.js";
import { stepgate } from "../test/support/server.js";

const WORKFLOWS = ["plain", "gated", "gated", "looped", "looped", "reviewed", "job", "job"];
const ENDED = ["completed", "failed", "cancelled"];
const IDLE_MS = 30;

export class Clients {
  /** `{run}` for each run whose start was acknowledged, and `{run, token, answer}` for each thing sent to one. */
  log = [];
  calls = 0;
  /** The runs being driven, by their place in `WORKFLOWS`. */
  runs = new Map();
  /** Once set, they start no more runs and finish the others honestly. */
  windingDown = false;
  #fleet;
  #project;
  #random;
  #serial = 0;
  #judging = false;

  constructor(fleet, project, random) {
    this.#fleet = fleet;
    this.#project = project;
    this.#random = random;
  }

  async drive(signal) {
    while (!signal.aborted && (!this.windingDown || this.runs.size > 0)) {
      const place = this.#random.below(WORKFLOWS.length);
      const run = this.runs.get(place);
      if (run?.id) {
        const ended = await (WORKFLOWS[place] === "job" ? this.#tendJob(run) : this.#tendSteps(run));
        if (ended && this.runs.get(place) === run) this.runs.delete(place);
      } else if (run || this.windingDown) await sleep(IDLE_MS / 10);
      else await this.#start(place);
    }
  }

  async #start(place) {
    const [workflow, inputs] = [WORKFLOWS[place], { tag: this.#token("run") }];
    const run = { cwd: join(this.#project.cwd, inputs.tag), reviewed: new Set(), isNeverContent: this.#mischief(30) };
    this.runs.set(place, run);
    mkdirSync(run.cwd);
    const reply = await (workflow === "job"
      ? this.#call("execute_workflow", { workflow, inputs, mode: "async" })
      : this.#call("start_workflow", { workflow, inputs, cwd: run.cwd }));
    run.id = reply?.run_id ?? reply?.job_id;
    if (run.id) this.log.push({ run: run.id });
    else this.runs.delete(place);
  }

  async #tendJob({ id }) {
    const status = (await this.#call("get_job_status", { job_id: id }))?.status;
    if (status === "paused") {
      const token = this.#token("answer");
      const reply = await this.#call("resume_workflow", { job_id: id, response: token });
      this.log.push({ run: id, token, answer: reply?.status === "success" ? "acknowledged" : "unknown" });
    } else if (status === "running" && this.#mischief(1)) await this.#call("cancel_job", { job_id: id });
    else await sleep(IDLE_MS);
    return ENDED.includes(status);
  }

  async #tendSteps(run) {
    const position = await this.#call("get_run_status", { run_id: run.id });
    if (!position?.steps) return false;
    const { status, active, steps } = position;
    if (ENDED.includes(status)) return true;
    const step = this.#random.pick(active);
    if (this.#mischief(3)) await this.#rewind(run, this.#random.pick(steps));
    // A started agent whose checks met a full disk is held up until a person says that it is mended.
    else if (step.status === "waiting" && step.agent) await stepgate(this.#project, "retry", run.id);
    else if (step.status === "waiting") await this.#judge(run, step);
    else if (step.type || step.checking || step.agent) await sleep(IDLE_MS);
    else await this.#report(run, step, this.#random.pick(steps));
    return false;
  }

  /** A report whose fate is unknown is sent again with the same ticket, as a careful agent would. */
  async #report(run, step, other) {
    const [{ id, cwd }, { id: step_id, ticket, verify, protect, on_failure }] = [run, step];
    const tampers = protect && this.#mischief(3);
    const lies = verify && this.#mischief(on_failure ? 40 : 15);
    const token = this.#token(tampers ? "honest-tampered" : lies ? "lie" : "honest");
    if (tampers) writeFiles(cwd, { [`guarded/${token}`]: "" });
    const status = this.#mischief(25) ? this.#random.pick(["progress", "progress", "failure"]) : "success";
    const next_step_id = this.#mischief(8) ? other.id : undefined;
    const report = { run_id: id, step_id, output: this.#outputOf(run, step, token), status, ticket, next_step_id };
    for (let sends = status === "progress" ? 1 : 3; sends > 0; sends--) {
      const answer = await this.#send(id, token, "report_step_result", report);
      if (answer === "acknowledged" && status === "success") run.reviewed.add(step_id);
      if (answer !== "unknown") return;
    }
  }

  /** The token, with a verdict or a list where one is due. A first review asks for changes, so every item has a lap. */
  #outputOf({ reviewed, isNeverContent }, { id, route, expects }, token) {
    if ((!route && !expects) || this.#mischief(5)) return token;
    if (expects) return { tasks: this.#mischief(5) ? [] : [`a-${token}`, `b-${token}`], token };
    const usual = reviewed.has(id) && !isNeverContent ? "approve" : "changes";
    const verdict = this.#mischief(40)
      ? this.#random.pick(["changes", "changes", "changes", "replan", "unsure"])
      : usual;
    return JSON.stringify({ verdict, token });
  }

  #rewind({ id }, step) {
    const token = this.#token("rewind");
    return this.#send(id, token, "rewind", { run_id: id, to_step_id: step.id, reason: token });
  }

  async #judge({ id }, step) {
    if (this.#judging) return sleep(IDLE_MS);
    this.#judging = true;
    const [verdict, token] = [this.#mischief(20) ? "reject" : "approve", this.#token("verdict")];
    const options = ["--comment", token, "--ticket", String(step.ticket)];
    const { code } = await stepgate(this.#project, verdict, id, step.id, ...options);
    this.log.push({ run: id, token, answer: code === 0 ? "acknowledged" : "unknown" });
    this.#judging = false;
  }

  async #send(run, token, tool, args) {
    const reply = await this.#call(tool, args);
    const code = reply?.refused?.code;
    const answer = !reply || code === "storage_error" ? "unknown" : code ? "refused" : "acknowledged";
    this.log.push({ run, token, answer, code });
    return answer;
  }

  /** Gives nothing if the server went away. Any other error is the server's fault, and is logged as such. */
  async #call(tool, args) {
    const server = this.#random.pick(this.#fleet.up);
    if (!server) return sleep(IDLE_MS);
    try {
      return await server.call(tool, args);
    } catch ({ message }) {
      if (this.#fleet.up.includes(server)) this.log.push({ error: `${tool}: ${message}` });
    } finally {
      this.calls += 1;
    }
  }

  #mischief(percent) {
    return !this.windingDown && this.#random.chance(percent);
  }

  #token(kind) {
    return `${kind}-${++this.#serial}`;
  }
}
