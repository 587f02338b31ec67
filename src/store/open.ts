import type { Log } from "../support/log.ts";
import { createLog } from "../support/log.ts";
import type { Settings } from "../support/settings.ts";
import { FileStore } from "./files/file-store.ts";
import type { RunStore } from "./run-store.ts";

/** Touches nothing until the store is first used. */
export async function openStore(settings: Settings, log: Log): Promise<RunStore> {
  if (!settings.databaseUrl) return new FileStore(settings.runsDir, log);
  const { PostgresStore } = await import("./postgres/postgres-store.ts");
  return new PostgresStore(settings.databaseUrl);
}

export async function withStore<Value>(settings: Settings, use: (store: RunStore) => Promise<Value>): Promise<Value> {
  const store = await openStore(settings, createLog(settings));
  try {
    return await use(store);
  } finally {
    await store.close();
  }
}
