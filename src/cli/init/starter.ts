import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** A file that marks a kind of project, what it must hold, and how such a project runs its tests. */
const TEST_COMMANDS: [string, RegExp, string][] = [
  ["package.json", /"test"\s*:\s*"(?!echo )/, "npm test"],
  ["Cargo.toml", /^/, "cargo test"],
  ["go.mod", /^/, "go test ./..."],
  ["pyproject.toml", /pytest/, "pytest"],
  ["Makefile", /^test:/m, "make test"],
];

export function starterFor(project: string): string {
  const [, , command] =
    TEST_COMMANDS.find(
      ([file, mark]) => existsSync(join(project, file)) && mark.test(readFileSync(join(project, file), "utf8")),
    ) ?? [];
  const verify = command ? `verify: ${command}` : "# verify: make test";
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
    instruction: Make the planned change, with tests. Report what you changed.
    ${verify} # The server runs this itself, and the step is done only when it passes.
  - id: sum-up
    instruction: Report what changed and anything left undone, as you would tell a reviewer.
`;
}
