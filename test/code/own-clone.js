// What the tests of a run's own clone share.
import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { agentProject } from "../agents/support.js";
import { findProgram } from "../support/programs.js";

export const RUN = ["run", "flow.yaml", "--agent", "scripted", "--no-wait"];
export const ONE_STEP = { steps: [{ id: "edit", verify: "true" }] };
export const TWO_COMMITS = {
  steps: [
    { id: "first", commit: true },
    { id: "edit", verify: "true" },
  ],
};
/** Git's own scripts need these, and so do the tests'. */
const TOOLS = ["cp", "mv", "ln", "readlink", "chmod", "basename", "dirname", "uname", "git-lfs"];

export const hook = (script, file = ".git/hooks/pre-commit") =>
  `printf '#!/bin/sh\\n%s\\n' '${script}' > ${file}; chmod +x ${file}`;

/** `setUp` is run in the user's repository, and `shell` by the agent of the step `edit`. */
export function projectWith({ setUp = ":", shell = "echo new > new.txt", script, ...rest } = {}) {
  const project = agentProject({
    workflow: ONE_STEP,
    script: { first: { shell: "echo first > first.txt", output: "First" }, edit: { shell, output: "Edit" }, ...script },
    git: true,
    ...rest,
  });
  for (const tool of TOOLS) if (findProgram([tool])) symlinkSync(findProgram([tool]), join(project.env.PATH, tool));
  project.shell(setUp);
  return project;
}

/** Carries one run to its end, and gives its result. */
export async function proved(project, ...args) {
  const { code, stderr, results } = await project.carry(...(args.length > 0 ? args : RUN));
  assert.deepEqual([code, results[0]?.proved], [0, true], stderr);
  return { ...results[0], stderr };
}

export const filesOn = ({ shell }, branch, from = "main") =>
  shell(`git diff --name-only ${from} ${branch}`).split("\n").join(" ");
