// The repository that the demo works in, as it is before the run.

export const WORKFLOW_FILE = "retry-uploads.yaml";

const WORKFLOW = `name: retry-uploads
description: Plan, build and commit each task, and have a person approve the change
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
      - id: code
        instruction: Make the test of {{item}} pass. Report a commit message.
        verify: node test.mjs
        protect: test.mjs
        commit: true
  - id: hand-over
    instruction: Say what has changed.
    verify: node test.mjs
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

const TEST = `import assert from "node:assert/strict";
import { delayMs, shouldRetry } from "./retry.mjs";

const tests = {
  shouldRetry: () => assert.deepEqual([404, 429, 503].map(shouldRetry), [false, true, true]),
  delayMs: () => assert.deepEqual([1, 2, 3].map(delayMs), [500, 1000, 2000]),
};
for (const name of process.env.ITEM ? [process.env.ITEM] : Object.keys(tests)) tests[name]();
`;

/** `agent` is the command that starts the scripted agent. */
export function filesOfProject(agent: string[]): Record<string, string> {
  return {
    [WORKFLOW_FILE]: WORKFLOW,
    "stepgate.yaml": `agents:\n  scripted: { command: ${JSON.stringify(agent)} }\n`,
    "retry.mjs": CODE,
    "test.mjs": TEST,
  };
}
