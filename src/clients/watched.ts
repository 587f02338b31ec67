// What the hook looks out for, and so what `stepgate init` tells the clients to show it.

/** A conversation that only looks at a run is not held to it. */
export const DRIVING_TOOLS = ["start_workflow", "report_step_result", "rewind"];

/** The tools that must know which worktree the agent is in. */
export const PLACED_TOOLS = ["start_workflow", "report_step_result"];

/** The tools that change a run, which Claude Code refuses in plan mode. */
export const CHANGING_TOOLS = [...DRIVING_TOOLS, "cancel_run"];

/** All the tools of step workflows. */
export const STEP_TOOL_NAMES = [
  "start_workflow",
  "report_step_result",
  "get_run_status",
  "list_runs",
  "rewind",
  "cancel_run",
];

/** Claude Code's, and then Codex's. */
export const EDIT_TOOLS = ["Edit", "Write", "MultiEdit", "NotebookEdit", "apply_patch"];

/** Codex calls its shell Bash on every system. */
export const SHELL_TOOLS = ["Bash", "PowerShell"];

/** How long a client lets the hook run. */
export const HOOK_SECONDS = 10;

/** Tells the hook in a project's settings from the account's. */
export const PROJECT_FLAG = "--project";

/** Tells the hook and the server that Claude Code's plugin started them. */
export const PLUGIN_FLAG = "--plugin";

/** How Claude Code begins the names of the plugin's tools: with the plugin's name, and then its server's. */
export const PLUGIN_PREFIX = "mcp__plugin_stepgate_stepgate__";
