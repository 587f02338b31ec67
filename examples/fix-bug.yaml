# The test comes first and must fail. Then it must pass, in a clean checkout, with no other test broken.
# How the tests are run comes from stepgate.yaml, or else from the kind of project that this is.
name: fix-bug
description: Fix a bug test first. The server sees the new test fail, and then pass with nothing broken
jumps: back
inputs:
  bug: { type: str, description: "What goes wrong, or where the report is" }

steps:
  - id: diagnose
    instruction: |
      The bug: {{inputs.bug}}
      Change nothing yet. Trace it to its cause, and look for other places with the same mistake.
      Report the cause with its file and line, the smallest input that shows it, and what should happen instead.
    max_attempts: 3
    may_end: true

  - id: reproduce
    uses: diagnose
    instruction: |
      Add a test that asserts the right behaviour, beside the project's other tests, and leave the code as it is.
      Run it, and make sure that it fails on its assertion and not on a mistake of its own.
      Report the test's name and its failure message.
    tests: red
    max_visits: 3

  - id: fix
    uses: [diagnose, reproduce]
    instruction: |
      Remove the cause with the smallest change that does so everywhere, and with no special case for the test.
      If a test fails, either it or the code may be wrong. Mend the one that is, and never bend right code to a wrong test.
      Report what you changed and why that is enough. For each old test that you changed or removed, say why it was wrong.
    tests: green

  - id: sum-up
    uses: [diagnose, reproduce, fix]
    instruction: |
      Read the diff of the fix, and take out whatever it does not need.
      Report a commit message that gives the symptom, the cause, the fix and the test.
      If an old test was changed or removed, say which and why: a person decides from your words.
      Do not commit. If a user is with you, tell them that `stepgate proof` vouches for the fix once it is committed.
    tests: green
