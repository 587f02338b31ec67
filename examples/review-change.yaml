# Four reviewers each look for one kind of fault, and a finding counts only once it has been confirmed.
# It runs no commands, so it needs no trust. If stepgate.yaml has an agent called reviewer, the server starts it for
# each of the four, and that does need trust.
name: review-change
description: Review a change with four reviewers in parallel, confirm their findings, and give a verdict
jumps: none
inputs:
  change:
    type: str
    description: A branch, a range of commits or a pull request
    default: the current branch and its uncommitted work, against the default branch

x-findings: &findings
  type: array
  description: Empty if there is nothing worth the author's time
  items:
    type: object
    required: [file, line, severity, problem, fix]
    properties:
      file: { type: string }
      line: { type: integer }
      severity: { enum: [blocker, should-fix, nit] }
      problem: { type: string, description: "What goes wrong, and with which input" }
      fix: { type: string }

x-reviewer: &reviewer
  group: reviewers
  agent: { use: reviewer, optional: true }
  uses: scope
  max_attempts: 2
  output_schema: { type: object, required: [findings], properties: { findings: *findings } }

steps:
  - id: scope
    instruction: |
      The change: {{inputs.change}}
      This is a review, so edit nothing in any step. Report the command that prints the diff, what the change is meant
      to do, the files that it touches, and the project's conventions that apply. The reviewers get only this report.

  - id: correctness
    <<: *reviewer
    instruction: >-
      Find inputs and orders of events for which the change does the wrong thing: empty and huge values, errors half
      way, concurrent calls, old stored data. Read the callers of everything that changed.

  - id: security
    <<: *reviewer
    instruction: >-
      Follow outside input through the change into queries, commands, paths, pages and logs.
      Check who is allowed to do each new thing, what happens to secrets, and each new dependency.

  - id: tests
    <<: *reviewer
    instruction: >-
      For each changed behaviour, find the test that would fail if it broke, and report those that have none.
      Report tests that were weakened, skipped or removed, or that depend on timing or order.

  - id: design
    <<: *reviewer
    instruction: >-
      Find code that repeats what the project has, is more general than it need be, breaks an interface or leaves the
      docs untrue. Leave out whatever a formatter or linter would say.

  - id: confirm
    uses: [correctness, security, tests, design]
    instruction: >-
      Try to disprove each finding, by reading the code around it or by running it. Drop those that do not hold or
      that the change did not cause, and merge duplicates. Report the rest, worst first, with your verdict.
    output_schema:
      type: object
      required: [verdict, findings]
      properties:
        verdict: { enum: [approve, request-changes] }
        findings: *findings

  - id: write-up
    uses: confirm
    instruction: Give the user the verdict, then each finding as file:line, the problem and the fix. Report the same text.
