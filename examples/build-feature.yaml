# Nothing is built until you have approved the plan, and the result is held against that plan.
# How the tests are run comes from stepgate.yaml, or else from the kind of project that this is.
name: build-feature
description: Agree what a feature must do, have its plan approved, then build it and check it against the plan
jumps: back
inputs:
  feature: { type: str, description: What to build }

steps:
  - id: clarify
    interactive: true
    instruction: |
      The feature: {{inputs.feature}}
      Read the code that it touches, and the most similar feature that exists. Change nothing.
      Ask the user only what the code cannot tell you and would change the design.
      Report numbered acceptance criteria that a test could check, and what is out of scope.
    read_only: true
    may_end: true

  - id: plan
    uses: clarify
    instruction: |
      Report a plan that can be judged in two minutes, in Markdown. Still change nothing.
      - The acceptance criteria, each with the test that will show it.
      - The approach, and the best alternative with why you passed it over.
      - Each file that changes, and how.
      - Whatever is hard to undo: public interfaces, stored data, new dependencies.
    read_only: true
    approval: true

  - id: build
    uses: plan
    instruction: |
      Carry out the plan, with its tests and docs. Save a progress note after each part.
      If the plan proves wrong in a way that the user would care about, rewind to plan and say why.
      If an old test fails, either it or the code may be wrong. Mend the one that is, and say which and why.
      Report what you built, and each departure from the plan.
    tests: green
    max_visits: 3

  - id: review
    uses: [plan, build]
    instruction: |
      Read the diff against the plan, in a fresh subagent if you have them. Report each criterion with its evidence.
      Look for weakened tests, unhandled errors and changes that the plan did not ask for.
      If anything needs more work, list it and set next_step_id to build.
    next: [build]
    on_failure: build

  - id: hand-over
    uses: [plan, build, review]
    instruction: |
      Report a pull request's description, with what changed, why, how it was tested and what was left out.
      If an old test was changed or removed, say which and why: a person decides from your words.
    tests: green
