// Notes what an agent has used so far. A call is recorded only when it ends, so a killed one would be free.
import { parseJson } from "../../base/parse-json.ts";
import type { AgentCall } from "../../engine/agents.ts";
import type { Claim } from "../../engine/run.ts";
import type { RunStore } from "../../store/run-store.ts";

type Reading = Pick<AgentCall, "agent" | "client" | "tokens">;

const keyOf = ({ number }: Claim): string => `meter-${number}`;

export function noteUse(store: RunStore, id: string, claim: Claim, reading: Reading): Promise<void> {
  return store.setLive(id, keyOf(claim), JSON.stringify({ ...reading, at: Date.now() }));
}

/** An abandoned claim's call, up to its last note. Recording it moves `agentSince` on, so it is charged once. */
export async function lostCallOf(
  store: RunStore,
  id: string,
  claim: Claim | undefined,
): Promise<AgentCall | undefined> {
  if (!claim?.agentSince) return undefined;
  // A power cut may leave half of the note.
  const note = parseJson((await store.getLive(id, keyOf(claim))) ?? "") as (Reading & { at: number }) | undefined;
  if (!note) return undefined;
  const { at, ...reading } = note;
  const durationMs = at - Date.parse(claim.agentSince);
  return durationMs > 0 ? { ...reading, durationMs } : undefined;
}
