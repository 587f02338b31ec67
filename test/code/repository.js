import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { delimiter } from "node:path";
import { startGated } from "../gates/gated.js";
import { makeRepository, shellIn } from "../support/git.js";
import { stepgate } from "../support/server.js";

export const FILES = { "src/a.js": "a\n", "test/a.js": "test\n", ".gitignore": "dist/\n*.log\n" };

/** As `startGated`, in a repository. */
export async function startInRepository(t, steps, { setUp, files = FILES, prepare, ...more } = {}) {
  const both = (project) => [makeRepository(project, setUp), prepare?.(project)];
  const gated = await startGated(t, steps, { files, prepare: both, ...more });
  assert.equal(gated.run.refused, undefined);
  const id = gated.run.run_id;
  return {
    ...gated,
    id,
    sh: shellIn(gated.project),
    cli: (...args) => stepgate(gated.project, ...args),
    status: (more) => gated.server.status(gated.run, more),
    /** The feedback with which a report fails its attempt. */
    feedback: async (step) => (await gated.report(step)).active[0]?.feedback,
  };
}

/** All that a user can see of a repository's state. */
export const visibleState = (sh) =>
  sh(
    "cksum .git/index .git/HEAD; git --no-optional-locks status --porcelain=v2 -b; git log --all --oneline; git stash list",
  );

/** Every file outside `.git`, byte for byte, with whether it is a link or executable. */
export function contentsOf(folder, from = Buffer.from(folder)) {
  const entries = readdirSync(from, "buffer").flatMap((name) => {
    const path = Buffer.concat([from, Buffer.from("/"), name]);
    const [stats, key] = [lstatSync(path), path.toString("latin1").slice(folder.length + 1)];
    if (stats.isDirectory()) return key === ".git" ? [] : Object.entries(contentsOf(folder, path));
    const text = stats.isSymbolicLink() ? `-> ${readlinkSync(path)}` : readFileSync(path, "latin1");
    return [[key, stats.isFile() && stats.mode & 0o100 ? `x ${text}` : text]];
  });
  return Object.fromEntries(entries);
}

export const commandIn = (feedback) => /`([^`]*put-back[^`]*)`/.exec(feedback)[1];

export const WITH_NEW_GIT = { PATH: [process.env.TEST_NEW_GIT ?? [], process.env.PATH].flat().join(delimiter) };
const [major, minor] = execFileSync("git", ["--version"], { env: WITH_NEW_GIT, encoding: "utf8" })
  .match(/\d+/g)
  .map(Number);
export const NEW_GIT = {
  skip: major === 2 && minor < 54 && "it needs Git 2.54, on PATH or in the folder TEST_NEW_GIT",
};
