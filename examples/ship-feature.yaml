# From a sentence to commits. You approve the plan at the start, and all that changed since at the end.
# The names in `use` come from stepgate.yaml, or else from the kind of project that this is.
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
      Report numbered acceptance criteria that a test could check, what is out of scope, and any test that fails already.
    read_only: true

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
          Write the test for "{{item.title}}" in a file that holds only tests, and not yet the code.
          Add any dependency that the task needs.
          Make sure that the test fails because the behaviour is missing, and not on a mistake of its own.
          Leave no debugging code in it, since the next step may not change it.
          If you came back here with its code already written, undo that first.
          If no test can fail for this task, undo your edits and rewind to plan.
          Report the test's name and its failure message.
        verify: { use: test, expect: failure, message: The new test must fail before its code is written. }
        on_failure: plan

      - id: code
        uses: test
        instruction: |
          Write the code and docs for "{{item.title}}", and nothing of a later task.
          If a test is wrong, undo your change and rewind to test.
          Report a commit message. The server makes the commit.
        verify: { use: test }
        protect: [{ use: tests }, { use: test-setup }]
        commit: true
        on_failure: test

  - id: mend
    uses: criteria
    instruction: |
      Do what the feedback asks, if there is any, with a test for each fault. Otherwise tidy what the tasks left behind.
      Never weaken or remove a test to make it pass.
      Remove stray files, since the server commits all that the run has changed. Report a commit message for that, if there is any.
    verify: { use: test }
    commit: true

  - id: review
    agent: { use: reviewer, optional: true }
    uses: [criteria, plan, tasks, mend]
    instruction: |
      Read the whole_diff against the criteria, in a fresh subagent if you have them. Change nothing.
      Look for unmet criteria, weak or weakened tests, unhandled errors and changes that the plan did not ask for.
      No gate stopped mend from changing the tests or how they are run, so read any such change closely.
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
      If the person who approves it wants the code changed, rewind to mend with their words as the reason.
    read_only: true
    verify: { use: test }
    approval: true
    on_failure: mend
