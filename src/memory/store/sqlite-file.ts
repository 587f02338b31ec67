import { accessSync, constants, existsSync, mkdirSync, renameSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Database } from "better-sqlite3";
import { hasCode, messageOf } from "../../support/errors.ts";
import type { Log } from "../../support/log.ts";
import { nearestExisting } from "../../support/paths.ts";
import type { MemorySettings } from "../../support/settings.ts";
import { loadSqlite } from "../../support/sqlite.ts";
import { asideSuffix, type Edition, EMPTY, FOREIGN, planFor } from "./edition.ts";
import { type Dialect, migrationsAfter } from "./migrations.ts";
import { APPLICATION_ID, editionOf, USER_VERSION } from "./sqlite-header.ts";
import { statementCache, transactionOn } from "./sqlite-transaction.ts";
import { StoreUnavailable } from "./store.ts";

const PATIENCE_MS = 60_000;
const LONGEST_PAUSE_MS = 10;

const DIALECT: Dialect = {
  serialKey: "integer primary key",
  bytes: "blob",
  // The words arrive split and stemmed, and are ranked elsewhere, so FTS5 keeps no text and no positions.
  wordIndex: "create virtual table words using fts5(list, content='', detail=none, columnsize=0, tokenize=ascii)",
};

/** Opens the file, creating or upgrading it as needed. */
export async function openDatabase(settings: MemorySettings, log: Log): Promise<Database> {
  const file = settings.sqliteFile;
  const Sqlite = await loadDriver();
  let db: Database | undefined;
  try {
    createPrivately(file);
    const { ino } = statSync(file);
    const opened = new Sqlite(file, { timeout: 0 });
    db = opened;
    const edition = await whenFree(() => readEdition(opened));
    const plan = planFor(edition, file, settings.resetOnEpochMismatch);
    if (plan === "reset") {
      db.close();
      // Another process may have got here first, and the new file must stay.
      if (statSync(file, { throwIfNoEntry: false })?.ino === ino) renameAside(file, edition, log);
      return await openDatabase(settings, log);
    }
    if (plan === "upgrade") await upgrade(opened, file);
    // After the first upgrade, so that the edition is in the file's own header rather than in its log.
    await whenFree(() => opened.pragma("journal_mode = wal"));
    return db;
  } catch (error) {
    db?.close();
    throw unavailable(error, file);
  }
}

/** Throws if the store could not be opened. Creates nothing. */
export async function checkSqlite({ sqliteFile: file, resetOnEpochMismatch }: MemorySettings): Promise<void> {
  const Sqlite = await loadDriver();
  try {
    const nearest = nearestExisting(file);
    accessSync(nearest, constants.R_OK | constants.W_OK);
    if (nearest !== file) {
      if (statSync(nearest).isDirectory()) return;
      throw new Error(`${nearest} is not a folder`);
    }
    const db = new Sqlite(file, { fileMustExist: true, timeout: 0 });
    planFor(await whenFree(() => readEdition(db)).finally(() => db.close()), file, resetOnEpochMismatch);
  } catch (error) {
    throw unavailable(error, file);
  }
}

/** Retries while another process holds the lock. SQLite's own waiting would stop the whole server meanwhile. */
export async function whenFree<Value>(attempt: () => Value, patienceMs = PATIENCE_MS): Promise<Value> {
  const deadline = Date.now() + patienceMs;
  for (;;) {
    try {
      return attempt();
    } catch (error) {
      if (!hasCode(error, "SQLITE_BUSY", "SQLITE_BUSY_RECOVERY", "SQLITE_BUSY_SNAPSHOT")) throw error;
      if (Date.now() > deadline) throw new StoreUnavailable("Another process is keeping the memory file locked.", true);
    }
    await sleep(Math.random() * LONGEST_PAUSE_MS);
  }
}

function loadDriver(): ReturnType<typeof loadSqlite> {
  return loadSqlite().catch((error: unknown) => {
    throw new StoreUnavailable(`${messageOf(error)} Or set MEMORY_DB_HOST to keep the memory in PostgreSQL.`);
  });
}

function createPrivately(file: string): void {
  if (existsSync(file)) return;
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  writeFileSync(file, "", { flag: "a", mode: 0o600 });
}

function readEdition(db: Database): Edition {
  return db.transaction(() => {
    if (db.pragma("application_id", { simple: true }) === APPLICATION_ID) {
      return editionOf(Number(db.pragma("user_version", { simple: true })));
    }
    return db.prepare("select 1 from sqlite_schema").get() ? FOREIGN : EMPTY;
  })();
}

/** If it fails, closing the file rolls it back. */
async function upgrade(db: Database, file: string): Promise<void> {
  await whenFree(() => db.exec("begin exclusive"));
  const edition = readEdition(db);
  if (planFor(edition, file, false) !== "use") {
    for (const step of migrationsAfter(edition.version, DIALECT)) {
      if (typeof step === "string") db.exec(step);
      else await step(transactionOn(statementCache(db)));
    }
    db.exec(`pragma application_id = ${APPLICATION_ID}; pragma user_version = ${USER_VERSION}`);
  }
  db.exec("commit");
}

function renameAside(file: string, edition: Edition, log: Log): void {
  const aside = `${file}.${asideSuffix(edition)}`;
  for (const ending of ["-wal", "-shm", ""]) {
    if (existsSync(file + ending)) renameSync(file + ending, aside + ending);
  }
  log.warn(`The memory starts empty. What was in ${file} is now in ${aside}.`);
}

function unavailable(error: unknown, file: string): StoreUnavailable {
  if (error instanceof StoreUnavailable) return error;
  return new StoreUnavailable(
    `Cannot use ${file}: ${messageOf(error)}. Mend it, or set MEMORY_DB_PATH to another file.`,
  );
}
