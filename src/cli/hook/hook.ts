// `stepgate hook`: Claude Code and Codex send an event as JSON on stdin, and read the answer from stdout.
import { writeFileSync } from "node:fs";
import { isJsonObject, type Json, type JsonObject } from "../../base/json.ts";
import { parseJson } from "../../base/parse-json.ts";
import { messageOf } from "../../support/errors.ts";
import { readSettings, type Settings } from "../../support/settings.ts";
import { beforeTool } from "./before-tool.ts";
import { Ties } from "./ties.ts";
import { DRIVING_TOOLS, STARTED_AGENT } from "./watched.ts";

const PATIENCE_SECONDS = 5;
/** Written to directly, since setting up `console` and its stream takes longer than the answer. */
const STDOUT = 1;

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
    const answer = await answerTo(event, new Ties(settings.runsDir, event.session_id), settings);
    if (answer) writeFileSync(STDOUT, `${JSON.stringify(answer)}\n`);
  } catch (error) {
    giveUp(messageOf(error));
  }
}

async function answerTo(event: JsonObject, ties: Ties, settings: Settings): Promise<JsonObject | undefined> {
  const { hook_event_name: name, source, cwd } = event;
  if (name === "PreToolUse") {
    const decision = await beforeTool(event, ties, settings);
    return decision && { hookSpecificOutput: { hookEventName: name, ...decision } };
  }
  // It has one step to do, and Stepgate itself tells it what, and sees to it that it is done.
  if (settings.env[STARTED_AGENT]) return undefined;
  if (name === "PostToolUse") noteWhoDrives(event, ties);
  if (name === "Stop" && ties.runIds().length > 0) {
    const reason = await (await import("./answers.ts")).reasonToGoOn(ties, settings);
    return reason ? { decision: "block", reason } : undefined;
  }
  if (name === "SessionStart") {
    const conversation = {
      ties,
      continues: source === "resume" || source === "compact",
      folder: typeof cwd === "string" ? cwd : settings.cwd,
    };
    const additionalContext = await (await import("./answers.ts")).briefing(conversation, settings);
    return additionalContext ? { hookSpecificOutput: { hookEventName: name, additionalContext } } : undefined;
  }
  return undefined;
}

function noteWhoDrives({ tool_name: tool, tool_response: response }: JsonObject, ties: Ties): void {
  if (!DRIVING_TOOLS.some((name) => String(tool).endsWith(`__${name}`))) return;
  const { run_id: id, status, refused } = replyIn(response);
  if (typeof id !== "string" || refused) return;
  if (status === "completed") ties.release(id);
  else ties.take(id);
}

/** Claude Code passes on the structured reply as text, or else the content list. Codex passes on the whole result. */
function replyIn(response: Json | undefined): JsonObject {
  if (typeof response === "string") return replyIn(parseJson(response));
  if (Array.isArray(response)) return replyIn(response[0]);
  if (!isJsonObject(response)) return {};
  return response.run_id ? response : replyIn(response.structuredContent ?? response.content ?? response.text);
}
