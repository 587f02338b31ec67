// Runs every test/**/*.test.js, or those whose path contains one of the arguments. Node 20 cannot glob by itself.
import { spawnSync } from "node:child_process";
import { globSync } from "tinyglobby";

const filters = process.argv.slice(2);
const files = globSync("test/**/*.test.js")
  .filter((file) => filters.length === 0 || filters.some((filter) => file.includes(filter)))
  .sort();
if (files.length === 0) {
  console.error(`No test file matches ${filters.join(" or ")}.`);
  process.exit(2);
}

const options = ["--import", "tsx", "--test", "--test-reporter=spec", "--test-concurrency=2"];
process.exitCode = spawnSync(process.execPath, [...options, ...files], { stdio: "inherit" }).status ?? 1;
