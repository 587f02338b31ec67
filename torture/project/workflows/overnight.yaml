name: overnight
inputs: { tag: {} }
x-check: &check sh "$PROJECT/check.sh"
steps:
  - { id: plan, max_attempts: 1 }
  - id: tasks
    for_each: steps.plan.output.tasks
    steps:
      - { id: code, verify: *check, commit: true, max_attempts: 1 }
  - { id: review, group: look, agent: scripted, max_attempts: 1 }
  - { id: docs, group: look, max_attempts: 1 }
  - { id: fibs, verify: *check, max_attempts: 2 }
