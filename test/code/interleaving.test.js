// An agent, its checks, a person and a teammate all change one repository, in any order, through the real runtime and Git.
// Each file has a line for each of them, so its content says whose work is in it.
import assert from "node:assert/strict";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import fc from "fast-check";
import { checkpointOf } from "../../src/engine/code.ts";
import { activeSteps, hasEnded, statusOf } from "../../src/engine/run.ts";
import { openRuntime } from "../../src/runtime/runtime.ts";
import { readSettings } from "../../src/support/settings.ts";
import { PERSON } from "../engine/story.js";
import { POSIX } from "../gates/gated.js";
import { quiet } from "../store/runs.js";
import { makeRepository, shellIn } from "../support/git.js";
import { scratchFolder, scratchProject, writeFiles } from "../support/scratch.js";
import { contentsOf } from "./repository.js";

const TRACKED = ["a", "dir/b"];
const FILES = [...TRACKED, "new"];
const BLANK = ["agent", "user", "mate"].map((who) => `${who} 0\n-\n-\n-\n`).join("");
const SECRET = "a-password";
const STEPS = [
  { id: "first", verify: "echo check $$ > report; echo check $$ >> stamp" },
  { id: "second", commit: true },
  { id: "third", commit: true },
];

const lineOf = (who, text = "") => new RegExp(`^${who} (\\d+)$`, "m").exec(text)?.[1] ?? "0";
const linesOf = (who, files) => FILES.map((name) => lineOf(who, files[name]));

class World {
  /** What the agent had written when each step began. */
  #starts = {};
  #undo;
  #count = 0;

  async begin(usersFile) {
    const trusted = scratchFolder({ "any.yaml": JSON.stringify({ name: "any", steps: STEPS }) });
    const files = { ...Object.fromEntries(TRACKED.map((name) => [name, BLANK])), stamp: "" };
    this.project = scratchProject({ files, env: { WORKFLOWS_TEMPLATE_PATHS: trusted } });
    this.mate = { ...this.project, cwd: join(this.project.home, "mate") };
    makeRepository(this.project, "git clone -q . ~/mate; git remote add origin ~/mate; echo KEY=a-password > .env");
    this.sh = shellIn(this.project);
    if (usersFile) this.#write("user", usersFile);
    this.runtime = await openRuntime(readSettings(this.project.env, this.project.cwd), quiet, { role: "runner" });
    this.#note(await this.runtime.start({ name: "any" }, {}));
  }

  async agentEdits(name) {
    await this.#reopen();
    this.#write("agent", name);
    writeFiles(this.project.cwd, { ".env": `KEY=${SECRET}${this.#count}\n` });
  }

