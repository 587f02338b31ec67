# The smallest useful process: four steps, each revealed only when the one before is reported.
name: four-steps
description: Understand, plan, build and sum up a change, in that order
steps:
  - id: understand
    instruction: Read the code that the change touches. Report how it works today, naming the files.
  - id: plan
    instruction: Report the edits that you will make, and how you will know that they work.
  - id: build
    instruction: Make the edits and run the tests. Report what you ran and what it printed.
  - id: sum-up
    instruction: Report what changed and anything left undone, as you would tell a reviewer.
