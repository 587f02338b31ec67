// What every benchmark shares. A figure is a ratio of two things measured in the same run, so it travels between machines.
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const fromRoot = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));

const root = mkdtempSync(join(tmpdir(), "stepgate-bench-"));
process.on("exit", () => rmSync(root, { recursive: true, force: true }));

/** A scratch home and working folder, and the environment that goes with them. */
export function sandbox(env = {}) {
  const home = mkdtempSync(join(root, "home-"));
  const cwd = join(home, "project");
  mkdirSync(cwd);
  const base = {
    PATH: process.env.PATH,
    HOME: home,
    USERPROFILE: home,
    WORKFLOWS_PORT: "0",
    WORKFLOWS_LOG_LEVEL: "ERROR",
  };
  return { home, cwd, runsDir: join(home, ".workflow-runs"), env: { ...base, ...env } };
}

/** Fills a runs folder to `count` runs with copies of one, under other ids. */
export function copyRun(runsDir, id, count) {
  for (const ending of [".jsonl", ".json"]) {
    const text = readFileSync(join(runsDir, id + ending), "utf8");
    for (let n = 1; n < count; n++) {
      const copy = `run_${String(n).padStart(12, "0")}`;
      writeFileSync(join(runsDir, copy + ending), text.replaceAll(id, copy));
    }
  }
}

export function percentile(values, share) {
  return values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * share))];
}

export const median = (values) => percentile(values, 0.5);

export async function timed(action) {
  const began = performance.now();
  await action();
  return performance.now() - began;
}

/** The median time of each action. They take turns, so that a busy moment costs them all alike. */
export async function compare(rounds, ...actions) {
  const times = actions.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, action] of actions.entries()) times[index].push(await timed(() => action(round)));
  }
  return times.map(median);
}

/** Linux only. */
export function residentMb(pid) {
  return Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) / 1024;
}

const figure = (value) => Number(value.toPrecision(3)).toLocaleString("en");

/** Prints `value / floor` against `atMost` or `atLeast`. Without a floor, the value itself is held to the target. */
export function report(name, { value, floor, unit = "ms", atMost, atLeast }) {
  const result = floor === undefined ? value : value / floor;
  const shown =
    floor === undefined
      ? `${figure(value)} ${unit}`
      : `${figure(result)} x (${figure(value)} / ${figure(floor)} ${unit})`;
  const met = result <= (atMost ?? Infinity) && result >= (atLeast ?? 0);
  const target = atMost === undefined ? atLeast && `at least ${atLeast}` : `at most ${atMost}`;
  console.log(
    `  ${name.padEnd(58)} ${shown.padEnd(34)} ${target ? `${target}${met ? "" : "  MISSED"}` : ""}`.trimEnd(),
  );
}
