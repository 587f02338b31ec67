# Each run starts from what earlier runs in this repository learnt, and leaves its own lessons for the next.
name: learn-from-the-past
description: Recall earlier lessons, plan and build a change, then record what was learnt
tools: [memory]
inputs:
  task: { type: str, description: What to do }
  project: { type: str, required: false, description: "A wing of the palace personal, whose lessons also apply" }
steps:
  - id: recall
    instruction: >-
      Call the memory tool with operation "query" and scope_token "project".
      As query.text, give the key words of this task: {{inputs.task}}.
      Unless its wing is empty, ask the same of the scope
      {palace: "personal", wing: "{{inputs.project}}", room: "process", compartment: "lessons"}.
      Report each lesson that applies, with its id, or that there are none.
  - id: plan
    uses: [recall]
    instruction: "Report your plan, and how each recalled lesson shapes it. The task: {{inputs.task}}"
  - id: build
    uses: [plan]
    instruction: Carry out the plan and run the tests. Report what you ran, and whatever surprised you.
  - id: record
    uses: [recall, build]
    instruction: >-
      For each thing that you wish you had known at the start, call the memory tool with operation "ingest" and
      scope_token "project". Make record.content one or two sentences that stand by themselves.
      If a recalled lesson proved wrong, supersede it with the new one. Report the ids that you stored.
