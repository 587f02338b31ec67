// What a clean check costs beyond its command, and how often a batch is set up.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sandboxIn } from "../src/checks/sandbox.ts";
import { checksOf } from "../test/checks/clean.js";
import { compare, report, sandbox, timed } from "./harness.js";

const ROUNDS = 5;
const BATCH = 10;
const ALLOWANCE_MS = 300;
/** As a test runner does, it leaves a cache among the packages and a report among the sources. */
const COMMAND = "mkdir -p node_modules/.cache coverage; echo x > node_modules/.cache/x; sleep 0.5";

function fill(folder, count, perFolder) {
  for (let n = 0; n < count; n++) {
    const inner = join(folder, `d${Math.floor(n / perFolder / 50)}`, `d${Math.floor(n / perFolder)}`);
    if (n % perFolder === 0) mkdirSync(inner, { recursive: true });
    writeFileSync(join(inner, `f${n}.js`), `${n % 100}\n`);
  }
}

async function measure(tracked, installed) {
  const box = sandbox();
  Object.assign(box.env, { WORKFLOWS_WORK_DIR: box.home });
  fill(join(box.cwd, "src"), tracked, 20);
  fill(join(box.home, "packages"), installed, 8);
  const checks = checksOf(box, { sandbox: "auto", setup: installed > 0 ? "cp -R ~/packages node_modules" : undefined });
  const { sh, check, place } = checks;
  const first = checks.tree("git init -q; printf 'node_modules/\\ncoverage/\\n' > .gitignore");
  sh("git -c user.name=bench -c user.email=bench@example.com -c gc.auto=0 commit -qm Begin");
  const isLarge = installed === 0;
  const change = (file) => sh(`echo change > ${file}; git update-index ${file}; git write-tree`);
  const batch = Array.from({ length: isLarge ? ROUNDS : BATCH }, (_, n) => change(`src/d0/d0/f${n}.js`));
  const cold = await timed(() => check(":", { tree: first }));
  const [bare, status, same, moved] = await compare(
    ROUNDS,
    () => sh(COMMAND),
    () => execFileSync("git", ["status", "--short"], box),
    (round) => check(COMMAND, { tree: batch[round - 1] ?? first }),
    (round) => check(COMMAND, { tree: batch[round] }),
  );
  const floor = 1.1 * bare + ALLOWANCE_MS + (isLarge ? 4 * status : 0);
  const { kind } = await sandboxIn("auto", place.settings);
  console.log(`  ${tracked} tracked and ${installed} installed files, sandbox: ${kind}`);
  report("the first check", { value: cold });
  report("the bare command", { value: bare });
  report("git status", { value: status });
  const allowed = `1.1 x bare + ${ALLOWANCE_MS} ms${isLarge ? " + 4 x status" : ""}`;
  report(`same tree / (${allowed})`, { value: same, floor, atMost: 1 });
  report(`another tree / (${allowed})`, { value: moved, floor, atMost: 1 });
  if (isLarge) return;
  for (const tree of batch.slice(ROUNDS)) await check(COMMAND, { tree });
  assert.ok(checks.setups() > 0);
  report(`set-ups for a base and ${BATCH} changes`, { value: checks.setups(), unit: "set-up", atMost: 1 });
}

await measure(1000, 20_000);
await measure(100_000, 0);
