import { execFileSync, spawnSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { scratchFolder } from "./scratch.js";

const COMMIT = "e8dae08";

/** A copy of the project without its Git history cannot build an older release. */
export const needsFirstRelease = {
  skip: spawnSync("git", ["cat-file", "-e", COMMIT]).status !== 0 && `the commit ${COMMIT} is not in this checkout`,
};

/** Builds the release that wrote format 1, and gives its `dist` folder. */
export function buildFirstRelease() {
  const cwd = scratchFolder();
  const input = execFileSync("git", ["archive", COMMIT], { maxBuffer: Infinity });
  execFileSync("tar", ["-x"], { cwd, input });
  symlinkSync(resolve("node_modules"), join(cwd, "node_modules"), "junction");
  execFileSync(process.execPath, ["scripts/build.js"], { cwd });
  return join(cwd, "dist");
}
