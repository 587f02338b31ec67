# Each step is bound to a skill, which the agent is told to invoke. Put your own skills' names here.
name: with-skills
description: Run your discuss, plan, execute and verify skills in order
steps:
  - id: discuss
    skill: discuss-phase
    args: --analyze
  - id: plan
    skill: plan-phase
  - id: execute
    skill: execute-phase
    interactive: false # A step with a skill may otherwise stop to talk with you.
  - id: verify
    skill: verify-work
