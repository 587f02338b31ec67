// The step tools as clients see them. Their code is loaded with the first call, to keep start-up short.
import { CURSOR_PATTERN } from "../../store/run-store.ts";
import type { Schema } from "../../support/schema.ts";
import { argumentsOf, READ_ONLY, type ToolDefinition, UNASKED } from "../tool.ts";

/** Codex shows the model only the first 250 characters, so they carry the whole loop. */
export const STEP_INSTRUCTIONS = `Stepgate holds you to a workflow. Call start_workflow, do only the steps in "active", then call report_step_result for each. Repeat, following "next", until status is completed. Lost your place? Call list_runs, then get_run_status.

Report only work that you really did, and report a failure as a failure. Pass the step's ticket with each report. On a long step, save notes with status "progress". A reply with "refused" changed nothing: read its message and do as it says. The server runs a step's "verify" commands itself, and files in "protect" must stay as they are. Only a person can approve or waive a step, or trust a workflow: never run those stepgate commands yourself. Do not stop while steps are active; if the user drops the task, call cancel_run.`;

const text = (description?: string): Schema => ({ type: "string", description });
const RUN_ID = text();
const AGENT_CWD = text("Leave out: the hooks fill it in");

export const STEP_TOOLS = {
  start_workflow: {
    description:
      "Start a step workflow and get its first steps. Give one of workflow, path and yaml. With none, it lists the named workflows and their inputs.",
    annotations: UNASKED,
    inputSchema: argumentsOf([], {
      workflow: text("A named workflow"),
      path: text("A YAML file"),
      yaml: { ...text("The document: name, and steps that each have an id and an instruction"), jsonText: true },
      inputs: { type: "object", description: "Values for its declared inputs" },
      title: { ...text("What this run is about, for people"), maxLength: 1000 },
      cwd: text("Where checks run, if not the project folder: any folder or worktree of its repository"),
      agent_cwd: AGENT_CWD,
    }),
  },
  report_step_result: {
    description: "Report an active step, and get what to do next. Steps that are not active are refused.",
    annotations: UNASKED,
    inputSchema: argumentsOf(["run_id", "step_id", "output"], {
      run_id: RUN_ID,
      step_id: text(),
      output: { description: "What you did or found: text or any JSON" },
      status: {
        type: "string",
        enum: ["success", "failure", "progress", "declined"],
        default: "success",
        description: "failure uses up an attempt; progress only saves output as a note; declined needs may_end",
      },
      next_step_id: text("Jump to this step or group instead of going on in order"),
      ticket: { type: "integer", description: "The active step's ticket, so that no report counts twice" },
      cwd: text("Moves the run to another worktree, if you did the work there"),
      agent_cwd: AGENT_CWD,
    }),
  },
  get_run_status: {
    description:
      "Where a run stands, with the outputs so far. Use it to resume, to wait, or to read a shortened text whole.",
    annotations: READ_ONLY,
    inputSchema: argumentsOf(["run_id"], {
      run_id: RUN_ID,
      wait_seconds: {
        type: "number",
        minimum: 0,
        maximum: 240,
        description: "Wait this long for a change, such as an approval",
      },
      step_id: text("Read this step's whole output, in pages"),
      part: {
        type: "string",
        enum: ["output", "instruction", "description", "args", "feedback", "note", "guidance", "first_feedback"],
        default: "output",
      },
      offset: { type: "integer", minimum: 0, default: 0, description: "A next_offset" },
      cursor: { ...text("A next_cursor, for more steps"), pattern: "^\\d+$" },
    }),
  },
  list_runs: {
    description: "Find runs, latest change first. Use it after a restart to find the run to carry on.",
    annotations: READ_ONLY,
    inputSchema: argumentsOf([], {
      only_incomplete: { type: "boolean", default: false, description: "Leave out completed and cancelled runs" },
      query: text("Part of an id, workflow, title or folder"),
      limit: { type: "integer", minimum: 1, maximum: 200, default: 20 },
      cursor: { ...text("A next_cursor"), pattern: CURSOR_PATTERN },
    }),
  },
  rewind: {
    description:
      "Restart a run from an earlier step or group. Later steps are done again; the history keeps their outputs.",
    annotations: UNASKED,
    inputSchema: argumentsOf(["run_id", "to_step_id"], { run_id: RUN_ID, to_step_id: text(), reason: text() }),
  },
  cancel_run: {
    description: "End a run unfinished. Only for when the user drops the task.",
    annotations: UNASKED,
    inputSchema: argumentsOf(["run_id", "reason"], { run_id: RUN_ID, reason: { ...text(), minLength: 1 } }),
  },
} satisfies Record<string, ToolDefinition>;

export type StepToolName = keyof typeof STEP_TOOLS;
