import { randomUUID } from "node:crypto";
import { accountName } from "../support/account.ts";
import { messageOf } from "../support/errors.ts";
import type { Log } from "../support/log.ts";
import type { MemorySettings } from "../support/settings.ts";
import { isUuid, uuidOfName } from "./ids.ts";
import { insertInto, sql } from "./store/sql.ts";
import type { Store, Transaction } from "./store/store.ts";

type Action =
  | "CREATED"
  | "VALIDATED"
  | "SUPERSEDED"
  | "ARCHIVED"
  | "UNFLAGGED"
  | "IMPORTED"
  | `${"PLACE" | "LINK"}_${"UPSERTED" | "DELETED"}`;

/** One operation's transaction. */
export interface Change {
  tx: Transaction;
  now: string;
  audit(action: Action, ids: string[], details?: Record<string, string | null | undefined>): void;
}

/** Runs the work and writes its audit rows, in one transaction. */
export function audited<Value>(
  store: Store,
  settings: MemorySettings,
  log: Log,
  work: (change: Change) => Promise<Value>,
): Promise<Value> {
  const { actor, method, user_name } = actorOf(settings.actor ?? accountName());
  return store.transaction("write", async (tx) => {
    const now = new Date().toISOString();
    const entries: { subject_id: string; action: Action; metadata: string }[] = [];
    const audit: Change["audit"] = (action, ids, details) => {
      const metadata = JSON.stringify({ ...details, user_name });
      for (const subject_id of ids) entries.push({ subject_id, action, metadata });
    };
    const result = await work({ tx, now, audit });
    await tx.run(sql`savepoint before_audit`);
    try {
      for (const entry of entries) {
        await tx.run(insertInto("audit", { id: randomUUID(), actor, method, recorded_at: now, ...entry }));
      }
    } catch (error) {
      if (settings.auditFailClosed) throw error;
      await tx.run(sql`rollback to savepoint before_audit`);
      log.error(`A change to the memory is missing from the audit trail: ${messageOf(error)}`);
    }
    return result;
  });
}

function actorOf(name: string | undefined): { actor: string; method: string; user_name?: string } {
  if (!name) return { actor: "00000000-0000-0000-0000-000000000001", method: "SYSTEM" };
  if (isUuid(name)) return { actor: name.toLowerCase(), method: "ENV_UUID" };
  return { actor: uuidOfName(`workflows-user:${name}`), method: "OS_USER", user_name: name };
}
