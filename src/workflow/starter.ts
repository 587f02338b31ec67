// The first files of a project.
import { dump } from "js-yaml";
import type { Names } from "./project-file.ts";

export function projectFileFor({ commands, files }: Names): string {
  return `# What { use: NAME } stands for in this project's workflows. These are guesses: correct them, and commit this file.
${dump({ commands, files }, { lineWidth: -1 })}`;
}

export function starterFor(hasTests: boolean): string {
  const gate = hasTests ? "tests: green" : "# tests: green";
  return `# Yours to change. Check it with \`stepgate validate\`, and after changing a command run \`stepgate trust starter\`.
name: starter
description: Plan a change, have the plan approved, and build it
inputs:
  task:
    description: What to change
steps:
  - id: plan
    instruction: |
      The task: {{inputs.task}}
      Read the code involved and change nothing yet. Report the edits that you will make, and how you will test them.
    approval: true # The run waits until you approve, on the dashboard or with \`stepgate approve\`.
  - id: build
    uses: plan
    instruction: |
      Make the planned change, with tests. Report what you changed.
      If an old test fails, either it or the code may be wrong. Mend the one that is, and say which and why.
    ${gate} # The server runs the project's tests in a clean checkout, and none may break.
  - id: sum-up
    instruction: Report what changed and anything left undone, as you would tell a reviewer.
`;
}
