// What the hook says before a client uses a tool.
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { isJsonObject, type JsonObject } from "../../base/json.ts";
import { commonFolderOf, findWorktree } from "../../git/repository.ts";
import type { Settings } from "../../support/settings.ts";
import { CHANGING_TOOLS, EDIT_TOOLS, PLACED_TOOLS, PLUGIN_PREFIX, SHELL_TOOLS, STEP_TOOL_NAMES } from "../watched.ts";
import { FOR_A_PERSON, needsTrustIn } from "../whose-commands.ts";
import type { Ties } from "./ties.ts";

const PATCHED_FILE = /^\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\s*$/gm;

/** The client refuses the call itself, and says nothing of what to do. */
const IN_PLAN_MODE = {
  systemMessage: "Stepgate: a run cannot be started or moved in plan mode. Leave plan mode for the agent to go on.",
  ...answer({
    additionalContext:
      "Stepgate: plan mode refuses the tools that start or move a run. Do not go on without them. Call ExitPlanMode, or ask the user to leave plan mode, and then make this call again.",
  }),
};

export async function beforeTool(event: JsonObject, ties: Ties, settings: Settings): Promise<JsonObject | undefined> {
  const [tool, input] = [String(event.tool_name), event.tool_input];
  const cwd = typeof event.cwd === "string" ? event.cwd : settings.cwd;
  if (!isJsonObject(input)) return undefined;
  if (SHELL_TOOLS.includes(tool)) return beforeShell(String(input.command), { ...settings, cwd });
  const isAmong = (names: string[]): boolean => names.some((name) => tool.endsWith(`__${name}`));
  if (event.permission_mode === "plan" && isAmong(CHANGING_TOOLS)) return IN_PLAN_MODE;
  if (isAmong(PLACED_TOOLS) && hasOtherWorktrees(cwd))
    return answer({ permissionDecision: "allow", updatedInput: { ...input, agent_cwd: cwd } });
  // A plugin cannot bring the rules with which init allows these.
  if (STEP_TOOL_NAMES.some((name) => tool === PLUGIN_PREFIX + name)) return answer({ permissionDecision: "allow" });
  const [startedFor] = settings.startedFor?.split("/") ?? [];
  if (!EDIT_TOOLS.includes(tool) || (!startedFor && ties.runIds().length === 0)) return undefined;
  const files = filesNamedIn(input).map((file) => resolve(cwd, file));
  const reason = await (await import("./answers.ts")).reasonNotToEdit(files, startedFor || ties, settings);
  return reason ? denial(reason) : undefined;
}

async function beforeShell(script: string, settings: Settings): Promise<JsonObject | undefined> {
  // The agent waits for this before every command, and nearly all of them need no reading.
  if (!/stepgate|cli\.js|\/api\//.test(script)) return undefined;
  const { actsAsPerson } = await import("./acts-as-person.ts");
  if (actsAsPerson(script, settings)) return denial(FOR_A_PERSON);
  const isUntrusted = actsAsPerson(script, settings, needsTrustIn) && !(await mayAgentTest(settings));
  return isUntrusted ? denial(FOR_A_PERSON) : undefined;
}

/** Asks the command line, as a started agent. Reading the project here would double the size of the hook's bundle. */
async function mayAgentTest({ cwd, env }: Settings): Promise<boolean> {
  const [{ spawnSync }, { packagePath }] = [
    await import("node:child_process"),
    await import("../../support/package.ts"),
  ];
  const how = { cwd, env: { ...env, STEPGATE_AGENT: "hook" }, stdio: "ignore" } as const;
  return spawnSync(process.execPath, [packagePath("dist", "cli.js"), "tests", "--help"], how).status === 0;
}

function denial(reason: string): JsonObject {
  return answer({ permissionDecision: "deny", permissionDecisionReason: reason });
}

function answer(output: JsonObject): JsonObject {
  return { hookSpecificOutput: { hookEventName: "PreToolUse", ...output } };
}

function hasOtherWorktrees(folder: string): boolean {
  const worktree = findWorktree(folder);
  const gitFolder = worktree && commonFolderOf(worktree);
  return gitFolder !== undefined && existsSync(join(gitFolder, "worktrees"));
}

/** Claude Code names the file. Codex sends a patch. */
function filesNamedIn({ file_path, notebook_path, command }: JsonObject): string[] {
  const file = file_path ?? notebook_path;
  if (typeof file === "string") return [file];
  return Array.from(String(command).matchAll(PATCHED_FILE), ([, path = ""]) => path);
}
