import { execFileSync, spawnSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { scratchFolder } from "./scratch.js";

/** They wrote the formats 1 and 3. */
export const [FIRST_RELEASE, SECOND_RELEASE] = ["e8dae08", "509702d"];

/** A copy of the project without its Git history cannot build an older release. */
export const needsRelease = (commit) => ({
  skip: spawnSync("git", ["cat-file", "-e", commit]).status !== 0 && `the commit ${commit} is not in this checkout`,
});

/** Gives its `dist` folder. */
export function buildRelease(commit) {
  const cwd = scratchFolder();
  const input = execFileSync("git", ["archive", commit], { maxBuffer: Infinity });
  execFileSync("tar", ["-x"], { cwd, input });
  symlinkSync(resolve("node_modules"), join(cwd, "node_modules"), "junction");
  execFileSync(process.execPath, ["scripts/build.js"], { cwd });
  return join(cwd, "dist");
}
