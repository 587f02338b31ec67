import { hasCode } from "../../support/errors.ts";
import { StorageError } from "../storage-error.ts";
import { MIGRATIONS } from "./migrations.ts";
import type { Query } from "./query.ts";

const UNDEFINED_TABLE = "42P01";
const MIGRATION_MS = 600_000;

/** Brings the schema up to this release's. Where there is nothing to do, or it is newer, nothing is written. */
export async function migrate(query: Query): Promise<void> {
  let version = await versionOf(query);
  while (version < MIGRATIONS.length) {
    const next = version + 1;
    // Statements sent together are one transaction. Of several servers, all but the first fail at the insert.
    const text = `
      select pg_advisory_xact_lock(hashtext('stepgate.migrations'));
      do $$ begin
        if to_regnamespace('stepgate') is null then create schema stepgate; end if;
      end $$;
      create table if not exists stepgate.migrations (
        version integer primary key,
        applied_at timestamptz not null default now()
      );
      insert into stepgate.migrations (version) values (${next});
      ${MIGRATIONS[version]}`;
    const failure = await query({ text, silenceMs: MIGRATION_MS }).catch((error) => error);
    version = await versionOf(query);
    if (version < next) throw failure;
  }
  if (version > MIGRATIONS.length) {
    throw new StorageError(
      `its schema is version ${version}, and this release knows only up to ${MIGRATIONS.length}. Upgrade Stepgate`,
    );
  }
}

async function versionOf(query: Query): Promise<number> {
  const [row] = await query<{ version: number | null }>({
    text: "select max(version) as version from stepgate.migrations",
  }).catch((error) => (hasCode(error, UNDEFINED_TABLE) ? [] : Promise.reject(error)));
  return row?.version ?? 0;
}
