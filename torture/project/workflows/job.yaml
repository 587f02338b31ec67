name: job
description: A wave, a loop, a question, and a block that must never run twice
inputs:
  tag: { type: str, description: Names the run in the log of commands }
blocks:
  - id: first
    type: Shell
    inputs:
      command: &block sh "$PROJECT/block.sh"
      env: { INPUT_TAG: "{{inputs.tag}}", STEP_ID: first }
  - id: beside
    type: Shell
    depends_on: [first]
    inputs: { command: *block, env: { INPUT_TAG: "{{inputs.tag}}", STEP_ID: beside } }
  - id: loop
    type: Shell
    depends_on: [first]
    for_each: [x, y, z]
    max_parallel: 2
    inputs: { command: *block, env: { INPUT_TAG: "{{inputs.tag}}", STEP_ID: "loop[{{each.index}}]" } }
  - id: ask
    type: Prompt
    depends_on: [beside, loop]
    inputs: { prompt: "Go on?" }
  - id: once
    type: Shell
    depends_on: [ask]
    rerun: false
    inputs: { command: *block, env: { INPUT_TAG: "{{inputs.tag}}", STEP_ID: once } }
