// Runs every test/**/*.test.js, or those whose path contains one of the arguments. Node 20 cannot glob by itself.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { availableParallelism } from "node:os";
import { resolve } from "node:path";
import { globSync } from "tinyglobby";
import { bundleTests } from "./bundle-tests.js";
import { memoryFolder } from "./memory-folder.js";

/** These go first, so that the run does not end with one long file and idle cores. */
const LONGEST = [
  "teams/jobs",
  "teams/faults",
  "torture/",
  "teams/",
  "dashboard/",
  "agents/unattended",
  "examples/steps",
  "engine/walk",
  "code/",
  "gateway/",
];
/** These need other languages' tools, and run only when an argument names their folder. */
const SLOW = "test/runners/slow/**";
/** More files than cores, since many wait for a lease or a time limit to run out. */
const AT_ONCE = availableParallelism() + 2;

const rankOf = (file) => [...LONGEST, ""].findIndex((start) => file.startsWith(`test/${start}`));
const filters = process.argv.slice(2);
const ignore = filters.some((filter) => filter.includes("runners/slow")) ? [] : [SLOW];
const files = globSync("test/**/*.test.js", { ignore })
  .filter((file) => filters.length === 0 || filters.some((filter) => file.includes(filter)))
  .sort((one, other) => rankOf(one) - rankOf(other) || one.localeCompare(other));
if (files.length === 0) {
  console.error(`No test file matches ${filters.join(" or ")}.`);
  process.exit(2);
}

// Inside the checkout, where the bundles find its packages.
mkdirSync(".test-build", { recursive: true });
const folder = mkdtempSync(".test-build/run-");
process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
const bundles = await bundleTests(files, folder);

const env = {
  ...process.env,
  // Every Node process would parse these as it starts, and tests reach only loopback.
  NODE_EXTRA_CA_CERTS: undefined,
  // From Node 22 on, the tests and the programs that they start share their compiled code.
  NODE_COMPILE_CACHE: resolve(folder, "compiled"),
  TMPDIR: process.env.TMPDIR ?? memoryFolder(),
  TEST_DATA_TEMPLATES: resolve(folder),
};
const options = ["--enable-source-maps", "--test", "--test-reporter=spec", `--test-concurrency=${AT_ONCE}`];
const runner = spawn(process.execPath, [...options, ...bundles], { env, stdio: "inherit" });
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => runner.kill(signal));
process.exitCode = (await once(runner, "exit"))[0] ?? 1;
