name: plain
inputs: { tag: {} }
steps:
  - { id: scope, max_attempts: 3 }
  - { id: code, group: research, max_attempts: 3 }
  - { id: docs, group: research, max_attempts: 3 }
  - { id: build, max_attempts: 3 }
  - { id: review }
