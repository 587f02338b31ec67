// `stepgate hook`: Claude Code and Codex send an event as JSON on stdin, and read the answer from stdout.
import { writeFileSync } from "node:fs";
import { isJsonObject, type Json, type JsonObject } from "../../base/json.ts";
import { parseJson } from "../../base/parse-json.ts";
import { wellFormedJson } from "../../base/well-formed.ts";
import { messageOf } from "../../support/errors.ts";
import { readSettings, type Settings } from "../../support/settings.ts";
import { DRIVING_TOOLS, PROJECT_FLAG } from "../watched.ts";
import { beforeTool } from "./before-tool.ts";
import { Ties } from "./ties.ts";
import { takesTurn } from "./turns.ts";

const PATIENCE_SECONDS = 5;
/** Written to directly, since setting up `console` and its stream takes longer than the answer. */
const STDOUT = 1;
/** Background work that ends by itself, and then wakes the agent. A shell command may be a server, which never does. */
const AWAITED: Json[] = ["subagent", "workflow", "MCP task"];

/** Always exits with 0, since both clients take 2 to mean that the agent may not stop. */
export async function runHook(): Promise<void> {
  const giveUp = (reason: string): void => {
    console.error(`stepgate hook: ${reason}`);
    process.exit(0);
  };
  setTimeout(giveUp, PATIENCE_SECONDS * 1000, `Gave up after ${PATIENCE_SECONDS} s.`).unref();
  try {
    const event = parseJson(new TextDecoder().decode(Buffer.concat(await process.stdin.toArray())));
    if (!isJsonObject(event) || typeof event.session_id !== "string")
      throw new Error("Expected a hook event on standard input, as JSON with a session_id.");
    const settings = readSettings();
    const answer = await answerTo(event, settings);
    if (answer) writeFileSync(STDOUT, `${wellFormedJson(JSON.stringify(answer))}\n`);
  } catch (error) {
    giveUp(messageOf(error));
  }
}

async function answerTo(event: JsonObject, settings: Settings): Promise<JsonObject | undefined> {
  const name = event.hook_event_name;
  const ties = new Ties(settings.runsDir, String(event.session_id));
  // The server itself briefs an agent that it started, and judges its work, so the hook only guards that agent's tools.
  if (settings.startedFor && name !== "PreToolUse") return undefined;
  if (event.source === "fork") ties.noteFork();
  if (typeof event.transcript_path === "string") ties.inherit(event.transcript_path, name === "Stop");

  if (name === "PreToolUse") return onToolUse(event, ties, settings);
  if (name === "PostToolUse") noteWhoDrives(event, ties, settings);
  if (name === "Stop") return onStop(event, ties, settings);
  // This event lists the whole conversation's background work, which includes the subagent that is stopping.
  if (name === "SubagentStop")
    return onStop({ ...event, background_tasks: [] }, subagentTies(event, settings), settings);
  return name === "SessionStart" ? onStart(event, ties, settings) : undefined;
}

/** A denial may come from both of two hooks, but the user should be told a thing once. */
async function onToolUse(event: JsonObject, ties: Ties, settings: Settings): Promise<JsonObject | undefined> {
  const answer = await beforeTool(event, ties, settings);
  return answer?.systemMessage && !isOursToAnswer(event, settings) ? undefined : answer;
}

async function onStop(event: JsonObject, ties: Ties, settings: Settings): Promise<JsonObject | undefined> {
  const tasks = [event.background_tasks].flat().filter(isJsonObject);
  if (tasks.some(({ type = "" }) => AWAITED.includes(type))) return undefined;
  if (ties.runIds().length === 0 || !isOursToAnswer(event, settings)) return undefined;
  const stop = { ties, isPlanning: event.permission_mode === "plan", isBusy: tasks.length > 0 };
  return (await import("./answers.ts")).answerToStop(stop, settings);
}

async function onStart(event: JsonObject, ties: Ties, settings: Settings): Promise<JsonObject | undefined> {
  const { source, cwd } = event;
  const conversation = {
    ties,
    continues: source === "resume" || source === "compact" || source === "fork",
    folder: typeof cwd === "string" ? cwd : settings.cwd,
  };
  const additionalContext = await (await import("./answers.ts")).briefing(conversation, settings);
  if (!additionalContext || !isOursToAnswer(event, settings)) return undefined;
  return { hookSpecificOutput: { hookEventName: "SessionStart", additionalContext } };
}

function isOursToAnswer(event: JsonObject, { runsDir }: Settings): boolean {
  return takesTurn(event, process.argv.includes(PROJECT_FLAG) ? "project" : "account", runsDir);
}

function subagentTies({ session_id, agent_id }: JsonObject, { runsDir }: Settings): Ties {
  return new Ties(runsDir, String(session_id), String(agent_id));
}

function noteWhoDrives(event: JsonObject, ties: Ties, settings: Settings): void {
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
