import { ADD_SEARCH_INDEX } from "./search.ts";

/** The first is version 1. Once released, a migration is never edited: add another. */
export const MIGRATIONS = [
  `
  -- What listings need. Times are ISO 8601 text, which sorts as cursors do.
  create table stepgate.runs (
    id text collate "C" primary key,
    revision integer not null,
    head text not null,
    changed_at timestamptz not null default now(),
    parent text,
    kind text not null,
    workflow text not null,
    cwd text not null,
    server_cwd text not null,
    search text not null,
    created_at text collate "C" not null,
    updated_at text collate "C" not null,
    status text not null,
    needs_person boolean not null,
    busy boolean not null,
    job boolean not null,
    queued boolean not null,
    summary text not null
  );
  create index runs_by_update on stepgate.runs (updated_at, id) where parent is null;
  create index runs_by_creation on stepgate.runs (created_at, id) where parent is null;
  create index runs_unfinished on stepgate.runs (status, updated_at, id) where parent is null and status <> 'completed';
  create index runs_busy on stepgate.runs (created_at, id) where busy;
  create index runs_needing_person on stepgate.runs (updated_at, id) where needs_person;
  create index runs_jobs on stepgate.runs (created_at, id) where job;
  create index runs_children on stepgate.runs (parent) where parent is not null;

  -- The authority. JSON is kept as text, because jsonb refuses NUL and lone surrogates even when they are escaped.
  create table stepgate.records (
    run_id text collate "C" references stepgate.runs on delete cascade,
    revision integer,
    id text not null,
    format integer not null,
    events text not null,
    primary key (run_id, revision)
  );

  -- How many top-level runs there are of each sort. Shards keep writers from queueing for one row.
  create table stepgate.tallies (
    kind text,
    status text,
    needs_person boolean,
    job boolean,
    queued boolean,
    shard integer,
    runs bigint not null,
    primary key (kind, status, needs_person, job, queued, shard)
  );
  create function stepgate.tally() returns trigger language plpgsql as $$
  begin
    insert into stepgate.tallies as tally
    select kind, status, needs_person, job, queued, pg_backend_pid() % 16, runs
    from (values
      (old.kind, old.status, old.needs_person, old.job, old.queued, -1),
      (new.kind, new.status, new.needs_person, new.job, new.queued, 1)
    ) as change (kind, status, needs_person, job, queued, runs)
    where kind is not null and coalesce(old.parent, new.parent) is null
    order by kind, status, needs_person, job, queued -- so that two writers cannot deadlock
    on conflict on constraint tallies_pkey do update set runs = tally.runs + excluded.runs;
    return null;
  end $$;
  create trigger tally_arrivals after insert or delete on stepgate.runs
    for each row execute function stepgate.tally();
  create trigger tally_changes after update on stepgate.runs
    for each row when ((old.status, old.needs_person, old.job, old.queued) <> (new.status, new.needs_person, new.job, new.queued))
    execute function stepgate.tally();

  -- For listeners that were cut off, and for a deletion whose answer was lost.
  create table stepgate.deletions (
    id text primary key,
    run_id text not null,
    deleted_at timestamptz not null default now()
  );

  create unlogged table stepgate.live (
    run_id text collate "C" references stepgate.runs on delete cascade,
    key text,
    value text not null,
    primary key (run_id, key)
  );

  create table stepgate.leases (
    worker text primary key,
    pid_space text,
    takes_jobs boolean not null,
    expires_at timestamptz not null
  );
  `,
  `
  -- What holds for every process that uses the database.
  create table stepgate.settings (
    name text primary key,
    value text not null
  );
  `,
  ADD_SEARCH_INDEX,
  `
  create table stepgate.sign_outs (expiry bigint primary key);

  -- A run with a branch of its own is also found by that, and by the folder that it was started in.
  update stepgate.runs
  set search = search || chr(31) || lower(server_cwd || chr(31) || substring(summary from ',"branch":"([^"]*)"'))
  where strpos(summary, ',"branch":"') > 0;
  `,
];
