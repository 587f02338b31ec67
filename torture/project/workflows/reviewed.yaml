name: reviewed
jumps: none
inputs: { tag: {} }
x-check: &check sh "$PROJECT/check.sh"
steps:
  - { id: build, max_attempts: 3 }
  - { id: review, group: look, agent: scripted, max_attempts: 1 }
  - { id: fibs, group: look, agent: scripted, verify: *check, max_attempts: 2 }
  - { id: docs, group: look, max_attempts: 3 }
  - { id: ship, max_attempts: 3 }
