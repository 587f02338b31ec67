# stepgate run project-checks --input scripts='["lint", "test"]'
name: project-checks
description: Run several npm scripts at once, and say which failed
tags: [ci]
strict: true
inputs:
  scripts: { type: list, description: The npm scripts to run, default: [lint, test, build] }
blocks:
  - id: check
    type: Shell
    for_each: "{{ inputs.scripts }}"
    continue_on_error: true
    inputs:
      command: npm run --if-present {{ each.value | quote }}
      timeout: 1800
outputs:
  passed: { value: "{{ inputs.scripts }}", type: list }
