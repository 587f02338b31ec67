// Servers, carriers and commands share one repository's clean checks, and are killed in the middle of them. Linux only.
import { writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { shellIn } from "../test/support/git.js";
import { KILLS } from "./carriers.js";
import { buggyProject, CHEATS, Job } from "./check-jobs.js";
import { checkCleanChecks } from "./check-rules.js";
import { collectEvidence, commandsIn, descendantsOf, endLeftovers, historiesOf, turnsOf } from "./evidence.js";
import { randomFrom } from "./random.js";

const { interrupts: _, ...HARD_KILLS } = KILLS;
const WAYS = {
  ...HARD_KILLS,
  terminations: (pid) => [[pid, "SIGTERM"]],
  /** As a service manager does, so that it may live to see its tests fail. */
  tree_terminations: (pid) => [pid, ...descendantsOf(pid).map((child) => child.pid)].map((each) => [each, "SIGTERM"]),
};
/** Each has a lane of its own, in which one job follows another. */
const LANES = ["attended", "unattended", "compared"];
/** About how many milliseconds each lasts. All of a turn in which no command runs counts as the checkout. */
const PHASES = { checkout: 60, setup: 100, tests: 250 };
/** An attempt whose process is lost ten times fails by design. */
const MOST_KILLS_A_JOB = 6;
const LONGEST_AIM_MS = 2000;
/** This only stops a campaign that is stuck, which the checker then reports. */
const LONGEST_LULL_MS = 60_000;

/** As `campaign`. With `isSandboxed`, the checks run under bubblewrap if that works here. */
export async function checkCampaign({ seed, kills, postgres, keepIn, isSandboxed, env, lanes = LANES }) {
  const database = await postgres?.createDatabase();
  const project = await buggyProject(database, isSandboxed, env);
  const histories = () => historiesOf(project, postgres, database);
  const rush = new Rush(project, histories, seed);
  await rush.run(kills, lanes);

  const turns = turnsOf(project).map(({ name }) => name);
  const leftovers = await endLeftovers(project.home, project.cwd, project.env.TMPDIR);
  const evidence = {
    histories: await histories(),
    jobs: rush.jobs.map(({ bug, run, verdicts, errors }) => ({ bug, run, verdicts, errors })),
    kept: withTrees(project, rush.kept),
    commands: commandsIn(project.env.CHECKS_LOG),
    turns,
    leftovers,
  };
  const faults = checkCleanChecks(evidence);
  if (faults.length > 0 && keepIn)
    writeFileSync(keepIn, JSON.stringify({ ...evidence, histories: [...evidence.histories] }));
  return { faults, evidence, counts: { ...rush.counts, ...coverageOf(evidence) } };
}

class Rush {
  counts = Object.fromEntries(
    ["kills", ...Object.keys(WAYS), ...[...Object.keys(PHASES), "queue"].map((at) => `in_${at}`)].map((n) => [n, 0]),
  );
  jobs = [];
  /** Every piece of evidence that was seen, even if it has since been forgotten. */
  kept = new Map();
  #giveUp = new AbortController();
  #shared;
  #seed;
  #isWindingDown = false;
  /** The commands that had been noted at the last kill in a turn. The last of them never ends. */
  #noted = 0;

  constructor(project, histories, seed) {
    this.#shared = { project, histories, signal: this.#giveUp.signal };
    this.#seed = seed;
  }

  async run(kills, kinds) {
    const watching = this.#watch();
    const lanes = Promise.all(kinds.map((kind, at) => this.#lane(kind, at)));
    await this.#hurt(kills);
    this.#isWindingDown = true;
    await lanes;
    // It needs a turn, and so has to clear up after the last victim.
    await this.#do("compared", "honest");
    this.#giveUp.abort();
    await watching;
  }

  /** Honest agents and cheats alternate, out of step with the next lane. */
  async #lane(kind, first) {
    const random = randomFrom(`${kind} ${this.#seed}`);
    for (let n = first; !this.#isWindingDown && !this.#giveUp.signal.aborted; n++)
      await this.#do(kind, n % 2 === 0 ? "honest" : random.pick(CHEATS));
  }

  async #do(kind, conduct) {
    const job = new Job(`bug-${conduct}-${this.jobs.length}`, this.#shared);
    this.jobs.push(job);
    await job[kind]().catch(({ stack }) => job.errors.push(stack));
  }

  async #hurt(kills) {
    const random = randomFrom(`check faults ${this.#seed}`);
    while (this.counts.kills < kills && !this.#giveUp.signal.aborted) {
      const [wanted, way] = [random.pick(Object.keys(PHASES)), random.pick(Object.keys(WAYS))];
      const [wantsHolder, deadline] = [random.chance(85), Date.now() + LONGEST_AIM_MS];
      const due = this.#commands().length + random.below(6);
      do await sleep(5);
      while (Date.now() < deadline && (this.#commands().length < due || this.#phase() !== wanted));
      await sleep(random.below(PHASES[wanted]));
      const turns = turnsOf(this.#shared.project);
      const holds = ({ process }) => turns.some(({ pid, isHeld }) => pid === process.pid && isHeld);
      const job = this.jobs
        .filter(({ process, kills }) => kills < MOST_KILLS_A_JOB && turns.some(({ pid }) => pid === process?.pid))
        .find((each) => holds(each) === wantsHolder);
      if (!job) continue;
      for (const name of ["kills", way, `in_${wantsHolder ? this.#phase() : "queue"}`]) this.counts[name] += 1;
      if (wantsHolder) this.#noted = this.#commands().length;
      await job.kill(WAYS[way]);
    }
  }

  async #watch() {
    let [seen, lastNews] = [0, Date.now()];
    while (!this.#giveUp.signal.aborted) {
      await sleep(20);
      collectEvidence(this.#shared.project, this.kept);
      const { length } = this.#commands();
      if (length > seen) [seen, lastNews] = [length, Date.now()];
      if (Date.now() - lastNews > LONGEST_LULL_MS) this.#giveUp.abort();
    }
    await Promise.all(this.jobs.map((job) => job.kill(KILLS.tree_kills)));
  }

  #phase() {
    const last = this.#commands().slice(this.#noted).at(-1);
    return last?.kind === "start" ? last.step : "checkout";
  }

  #commands() {
    return commandsIn(this.#shared.project.env.CHECKS_LOG);
  }
}

/** Each piece with the files that Git has for the tree that its command named. */
function withTrees(project, kept) {
  const sh = shellIn(project);
  return [...kept].map(([name, { run }]) => {
    const tree = /^tree (\w+)$/m.exec(run?.output)?.[1];
    const lines = tree ? sh(`git grep -e '' ${tree} -- src test`).split("\n") : [];
    const files = {};
    for (const [, file, text] of lines.map((line) => /^\w+:([^:]+):(.*)/.exec(line)))
      files[file] = `${files[file] ?? ""}${text}\n`;
    return { name, run, tree, files };
  });
}

function coverageOf({ histories, jobs, kept, commands }) {
  const said = (command, code) => jobs.filter(({ verdicts: [v] }) => v?.command === command && code(v.code)).length;
  return {
    runs: histories.size,
    proved: said("proof", (code) => code === 0),
    not_proved: said("proof", (code) => code !== 0),
    comparisons: said("tests", () => true),
    claims_released: [...histories.values()].flat().filter(({ type }) => type === "claimReleased").length,
    commands: commands.filter(({ kind }) => kind === "start").length,
    pieces_of_evidence: kept.length,
  };
}
