import type { Log } from "../../support/log.ts";
import type { MemorySettings } from "../../support/settings.ts";
import type { Store } from "./store.ts";

export async function openStore(settings: MemorySettings, log: Log): Promise<Store> {
  if (settings.host) return (await import("./postgres.ts")).openPostgres(settings, log);
  return (await import("./sqlite.ts")).openSqlite(settings, log);
}

/** Throws if the store could not be opened. Creates nothing. */
export async function checkStore(settings: MemorySettings): Promise<void> {
  if (settings.host) return (await import("./postgres-database.ts")).checkPostgres(settings);
  return (await import("./sqlite-file.ts")).checkSqlite(settings);
}
