# The test comes first, must fail, and then may not be touched.
# The names in `use` come from stepgate.yaml, or else from the kind of project that this is.
name: fix-bug
description: Fix a bug test first. The server sees the tests fail, and then pass unchanged
jumps: back
inputs:
  bug: { type: str, description: "What goes wrong, or where the report is" }

x-tests: &tests [{ use: tests }, { use: test-setup }]

steps:
  - id: diagnose
    instruction: |
      The bug: {{inputs.bug}}
      Change nothing yet. Trace it to its cause, and look for other places with the same mistake.
      Report the cause with its file and line, the smallest input that shows it, and what should happen instead.
      Name any test that fails already: the fix is accepted only when all of them pass.
    max_attempts: 3

  - id: reproduce
    uses: diagnose
    instruction: |
      Add a test that asserts the right behaviour, in a file that holds only tests, and leave the code as it is.
      Run it, and make sure that it fails on its assertion and not on a mistake of its own.
      Take any debugging code out of it now, because no later step may change a test.
      Report the test's name and its failure message.
    verify: { use: test, expect: failure, message: The tests must show the bug before it is fixed. }
    protect: { use: test-setup }
    max_visits: 3

  - id: fix
    uses: [diagnose, reproduce]
    instruction: |
      Remove the cause with the smallest change that does so everywhere, and with no special case for the test.
      If the test itself is wrong, undo your change and rewind to reproduce.
      If the fix itself must change a protected file, such as a dependency's version, ask the user to waive this step.
      Report what you changed and why that is enough.
    verify: { use: test }
    protect: *tests

  - id: sum-up
    uses: [diagnose, reproduce, fix]
    instruction: |
      Read the diff of the fix, and take out whatever it does not need. Leave the tests as they are.
      Report a commit message that gives the symptom, the cause, the fix and the test.
      Do not commit. If a user is with you, tell them that `stepgate proof` vouches for the fix once it is committed.
    verify: { use: test }
    protect: *tests
