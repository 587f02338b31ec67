# The test comes first, must fail, and then may not be touched.
# For another test command or layout, copy this into .workflows/ and change it. Then run `stepgate trust fix-bug`.
name: fix-bug
description: Fix a bug test first. The server sees the new test fail, and then pass unchanged
jumps: back
inputs:
  bug: { type: str, description: "What goes wrong, or where the report is" }

x-tests: &tests ["test/**", "tests/**", "**/__tests__/**", "**/*.test.*", "**/*.spec.*", package.json]

steps:
  - id: diagnose
    instruction: |
      The bug: {{inputs.bug}}
      Change nothing yet. Trace it to its cause, and look for other places with the same mistake.
      Report the cause with its file and line, the smallest input that shows it, and what should happen instead.
      The tests must pass now, or a failure in the next step would prove nothing. If they do not, tell the user.
    verify: npm test

  - id: reproduce
    uses: diagnose
    instruction: |
      Add a test that asserts the right behaviour, and leave the code as it is.
      Run it, and make sure that it fails on its assertion and not on a mistake of its own.
      Report the test's name and its failure message.
    verify: npm test && exit 1 || exit 0 # Passes only if the tests fail, in any shell.
    protect: package.json
    max_visits: 3

  - id: fix
    uses: [diagnose, reproduce]
    instruction: |
      Remove the cause with the smallest change that does so everywhere, and with no special case for the test.
      If the test itself is wrong, undo your change and rewind to reproduce.
      Report what you changed and why that is enough.
    verify: npm test
    protect: *tests
    recheck: ["src/**", "lib/**", "app/**", "packages/**", "*.{js,mjs,cjs,ts}"]

  - id: sum-up
    uses: [diagnose, reproduce, fix]
    instruction: |
      Read the whole diff, and take out debugging code and whatever the fix does not need.
      Report a commit message that gives the symptom, the cause, the fix and the test.
    protect: *tests
