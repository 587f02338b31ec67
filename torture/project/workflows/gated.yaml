name: gated
inputs: { tag: {} }
x-check: &check sh "$PROJECT/check.sh"
steps:
  - { id: scope, max_attempts: 3 }
  - { id: fix, group: work, verify: *check, protect: guarded/**, max_attempts: 5 }
  - { id: lint, group: work, verify: *check, max_attempts: 5 }
  - { id: pack, type: Shell, inputs: { command: sh "$PROJECT/block.sh" }, max_attempts: 3 }
  - { id: review, approval: true, max_attempts: 3 }
  - { id: ship, verify: *check }
