import { findUnguardedDashboard } from "../../http/unguarded.ts";
import { readTokenState, TOKEN_STATES } from "../../store/token-state.ts";
import type { Settings } from "../../support/settings.ts";
import { type Note, ok, problem, warning } from "./finding.ts";

const NOTES = { none: ok, unstored: problem, stored: ok, same: ok, different: warning };

export async function* checkAdminToken(settings: Settings): AsyncIterable<Note> {
  const state = await readTokenState(settings);
  const leak = state !== "none" && state !== "unstored" && (await findUnguardedDashboard(settings));
  yield leak ? problem(leak) : NOTES[state](TOKEN_STATES[state]);
}
