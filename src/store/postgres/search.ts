// An index for finding runs by part of a text. It needs no extension, which an account may not be allowed to install.
import type { Query } from "./query.ts";

/** Beyond this many, looking each run up costs more than reading them all. */
const MOST_CANDIDATES = 2000;
/** Any part of a text narrows the search down, and the whole is compared afterwards. */
const LONGEST_PART = 100;

/** A migration. The table is apart from stepgate.runs, where every record would write the index anew. */
export const ADD_SEARCH_INDEX = `
  create function stepgate.trigrams(text) returns text[] language sql immutable parallel safe as $$
    select array(select distinct substr($1, start, 3) collate "C" from generate_series(1, length($1) - 2) as start)
  $$;
  create table stepgate.searches (
    run_id text collate "C" primary key references stepgate.runs on delete cascade,
    trigrams text[] collate "C" not null
  );
  create function stepgate.index_search() returns trigger language plpgsql as $$
  begin
    insert into stepgate.searches values (new.id, stepgate.trigrams(new.search))
    on conflict (run_id) do update set trigrams = excluded.trigrams;
    return null;
  end $$;
  create trigger search_arrivals after insert on stepgate.runs
    for each row execute function stepgate.index_search();
  create trigger search_changes after update on stepgate.runs
    for each row when (old.search <> new.search) execute function stepgate.index_search();

  insert into stepgate.searches select id, stepgate.trigrams(search) from stepgate.runs;
  -- Without fastupdate, no search has to read through a list of recent rows.
  create index searches_by_trigram on stepgate.searches using gin (trigrams) with (fastupdate = off);
  analyze stepgate.searches;
  `;

/** The ids of the runs that may hold this text, or undefined if it is too short or too common for the index to help. */
export async function candidatesFor(query: Query, text: string): Promise<string[] | undefined> {
  const part = [...text].slice(0, LONGEST_PART);
  if (part.length < 3) return undefined;
  const rows = await query<{ run_id: string }>({
    text: `select run_id from stepgate.searches where trigrams @> stepgate.trigrams($1) limit ${MOST_CANDIDATES + 1}`,
    values: [part.join("")],
  });
  return rows.length > MOST_CANDIDATES ? undefined : rows.map(({ run_id }) => run_id);
}
