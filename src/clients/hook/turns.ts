// A client may have the hook from the account, the project and the plugin, and then runs them all on each event. None can
// leave it to another, which may be untrusted or not installed, so the first to come answers.
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { JsonObject } from "../../base/json.ts";
import { hasCode } from "../../support/errors.ts";
import { HOOK_SECONDS, PLUGIN_FLAG, PROJECT_FLAG } from "../watched.ts";

export type Scope = "account" | "project" | "plugin";

export function scopeOf(args: string[]): Scope {
  if (args.includes(PLUGIN_FLAG)) return "plugin";
  return args.includes(PROJECT_FLAG) ? "project" : "account";
}

/** Events have no ids, so the turn covers every event of the same kind for as long as a hook may run. */
export function takesTurn(event: JsonObject, scope: Scope, runsDir: string): boolean {
  const folder = join(runsDir, ".answering");
  const key = [event.session_id, event.hook_event_name, event.agent_id ?? event.source].join("+");
  const file = join(folder, encodeURIComponent(key));
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    for (const other of readdirSync(folder).map((name) => join(folder, name))) {
      const takenAt = statSync(other, { throwIfNoEntry: false })?.mtimeMs ?? Number.POSITIVE_INFINITY;
      if (Date.now() - takenAt > HOOK_SECONDS * 1000) rmSync(other, { force: true });
    }
    writeFileSync(file, scope, { flag: "wx" });
    return true;
  } catch (error) {
    // Two answers are better than none.
    return !hasCode(error, "EEXIST") || readFileSync(file, "utf8") === scope;
  }
}
