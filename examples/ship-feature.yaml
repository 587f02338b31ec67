# From a sentence to commits. You approve the plan at the start, and all that changed since at the end.
# How the tests are run comes from stepgate.yaml, or else from the kind of project that this is.
# If that file has an agent called reviewer, the server starts it for the review.
name: ship-feature
description: Plan a feature as tasks, build and commit each one test first, then have it reviewed and approved
jumps: back
inputs:
  feature: { type: str, description: What to build }

steps:
  - id: criteria
    interactive: true
    instruction: |
      The feature: {{inputs.feature}}
      Read the code that it touches, and the most similar feature that exists. Change nothing.
      Ask the user only what the code cannot tell you and would change the design.
      Report numbered acceptance criteria that a test could check, and what is out of scope.
    read_only: true
    may_end: true

  - id: plan
    uses: criteria
    instruction: |
      Split the work that is still to do into a few tasks, in order. Each becomes one commit.
      Each must add behaviour for which a test fails until that task is done, so docs and refactoring go into the task
      that needs them. Together they must meet every criterion. Still change nothing.
      If you came back here and the code meets them all already, give no tasks.
    output_schema:
      type: object
      required: [approach, tasks]
      properties:
        approach: { type: string, description: "The design, and whatever is hard to undo" }
        tasks:
          type: array
          items:
            type: object
            required: [title, test, change]
            properties:
              title: { type: string }
              test: { type: string, description: What its test will show }
              change: { type: string, description: "Which files change, and how" }
    read_only: true
    approval: true

  - id: tasks
    for_each: steps.plan.output.tasks
    steps:
      - id: test
        instruction: |
          Write the test for "{{item.title}}", beside the project's other tests, and not yet the code.
          Make sure that the test fails because the behaviour is missing, and not on a mistake of its own.
          If no test can fail for this task, undo your edits and rewind to plan.
          Report the test's name and its failure message.
        tests: red
        on_failure: plan

      - id: code
        uses: test
        instruction: |
          Write the code and docs for "{{item.title}}", and nothing of a later task.
          If a test fails, either it or the code may be wrong. Mend the one that is, and say which and why.
          Report a commit message. The server makes the commit.
        tests: green
        commit: true
        on_failure: test

  - id: mend
    uses: criteria
    instruction: |
      Do what the feedback asks, if there is any, with a test for each fault. Otherwise tidy what the tasks left behind.
      If a test fails, either it or the code may be wrong. Mend the one that is, and say which and why.
      Remove stray files, since the server commits all that the run has changed. Report a commit message for that, if there is any.
    tests: green
    commit: true

  - id: review
    agent: { use: reviewer, optional: true }
    uses: [criteria, plan, tasks, mend]
    instruction: |
      Read the whole_diff against the criteria, in a fresh subagent if you have them. Change nothing.
      Look for unmet criteria, weak or weakened tests, unhandled errors and changes that the plan did not ask for.
      The verdict "changes" sends your findings back to be mended.
    output_schema:
      type: object
      required: [verdict, findings]
      properties:
        verdict: { enum: [approve, changes] }
        findings: { type: array, items: { type: string } }
    route: { key: verdict, pass: approve, to: { changes: mend } }
    read_only: true

  - id: hand-over
    uses: [criteria, review]
    instruction: |
      Report a pull request's description, with what changed, why, how it was tested and what was left out.
      If an old test was changed or removed, say which and why.
      If the person who approves it wants the code changed, rewind to mend with their words as the reason.
    read_only: true
    tests: green
    approval: true
    on_failure: mend
