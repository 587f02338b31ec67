# For a change that no new test can show: docs, a refactoring, an upgrade. One step of work, with no test broken.
# How the tests are run comes from stepgate.yaml, or else from the kind of project that this is.
name: small-change
description: Change docs, refactor or upgrade in one step. The server sees that no test is broken
inputs:
  change: { type: str, description: What to change }

steps:
  - id: change
    instruction: |
      The change: {{inputs.change}}
      Make it, and no other. If it alters what the code does, add a test for that.
      If a test fails, either it or the code may be wrong. Mend the one that is, and never bend right code to a wrong test.
      Report a commit message that says what changed and why.
      If an old test was changed or removed, say which and why: a person decides from your words.
      Do not commit. If a user is with you, tell them that `stepgate proof` vouches for the change once it is committed.
    tests: green
    may_end: true
