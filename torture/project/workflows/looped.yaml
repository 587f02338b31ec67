name: looped
inputs: { tag: {} }
x-check: &check sh "$PROJECT/check.sh"
steps:
  - { id: plan, max_attempts: 3 }
  - id: tasks
    for_each: steps.plan.output.tasks
    steps:
      - { id: code, max_attempts: 3 }
      - { id: test, verify: *check, on_failure: code }
      - id: review
        group: look
        verify: *check
        route: { key: verdict, pass: approve, to: { changes: code, replan: plan } }
        max_attempts: 5
      - { id: docs, group: look, max_attempts: 3 }
  - { id: ship, on_failure: tasks }
