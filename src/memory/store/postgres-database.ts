import type Pg from "pg";
import { hasCode, messageOf } from "../../support/errors.ts";
import type { Log } from "../../support/log.ts";
import { pg } from "../../support/pg.ts";
import type { MemorySettings } from "../../support/settings.ts";
import { asideSuffix, CURRENT, type Edition, EMPTY, FOREIGN, planFor } from "./edition.ts";
import { type Dialect, migrationsAfter } from "./migrations.ts";
import { transactionOn } from "./postgres-transaction.ts";
import { StoreUnavailable } from "./store.ts";

export const SCHEMA = "stepgate_memory";
/** Held by whoever writes, until the transaction ends. */
export const TAKE_WRITE_LOCK = `select pg_advisory_xact_lock(hashtext('${SCHEMA}'))`;

const CONNECT_TIMEOUT_MS = 2000;
const NO_SUCH_DATABASE = "3D000";
/** If two processes create the database at once, the slower one gets either of these codes. */
const DATABASE_EXISTS = ["42P04", "23505"];
/** Connection exceptions, exhausted resources and shutdowns. */
const OUTAGE = /^(08|53|57P|25P03)/;

const DIALECT: Dialect = {
  serialKey: "integer generated always as identity primary key",
  bytes: "bytea",
  // Without fastupdate, no search has to read through a list of recent rows.
  wordIndex: `
    create table words (seq integer primary key references memories, words text[] not null);
    create index words_by_word on words using gin (words) with (fastupdate = off)`,
};

export function connectionOptions({ host, port, database, user, password }: MemorySettings): Pg.ClientConfig {
  const options = { connectionTimeoutMillis: CONNECT_TIMEOUT_MS, keepAlive: true, application_name: "stepgate" };
  return { host, port, database, user, password, ...options };
}

/** Creates or upgrades the database and our schema in it, as needed. */
export async function prepareDatabase(settings: MemorySettings, log: Log): Promise<void> {
  const prepare = (): Promise<void> => withClient(settings, (client) => prepareSchema(client, settings, log));
  await orIfMissing(settings, prepare, async (admin) => {
    const name = pg.escapeIdentifier(settings.database);
    await admin.query(`create database ${name} template template0 encoding 'UTF8'`).catch((error: unknown) => {
      if (!hasCode(error, ...DATABASE_EXISTS)) throw error;
    });
    await prepare();
  });
}

/** Throws if the store could not be opened. Creates nothing. */
export async function checkPostgres(settings: MemorySettings): Promise<void> {
  const check = (): Promise<void> =>
    withClient(settings, async (client) => {
      if (planFor(await readEdition(client), nameOf(settings), settings.resetOnEpochMismatch) === "use") return;
      await requireRight(client, "has_database_privilege(current_database(), 'create')", "create a schema");
    });
  await orIfMissing(settings, check, (admin) =>
    requireRight(admin, "rolcreatedb or rolsuper", "create the database, which does not exist"),
  );
}

/** Whether the server was unavailable, as opposed to refusing the request. */
export function isOutage(error: unknown): boolean {
  return !(error instanceof pg.DatabaseError) || OUTAGE.test(error.code ?? "");
}

export function unavailable(error: unknown, settings: MemorySettings): StoreUnavailable {
  if (error instanceof StoreUnavailable) return error;
  const advice = "Check that the server is running, and the MEMORY_DB_* settings.";
  return new StoreUnavailable(`Cannot use ${nameOf(settings)}: ${messageOf(error)}. ${advice}`, isOutage(error));
}

function nameOf({ host, port, database }: MemorySettings): string {
  return `PostgreSQL database ${database} at ${host}:${port}`;
}

/** Runs `attempt`. If the database is missing and may be created, `instead` gets a connection to the admin one. */
async function orIfMissing(
  settings: MemorySettings,
  attempt: () => Promise<void>,
  instead: (admin: Pg.Client) => Promise<void>,
): Promise<void> {
  try {
    await attempt().catch((error: unknown) => {
      if (!settings.autoCreate || !hasCode(error, NO_SUCH_DATABASE)) throw error;
      return withClient({ ...settings, database: settings.adminDatabase }, instead);
    });
  } catch (error) {
    throw unavailable(error, settings);
  }
}

async function withClient(settings: MemorySettings, work: (client: Pg.Client) => Promise<void>): Promise<void> {
  // A lost connection also fails the query under way, which is where it is reported.
  const client = new pg.Client(connectionOptions(settings)).on("error", () => {});
  try {
    await client.connect();
    await work(client);
  } finally {
    await client.end();
  }
}

async function requireRight(client: Pg.Client, test: string, action: string): Promise<void> {
  const { rowCount } = await client.query(`select from pg_roles where rolname = current_user and (${test})`);
  if (!rowCount) throw new Error(`the user may not ${action}`);
}

async function readEdition(client: Pg.Client): Promise<Edition> {
  const tables = await client.query("select tablename from pg_tables where schemaname = $1", [SCHEMA]);
  if (tables.rowCount === 0) return EMPTY;
  if (!tables.rows.some(({ tablename }) => tablename === "edition")) return FOREIGN;
  return (await client.query<Edition>(`select epoch, version from ${SCHEMA}.edition`)).rows[0] ?? FOREIGN;
}

async function prepareSchema(client: Pg.Client, settings: MemorySettings, log: Log): Promise<void> {
  const plan = (edition: Edition): string => planFor(edition, nameOf(settings), settings.resetOnEpochMismatch);
  // Looking first means that an ordinary start never waits for a writer.
  if (plan(await readEdition(client)) === "use") return;
  await client.query(`begin; ${TAKE_WRITE_LOCK}`);
  let edition = await readEdition(client);
  if (plan(edition) === "reset") {
    const aside = `${SCHEMA}_${asideSuffix(edition)}`;
    await client.query(`alter schema ${SCHEMA} rename to ${aside}`);
    log.warn(`The memory starts empty. What was in the schema ${SCHEMA} is now in ${aside}.`);
    edition = EMPTY;
  }
  await client.query(`create schema if not exists ${SCHEMA}; set local search_path = ${SCHEMA}`);
  for (const step of migrationsAfter(edition.version, DIALECT)) {
    if (typeof step === "string") await client.query(step);
    else await step(transactionOn((text, values) => client.query(text, values)));
  }
  await client.query(`
    create table if not exists edition (epoch integer not null, version integer not null);
    delete from edition;
    insert into edition values (${CURRENT.epoch}, ${CURRENT.version});
    commit`);
}
