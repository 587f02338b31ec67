// A report in a Git repository, against `git status` there. Each report follows an edit, so its checkpoint is new.
import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import { mkdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { makeClone } from "../src/git/run-clone.ts";
import { compare, fromRoot, report, sandbox } from "./harness.js";
import { connectStdio } from "./rpc.js";

const ROUNDS = 11;
const SLACK_MS = 30;

for (const count of [1000, 100_000]) {
  const box = sandbox();
  const git = (...args) =>
    execFileSync(
      "git",
      ["-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0", ...args],
      box,
    );
  for (let n = 0; n < count; n++) {
    const folder = join(box.cwd, "src", String(Math.floor(n / 100)));
    if (n % 100 === 0) mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `${n}.js`), `export const n = ${n};\n`);
  }
  writeFileSync(join(box.cwd, "notes"), "");
  // Git reads again every file that is no older than the index.
  await sleep(2100);
  for (const command of ["init -q", "add -A", "commit -qm Begin"]) git(...command.split(" "));

  const source = { checkout: box.cwd, gitFolder: join(box.cwd, ".git"), env: box.env };
  const commit = String(git("rev-parse", "HEAD")).trim();
  const [clone, linked] = await compare(
    count > 1000 ? 3 : ROUNDS,
    (round) => makeClone(source, { top: join(box.home, `clone-${round}`), branch: "run", commit }),
    (round) => promisify(execFile)("git", ["worktree", "add", "-q", join(box.home, `linked-${round}`)], box),
  );
  report(`${count.toLocaleString("en")} files: a run's clone, against a linked worktree`, {
    value: clone,
    floor: linked,
    atMost: 1.5,
  });

  const server = await connectStdio(fromRoot("dist/server.js"), box);
  let edits = 0;
  const reporter = async (keys, edit = () => writeFileSync(join(box.cwd, "notes"), `${++edits}\n`)) => {
    const steps = Array.from({ length: ROUNDS + 1 }, (_, n) => ({ id: `s${n}`, ...keys }));
    const { run_id } = await server.call("start_workflow", { yaml: JSON.stringify({ name: "bench", steps }) });
    const reportStep = async (round) => {
      edit();
      const reply = await server.call("report_step_result", { run_id, step_id: `s${round}`, output: "done" });
      assert.equal(reply.active[0].id, `s${round + 1}`);
    };
    return Object.assign(reportStep, { historyKb: () => statSync(join(box.runsDir, `${run_id}.jsonl`)).size / 1024 });
  };
  const status = () => promisify(execFile)("git", ["status"], box);
  const measure = async (name, keys, times) => {
    const [value, floor] = await compare(ROUNDS, await reporter(keys), status);
    const atMost = times && Number((times + SLACK_MS / floor).toFixed(1));
    report(`${count.toLocaleString("en")} files: ${name}`, { value, floor, atMost });
  };
  await measure("a report with its checkpoint", {}, 2.5);
  await measure("the same with protect over all", { protect: "src/**" }, 4);

  const unchanged = await reporter({ protect: "**" }, () => {});
  const before = unchanged.historyKb();
  await unchanged(0);
  report("The history of a protected step with nothing changed", {
    value: unchanged.historyKb() - before,
    unit: "KB",
    atMost: 4,
  });

  git("config", "core.autocrlf", "input");
  await measure("a report where Git converts line ends", {}, 2.5);
  await server.close();
}
