// What the hook answers to each event.
import { isJsonObject, type Json, type JsonObject } from "../../base/json.ts";
import { parseJson } from "../../base/parse-json.ts";
import type { Settings } from "../../support/settings.ts";
import { DRIVING_TOOLS } from "../watched.ts";
import { beforeTool } from "./before-tool.ts";
import { Ties } from "./ties.ts";
import { type Scope, takesTurn } from "./turns.ts";

/** Background work that ends by itself, and then wakes the agent. A shell command may be a server, which never does. */
const AWAITED: Json[] = ["subagent", "workflow", "MCP task"];

interface Hook {
  event: JsonObject;
  ties: Ties;
  settings: Settings;
  takesTurn(): boolean;
}

/** `scope` says whose settings ran this hook. */
export async function answerTo(event: JsonObject, settings: Settings, scope: Scope): Promise<JsonObject | undefined> {
  const name = event.hook_event_name;
  const ties = new Ties(settings.runsDir, String(event.session_id));
  // The server itself briefs an agent that it started, and judges its work, so the hook only guards that agent's tools.
  if (settings.startedFor && name !== "PreToolUse") return undefined;
  if (event.source === "fork") ties.noteFork();
  if (typeof event.transcript_path === "string") ties.inherit(event.transcript_path, name === "Stop");

  const hook = { event, ties, settings, takesTurn: () => takesTurn(event, scope, settings.runsDir) };
  if (name === "PreToolUse") return onToolUse(hook);
  if (name === "PostToolUse") noteWhoDrives(hook);
  if (name === "Stop") return onStop(hook, event.background_tasks);
  // Its own list of background work is the whole conversation's, and includes the subagent that is stopping.
  if (name === "SubagentStop") return onStop({ ...hook, ties: subagentTies(event, settings) }, []);
  return name === "SessionStart" ? onStart(hook) : undefined;
}

/** If two hooks run, both may deny, but only one shows the user a message. */
async function onToolUse({ event, ties, settings, takesTurn }: Hook): Promise<JsonObject | undefined> {
  const answer = await beforeTool(event, ties, settings);
  return answer?.systemMessage && !takesTurn() ? undefined : answer;
}

async function onStop({ event, ties, settings, takesTurn }: Hook, background?: Json): Promise<JsonObject | undefined> {
  const tasks = [background].flat().filter(isJsonObject);
  if (tasks.some(({ type = "" }) => AWAITED.includes(type))) return undefined;
  if (ties.runIds().length === 0 || !takesTurn()) return undefined;
  const stop = { ties, isPlanning: event.permission_mode === "plan", isBusy: tasks.length > 0 };
  return (await import("./answers.ts")).answerToStop(stop, settings);
}

async function onStart({ event, ties, settings, takesTurn }: Hook): Promise<JsonObject | undefined> {
  const { source, cwd } = event;
  const conversation = {
    ties,
    continues: source === "resume" || source === "compact" || source === "fork",
    folder: typeof cwd === "string" ? cwd : settings.cwd,
  };
  const additionalContext = await (await import("./answers.ts")).briefing(conversation, settings);
  if (!additionalContext || !takesTurn()) return undefined;
  return { hookSpecificOutput: { hookEventName: "SessionStart", additionalContext } };
}

function subagentTies({ session_id, agent_id }: JsonObject, { runsDir }: Settings): Ties {
  return new Ties(runsDir, String(session_id), String(agent_id));
}

function noteWhoDrives({ event, ties, settings }: Hook): void {
  const tool = DRIVING_TOOLS.find((name) => String(event.tool_name).endsWith(`__${name}`));
  const { run_id: id, status, refused } = replyIn(event.tool_response);
  if (!tool || typeof id !== "string" || refused) return;
  if (status === "completed") ties.release(id);
  else {
    ties.take(id);
    // A subagent that only reports was given that step, and not the run.
    if (event.agent_id && tool === "start_workflow") subagentTies(event, settings).take(id);
  }
}

/** Claude Code passes on the structured reply as text, or else the content list. Codex passes on the whole result. */
function replyIn(response: Json | undefined): JsonObject {
  if (typeof response === "string") return replyIn(parseJson(response));
  if (Array.isArray(response)) return replyIn(response[0]);
  if (!isJsonObject(response)) return {};
  return response.run_id ? response : replyIn(response.structuredContent ?? response.content ?? response.text);
}
