import { refileMemories } from "./refile.ts";
import type { Transaction } from "./store.ts";

/** A script of SQL, or work that SQL cannot do. */
type Step = string | ((tx: Transaction) => Promise<void>);

/** Where the tables of SQLite and PostgreSQL differ. */
export interface Dialect {
  serialKey: string;
  bytes: string;
  /** Creates what `index` and `lookUp` work on. */
  wordIndex: string;
}

/**
 * The steps that bring a store of this version up to date. A released step never changes: add another, and
 * raise the version in edition.ts. Times are ISO 8601 text in UTC, which sorts alike everywhere.
 */
export function migrationsAfter(version: number, { serialKey, bytes, wordIndex }: Dialect): Step[] {
  return [
    `
    create table scopes (
      scope_id text primary key,
      palace text not null,
      wing text not null,
      room text not null,
      compartment text not null
    );
    create index scopes_by_wing on scopes (palace, wing);

    create table memories (
      seq ${serialKey},
      id text not null unique,
      scope_id text not null references scopes,
      state text not null,
      state_since text not null,
      state_reason text,
      superseded_by text,
      tier text not null,
      authority text not null,
      confidence double precision not null,
      valid_from text,
      valid_to text,
      created_at text not null,
      relevance double precision,
      community_id text,
      fingerprint text,
      source text,
      path text,
      metadata text,
      terms text not null,
      content text not null
    );
    create index memories_by_scope on memories (scope_id);
    create index memories_by_fingerprint on memories (fingerprint) where fingerprint is not null;
    ${wordIndex};

    create table retrievals (
      seq integer primary key references memories,
      retrieval_count integer not null,
      retrieved_at text not null
    );
    create table embeddings (seq integer primary key references memories, model text not null, vector ${bytes} not null);

    create table categories (id text primary key, name text not null);
    create table memory_categories (
      seq integer not null references memories,
      category_id text not null references categories,
      primary key (seq, category_id)
    );

    create table places (
      id text primary key,
      scope_id text not null references scopes,
      entity_type text not null,
      name text not null,
      confidence double precision not null
    );
    create index places_by_name on places (scope_id, name);
    create table attachments (
      place_id text not null references places on delete cascade,
      memory_id text not null references memories (id),
      confidence double precision not null,
      primary key (place_id, memory_id)
    );
    create table links (
      id text primary key,
      source_entity_id text not null references places on delete cascade,
      target_entity_id text not null references places on delete cascade,
      relation_type text not null,
      confidence double precision not null,
      curated integer not null,
      evidence text not null,
      valid_from text,
      valid_to text
    );
    create index links_by_source on links (source_entity_id);
    create index links_by_target on links (target_entity_id);

    create table audit (
      seq ${serialKey},
      id text not null unique,
      subject_id text not null,
      action text not null,
      actor text not null,
      method text not null,
      recorded_at text not null,
      metadata text not null
    );`,
    // Words that are joined to others became searchable.
    refileMemories,
  ].slice(version);
}
