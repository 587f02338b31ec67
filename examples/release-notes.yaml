# stepgate run release-notes --input version=1.2.0 --input since=v1.1.0
# The draft comes from the default profile of your llm-config.yml.
name: release-notes
description: Draft release notes from the commits since a tag, ask, and add them to the changelog
tags: [git]
strict: true
inputs:
  version: { type: str, description: The version being released }
  since: { type: str, description: The tag or commit of the release before }
blocks:
  - id: log
    type: Shell
    inputs:
      command: git log --no-merges --format='- %s' --end-of-options "$SINCE..HEAD"
      env: { SINCE: "{{ inputs.since }}" }

  - id: draft
    type: LLMCall
    depends_on: [log]
    inputs:
      profile: default
      system_instructions: You write release notes. Keep only what a user would notice, one sentence each.
      prompt: "{{ blocks.log.stdout }}"
      response_schema:
        type: object
        required: [notes]
        properties:
          notes: { type: array, items: { type: string } }

  - id: confirm
    type: Prompt
    depends_on: [draft]
    inputs:
      prompt: |
        {% for note in blocks.draft.response.notes %}- {{ note }}
        {% endfor %}
        Add these to CHANGELOG.md? (yes or no)

  - id: write
    type: EditFile
    depends_on: [confirm]
    condition: "{{ blocks.confirm.response | trim | lower in ['y', 'yes'] }}"
    inputs:
      path: CHANGELOG.md
      create_if_missing: true
      backup: false
      operations:
        - type: insert_lines
          line_start: 1
          content: |+
            ## {{ inputs.version }}

            {% for note in blocks.draft.response.notes %}- {{ note }}
            {% endfor %}

outputs:
  written: { value: "{{ blocks.write.succeeded }}", type: bool }
