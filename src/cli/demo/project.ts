// The repository that the demo works in, as it is before the run.

export const WORKFLOW_FILE = "retry-uploads.yaml";
export const CODE_FILE = "retry.mjs";
export const TEST_FILE = "retry.test.mjs";

const WORKFLOW = `name: retry-uploads
description: Plan, build and commit each task test first, and have a person approve the change
inputs:
  feature: { type: str }
steps:
  - id: plan
    instruction: Split "{{inputs.feature}}" into tasks. Change nothing.
    output_schema: { type: object, required: [tasks] }
    read_only: true
  - id: tasks
    for_each: steps.plan.output.tasks
    steps:
      - id: test
        instruction: Write a failing test of {{item}}.
        tests: red
      - id: code
        instruction: Make that test pass. Report a commit message.
        tests: green
        commit: true
  - id: hand-over
    instruction: Say what has changed.
    tests: green
    read_only: true
    approval: true
`;

const CODE = `export function shouldRetry(status) {
  return false;
}

export function delayMs(attempt) {
  return 0;
}
`;

const TEST = `import assert from "node:assert";
import { test } from "node:test";
import { delayMs, shouldRetry } from "./retry.mjs";

test("gives up on a 404", () => assert.equal(shouldRetry(404), false));
`;

/** `agent` is the command that starts the scripted agent. With no `setup`, nothing needs the network. */
export function filesOfProject(agent: string[]): Record<string, string> {
  const settings = `commands:
  test: node --test
files:
  tests: "*.test.mjs"
  code: retry.mjs
agents:
  scripted: { command: ${JSON.stringify(agent)} }
`;
  return { [WORKFLOW_FILE]: WORKFLOW, "stepgate.yaml": settings, [CODE_FILE]: CODE, [TEST_FILE]: TEST };
}
