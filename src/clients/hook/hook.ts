// `stepgate hook`: Claude Code and Codex send an event as JSON on stdin, and read the answer from stdout.
import { writeFileSync } from "node:fs";
import { isJsonObject } from "../../base/json.ts";
import { parseJson } from "../../base/parse-json.ts";
import { wellFormedJson } from "../../base/well-formed.ts";
import { messageOf } from "../../support/errors.ts";
import { readSettings } from "../../support/settings.ts";
import { answerTo } from "./events.ts";
import { scopeOf } from "./turns.ts";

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
    const answer = await answerTo(event, readSettings(), scopeOf(process.argv));
    if (answer) writeFileSync(STDOUT, `${wellFormedJson(JSON.stringify(answer))}\n`);
  } catch (error) {
    giveUp(messageOf(error));
  }
}