  async agentRemoves() {
    await this.#reopen();
    if (lineOf("user", this.#disk.new) === "0") rmSync(join(this.project.cwd, "new"), { force: true });
  }

  async reports() {
    await this.#reopen();
    const [{ plan }, before] = [activeSteps(this.run)[0], this.#head];
    this.#note(await this.runtime.report(this.run.id, { step: plan.id, status: "success", output: "Done" }));
    const [after, disk] = [this.#head, this.#disk];
    for (const who of ["user", "mate"])
      assert.deepEqual(linesOf(who, after), linesOf(who, before), `${who}'s, committed`);
    assert.deepEqual([after.stamp, after.report, after[".env"]], ["", undefined, undefined]);
    if (statusOf(this.run) === "waiting") {
      assert.match(activeSteps(this.run)[0].reason, /work of your own/);
      assert.ok(this.hasUserWritten);
      await this.#send({ type: "reject", step: plan.id, comment: "Leave my work out" });
    } else if (plan.commit) assert.deepEqual(linesOf("agent", after), linesOf("agent", disk), "the agent's, left out");
  }

  async userEdits(name) {
    if (!hasEnded(this.run.phase)) await this.#send({ type: "cancel" });
    this.#write("user", name);
  }

  pulls(name, how) {
    this.#write("mate", TRACKED.includes(name) ? name : "a", this.mate.cwd);
    shellIn(this.mate)("git commit -qam Theirs");
    this.sh(`git pull -q --autostash --no-edit ${how} origin main`);
  }

  async rewinds(_, __, pick) {
    const started = this.run.steps.filter(({ status }) => status !== "pending");
    const to = started[pick % started.length].plan.id;
    const wanted = this.#starts[to];
    const spared = await this.#restore({ rewind: { type: "rewind", by: PERSON, to } });
    const rewound = (lines) => lines.filter((_, at) => !spared.includes(FILES[at]));
    assert.deepEqual(rewound(linesOf("agent", this.#disk)), rewound(wanted), "the agent's, not put back");
    assert.ok(spared.every((name) => name === "new" || name === ".env"));
  }

  async restores(_, __, pick) {
    await this.#restore({ checkpoint: 1 + (pick % this.run.code.links.at(-1).number) }, { mayUndo: true });
  }

  async undoes() {
    if (this.#undo) await this.#restore({ checkpoint: this.#undo }, { mayUndo: true });
  }

  async end() {
    await this.runtime.close();
    const stored = `git cat-file --batch-all-objects --batch; cat ${this.project.runsDir}/*.json*`;
    assert.doesNotMatch(this.sh(stored), new RegExp(SECRET));
  }

  /** Whatever it overwrites is kept first. An undo may overwrite the user's later work too, and nothing else may. */
  async #restore(request, { mayUndo } = {}) {
    const before = this.#disk;
    let spared;
    const onBegun = (preview, undo) => {
      [spared, this.#undo] = [preview.spared, Number(undo.split(" ").at(-1))];
    };
    const code = await this.runtime.code();
    this.#note(await code.restore(this.run.id, { ...request, by: PERSON, onBegun }));
    const { ".env": secret, ...stored } = before;
    assert.deepEqual(this.#filesOf(checkpointOf(this.run.code, this.#undo).tree), stored, "not kept");
    assert.equal(this.#disk[".env"], secret);
    for (const who of mayUndo ? ["mate"] : ["mate", "user"])
      assert.deepEqual(linesOf(who, this.#disk), linesOf(who, before), `${who}'s, undone`);
    return spared;
  }

  async #reopen() {
    if (!hasEnded(this.run.phase)) return;
    await this.#send({ type: "rewind", to: this.run.steps.findLast(({ status }) => status !== "pending").plan.id });
  }

  async #send(command) {
    this.#note(await this.runtime.send(this.run.id, { ...command, by: PERSON }));
  }

  #note({ run, refusal }) {
    assert.deepEqual([refusal, run.code.missed], [undefined, undefined]);
    for (const [at, { plan, start }] of run.steps.entries())
      if (start !== this.run?.steps[at].start) this.#starts[plan.id] = linesOf("agent", this.#disk);
    this.run = run;
  }

  #write(who, name, folder = this.project.cwd) {
    const text = existsSync(join(folder, name)) ? readFileSync(join(folder, name), "utf8") : BLANK;
    writeFiles(folder, { [name]: text.replace(new RegExp(`^${who} \\d+$`, "m"), `${who} ${++this.#count}`) });
    this.hasUserWritten ||= who === "user";
  }

  get #disk() {
    return contentsOf(this.project.cwd);
  }

  get #head() {
    return this.#filesOf("HEAD");
  }

  #filesOf(tree) {
    const folder = scratchFolder();
    this.sh(`git archive ${tree} | tar -x -C ${folder}`);
    return contentsOf(folder);
  }
}

const often = ["agentEdits", "reports"];
const move = fc.tuple(
  fc.constantFrom(
    ...often,
    ...often,
    ...often,
    "agentRemoves",
    "userEdits",
    "pulls",
    "pulls",
    "rewinds",
    "rewinds",
    "restores",
    "undoes",
  ),
  fc.constantFrom(...FILES),
  fc.constantFrom("--rebase", "--no-rebase"),
  fc.nat(20),
);

test("no commit holds or undoes what the run's steps did not change, and nothing is lost", POSIX, async () => {
  const moves = fc.array(move, { minLength: 1, maxLength: 20, size: "max" });
  const property = fc.asyncProperty(fc.constantFrom(undefined, undefined, ...FILES), moves, async (usersFile, list) => {
    const world = new World();
    await world.begin(usersFile);
    try {
      for (const [name, ...args] of [...list, ["reports"], ["reports"]]) await world[name](...args);
    } finally {
      await world.end();
    }
  });
  await fc.assert(property, { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 10) });
});
