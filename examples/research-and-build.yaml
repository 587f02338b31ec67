# A parallel group, a step that may be retried, and a review that can send the run back.
name: research-and-build
description: Research in parallel, build, and review until the change is right
steps:
  - id: scope
    instruction: Report the goal in two sentences, and what is out of scope.
  - id: read-code
    group: research
    instruction: Report how the code involved works today.
  - id: read-docs
    group: research
    instruction: Report what the docs of the libraries involved promise. Report a failure if you cannot reach them.
    max_attempts: 3
  - id: build
    instruction: Make the change, with tests.
  - id: review
    instruction: >-
      Read the diff as a reviewer would. If it needs more work, say what in your report,
      and set next_step_id to build.
  - id: wrap-up
    instruction: Report what changed and why, fit for a pull request.
