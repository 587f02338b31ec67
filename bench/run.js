// `npm run bench` runs every bench/*.bench.js, each in a process of its own; `npm run bench -- steps` runs one.
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { fromRoot } from "./harness.js";

const wanted = process.argv.slice(2);
const names = readdirSync(fromRoot("bench")).flatMap((file) => /^(.+)\.bench\.js$/.exec(file)?.[1] ?? []);

console.log(`Node ${process.version} on ${process.platform}, ${availableParallelism()} cores of ${cpus()[0]?.model}`);
for (const name of names.filter((each) => wanted.length === 0 || wanted.includes(each))) {
  console.log(`\n${name}`);
  const { status } = spawnSync(process.execPath, ["--import", "tsx", fromRoot(`bench/${name}.bench.js`)], {
    stdio: "inherit",
  });
  if (status !== 0) process.exitCode = 1;
}
