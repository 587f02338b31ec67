// `stepgate run` with `sleep 0.2` for the agent, against bench/plain-starter.js.
import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { historiesInFolder } from "../torture/evidence.js";
import { fromRoot, median, report, sandbox, timed } from "./harness.js";

const AGENT = ["sleep", "0.2"];
const STEPS = 20;
const RUNS = 10;
const ROUNDS = 3;
const node = (box, file, ...args) => promisify(execFile)(process.execPath, [fromRoot(file), ...args], box);
const times = (count, make) => Array.from({ length: count }, (_, n) => make(n));

function project(isRepository) {
  const box = sandbox();
  const files = {
    "stepgate.yaml": JSON.stringify({ agents: { sleeper: { command: AGENT } } }),
    "flow.yaml": JSON.stringify({ name: "bench", inputs: { n: {} }, steps: times(STEPS, (n) => ({ id: `s${n}` })) }),
  };
  for (const [name, content] of Object.entries(files)) writeFileSync(join(box.cwd, name), content);
  writeFileSync(join(box.home, ".gitconfig"), "[user]\nname = bench\nemail = bench@example.com\n");
  for (const command of isRepository ? ["init -q", "add -A", "commit -qm Begin"] : [])
    execFileSync("git", command.split(" "), box);
  return box;
}

/** `steps` is from the first run being ready for its first step until the last has ended. `whole` is the command. */
async function measure(isRepository, runs) {
  const box = project(isRepository);
  const lines = join(box.home, "lines.txt");
  writeFileSync(lines, times(runs, String).join("\n"));
  const args = ["run", "flow.yaml", "--agent", "sleeper", "--each", lines, "--parallel", String(runs)];
  const whole = await timed(() => node(box, "dist/cli.js", ...args));
  const events = [...historiesInFolder(box.runsDir).values()].flat();
  const instantsOf = (wanted) => events.flatMap(({ type, at }) => (type === wanted ? Date.parse(at) : []));
  assert.equal(instantsOf("stepSucceeded").length, runs * STEPS);
  const ready = Math.min(...instantsOf(isRepository ? "folderPrepared" : "runStarted"));
  return { whole, steps: Math.max(...instantsOf("runEnded")) - ready };
}

const plain = (count) => timed(() => node(sandbox(), "bench/plain-starter.js", String(count), ...AGENT));

for (const isRepository of [false, true]) {
  const rounds = [];
  for (let round = 0; round < ROUNDS; round++) {
    const [idle, script] = [await plain(0), await plain(STEPS)];
    const floor = { whole: script, steps: script - idle };
    rounds.push({ floor, one: await measure(isRepository, 1), ten: await measure(isRepository, RUNS) });
  }
  const ratio = (value, floor, part) => ({
    value: median(rounds.map((round) => round[value][part])),
    floor: median(rounds.map((round) => round[floor][part])),
  });
  const where = isRepository ? "In Git" : "Outside Git";
  report(`${where}: ${STEPS} steps against the plain script`, { ...ratio("one", "floor", "steps"), atMost: 1.5 });
  report(`${where}: the same with start-up and set-up`, ratio("one", "floor", "whole"));
  report(`${where}: ${RUNS} runs at once against one`, { ...ratio("ten", "one", "steps"), atMost: 2 });
  report(`${where}: the same with start-up and set-up`, ratio("ten", "one", "whole"));
}
