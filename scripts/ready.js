// Lets `npm test` and `npm run demo` work in a fresh clone: installs if need be, and builds if the source is newer.
import { execSync } from "node:child_process";
import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";

const run = (command) => execSync(command, { stdio: "inherit" });
const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (!existsSync("node_modules/esbuild")) run("npm ci --include=dev");

const sources = ["src", "scripts"].flatMap((folder) =>
  readdirSync(folder, { recursive: true }).map((file) => join(folder, file)),
);
// The bytecode is named for the Node that made it.
const isForThisNode = () => readdirSync("dist").some((file) => file.includes(`${process.version}-`));
if (sources.some((file) => changedAt(file) > changedAt("dist/server.js")) || !isForThisNode()) run("npm run build");
