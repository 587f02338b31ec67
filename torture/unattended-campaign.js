// Batches of unattended runs in clones, whose carriers are killed and replaced. Linux only.
import { chmodSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { makeRepository } from "../test/support/git.js";
import { writeFiles } from "../test/support/scratch.js";
import { branchOf, checkoutOf } from "./branches.js";
import { Carrier, KILLS } from "./carriers.js";
import { check } from "./checker.js";
import { commandsIn, endLeftovers, historiesOf } from "./evidence.js";
import { projectFor } from "./project.js";
import { randomFrom } from "./random.js";

const RESUMERS = [[["resume", "--all"]], [["resume", "--all"]], [["worker"]], [["resume", "--all"], ["worker"]]];
/** What a kill waits to see in the trace, which Git, the set-up and the hook all write to. */
const MOMENTS = [
  /git (init|read-tree --reset -u)/,
  /^set-up/m,
  /^hook/m,
  /git commit-tree/,
  /git update-ref/,
  /--index-info/,
];
/** A kill that waits for a moment comes anyway after this many lines of the trace. */
const MOST_LINES = 250;
/** This only stops a campaign that is stuck, which the checker then reports. */
const LONGEST_LULL_MS = 20_000;

/** As `campaign`, with `batch` runs to each `stepgate run`. */
export async function unattendedCampaign({ seed, kills, postgres, keepIn, batch = 3 }) {
  const database = await postgres?.createDatabase();
  const project = repositoryFor(database);
  const before = checkoutOf(project);
  const night = new Night(project, () => historiesOf(project, postgres, database), randomFrom(`unattended ${seed}`));
  try {
    await night.hurt(kills, batch);
    await night.finish();
  } finally {
    await Promise.all(night.carriers.map((carrier) => carrier.kill()));
  }

  const leftovers = await endLeftovers(project.home, project.cwd, project.env.TMPDIR);
  const histories = await historiesOf(project, postgres, database);
  const branches = {};
  for (const [id, events] of histories) if (isCompleted(events)) branches[id] = await branchOf(project, events[0]);
  const [commands, agents] = [project.env.COMMANDS_LOG, project.env.AGENTS_LOG].map(commandsIn);
  const log = night.carriers.map(({ error }) => ({ error }));
  const checkout = { before, after: checkoutOf(project) };
  const evidence = { histories, log, commands, agents, branches, checkout, crashes: [], leftovers };
  const faults = check(evidence);
  if (faults.length > 0 && keepIn) writeFileSync(keepIn, JSON.stringify({ ...evidence, histories: [...histories] }));
  return { faults, evidence, counts: { ...night.counts, ...coverageOf(evidence) } };
}

/** The user has work of their own there: stashed, staged, unstaged, untracked and ignored. */
function repositoryFor(database) {
  const project = projectFor(database, {}, { ".gitignore": "local\nbuilt\n", local: "local", kept: "1" });
  makeRepository(project, "echo 2 >kept; git stash -q; echo 3 >kept; git add kept; echo 4 >kept; echo 5 >new");
  writeFiles(project.cwd, { ".git/hooks/pre-commit": '#!/bin/sh\nsh "$PROJECT/linger.sh" hook\n' });
  chmodSync(join(project.cwd, ".git/hooks/pre-commit"), 0o755);
  return project;
}

class Night {
  counts = { kills: 0, ...Object.fromEntries(Object.keys(KILLS).map((kind) => [kind, 0])) };
  carriers = [];
  #project;
  #histories;
  #random;
  #trace;
  #batches = 0;

  constructor(project, histories, random) {
    this.#project = project;
    this.#histories = histories;
    this.#random = random;
    this.#trace = join(project.home, "trace.log");
  }

  /** Of two that race for the runs, the second takes over when the first is killed. */
  async hurt(kills, batch) {
    for (let idleRounds = 0; this.counts.kills < kills && idleRounds < 3; ) {
      const commands = (await this.#isWorkLeft()) ? this.#random.pick(RESUMERS) : [this.#newBatch(batch)];
      for (const carrier of commands.map((args) => this.#start(args))) {
        const isAtWork = await this.#awaitMoment(carrier);
        const kind = this.#random.pick(Object.keys(KILLS));
        await carrier.kill(KILLS[kind]);
        idleRounds = isAtWork ? 0 : idleRounds + 1;
        for (const name of isAtWork ? ["kills", kind] : []) this.counts[name] += 1;
      }
    }
  }

  async finish() {
    const carrier = this.#start(["resume", "--all", "--no-wait"]);
    while (await this.#awaitMoment(carrier));
  }

  #newBatch(length) {
    const tags = Array.from({ length }, (_, at) => `batch${this.#batches}-${at}`);
    const file = join(this.#project.home, `batch${this.#batches++}.txt`);
    writeFileSync(file, tags.join("\n"));
    return ["run", "overnight", "--agent", "scripted", "--each", file, "--parallel", "2"];
  }

  #start(args) {
    const { cwd, env } = this.#project;
    writeFileSync(this.#trace, "", { flag: "a" });
    this.carriers.push(new Carrier({ cwd, env: { ...env, GIT_TRACE: this.#trace } }, args));
    return this.carriers.at(-1);
  }

  /** A run that waits for a person is a fault, and no carrier could move it. */
  async #isWorkLeft() {
    const isAtRest = ({ type }) => type === "runEnded" || type === "commitHeld";
    return [...(await this.#histories()).values()].some((events) => !events.some(isAtRest));
  }

  /** Kills are paced by the trace, so a slow machine sees the same mix as a fast one. False if no work is going on. */
  async #awaitMoment(carrier) {
    const moment = this.#random.chance(60) ? this.#random.pick(MOMENTS) : undefined;
    const lines = moment ? MOST_LINES : 1 + this.#random.below(MOST_LINES);
    writeFileSync(this.#trace, "");
    let [size, lastNews, lastLook] = [0, Date.now(), Date.now()];
    while (!carrier.hasExited && Date.now() - lastNews < LONGEST_LULL_MS) {
      await sleep(1);
      if (statSync(this.#trace).size > size) {
        const trace = readFileSync(this.#trace, "latin1");
        [size, lastNews] = [trace.length, Date.now()];
        if (moment?.test(trace)) return true;
        if (trace.split("\n").length > lines) return sleep(this.#random.below(150), true);
      } else if (Date.now() - Math.max(lastNews, lastLook) > 2000) {
        // A worker stays when the work is done.
        if (size > 0 && !(await this.#isWorkLeft())) return false;
        lastLook = Date.now();
      }
    }
    return false;
  }
}

const isCompleted = (events) => events.some(({ type, status }) => type === "runEnded" && status === "completed");

function coverageOf({ histories, agents, branches }) {
  const lost = { lost_setups: 0, lost_agents: 0, lost_others: 0, lost_last_commits: 0 };
  for (const events of histories.values()) {
    for (const [at, { type, step }] of events.entries()) {
      if (type !== "claimReleased") continue;
      const before = events.slice(0, at);
      const has = (wanted) => before.some((event) => event.type === wanted);
      const { claim } = before.findLast((event) => event.type === "workClaimed" && event.step === step);
      const stage = !has("folderPrepared") ? "setups" : has("wrapUpBegan") ? "last_commits" : undefined;
      lost[`lost_${stage ?? (claim.agentSince ? "agents" : "others")}`] += 1;
    }
  }
  return {
    runs: histories.size,
    proved: Object.values(branches).filter(({ unproved }) => !unproved).length,
    given_up: [...histories.values()].filter((events) => events.some(({ crashed }) => crashed)).length,
    agents: agents.filter(({ kind }) => kind === "start").length,
    ...lost,
  };
}
