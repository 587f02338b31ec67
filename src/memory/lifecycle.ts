import type { Change } from "./audit.ts";
import { failed, invalid, required } from "./errors.ts";
import { idsWhere } from "./memories.ts";
import type { Authority, MemoryRecord, Scope, State } from "./request.ts";
import type { ChangeReport, Changes } from "./results.ts";
import { within } from "./scope.ts";
import { among, type Row, type Sql, sql, update } from "./store/sql.ts";

interface Standing {
  id: string;
  state: State;
  authority: Authority;
  palace: string;
  valid_from: string | null;
}

export async function validate(change: Change, scope: Scope, record: MemoryRecord): Promise<ChangeReport> {
  const named = await standingOf(change, scope, required(record.ids, "record.ids"));
  const ids = named.filter(({ authority }) => authority !== "USER_VALIDATED").map(({ id }) => id);
  await change.tx.run(update("memories", { authority: "USER_VALIDATED" }, sql`id ${among(ids)}`));
  change.audit("VALIDATED", ids);
  return { operation: "validate", memory_ids: ids, validated_count: ids.length };
}

export async function supersede(change: Change, scope: Scope, record: MemoryRecord): Promise<ChangeReport> {
  const given = required(record.ids, "record.ids");
  const superseded_by = required(record.superseded_by, "record.superseded_by");
  if (given.includes(superseded_by)) {
    throw failed("record.superseded_by must not be among record.ids.", "MEM_SUPERSEDE_SELF_REFERENCE");
  }
  const named = await standingOf(change, scope, given);
  const [replacement] = await standingOf(change, { palace: scope.palace }, [superseded_by]);
  if (!replacement || named.some(({ palace }) => palace !== replacement.palace)) {
    const reason = `record.superseded_by: there is no memory ${superseded_by} in this palace.`;
    throw failed(reason, "MEM_SUPERSEDE_REFERENCE_NOT_FOUND");
  }
  const live = named.filter(({ state }) => state !== "SUPERSEDED" && state !== "ARCHIVED");
  const ids = endingAt(live, record.valid_to);
  const { reason = null } = record;
  await retire(change, ids, { state: "SUPERSEDED", state_reason: reason, superseded_by }, record.valid_to);
  change.audit("SUPERSEDED", ids, { reason, superseded_by });
  return { operation: "supersede", memory_ids: ids, superseded_ids: ids, archived_count: ids.length };
}

export async function archive(change: Change, scope: Scope, record: MemoryRecord): Promise<ChangeReport> {
  const named = await standingOf(change, scope, required(record.ids, "record.ids"));
  const wanted = named.filter(({ state, authority }) => state !== "ARCHIVED" && authority !== "USER_VALIDATED");
  const permanent = wanted.find(({ state }) => state === "SUPERSEDED");
  if (permanent) {
    const reason = `record.ids: ${permanent.id} is superseded, which is permanent. Leave it out.`;
    throw failed(reason, "MEM_SUPERSEDE_APPEND_ONLY");
  }
  const ids = endingAt(wanted, record.valid_to);
  await archiveIds(change, ids, record.reason || "manual", record.valid_to);
  return { operation: "forget", archived_count: ids.length, skipped_count: named.length - ids.length };
}

export async function archiveIds(change: Change, ids: string[], reason: string, validTo?: string): Promise<void> {
  await retire(change, ids, { state: "ARCHIVED", state_reason: reason }, validTo);
  change.audit("ARCHIVED", ids, { reason });
}

/** Archives what has been in quarantine since the cut-off or before. */
export async function expireQuarantine(change: Change, scope: Scope, cutOff: string): Promise<Changes> {
  const overdue = sql`${inStateSince(scope, "QUARANTINED", cutOff)} and authority <> 'USER_VALIDATED'`;
  const ids = await idsWhere(change.tx, sql`memories`, overdue);
  await archiveIds(change, ids, "quarantine_expiry");
  return { archived_count: ids.length };
}

/** Reactivates what has been flagged since the cut-off or before. */
export async function expireFlags(change: Change, scope: Scope, cutOff: string): Promise<Changes> {
  const ids = await idsWhere(change.tx, sql`memories`, inStateSince(scope, "FLAGGED", cutOff));
  await change.tx.run(update("memories", { state: "ACTIVE", state_since: change.now }, sql`id ${among(ids)}`));
  change.audit("UNFLAGGED", ids, { reason: "flag_expiry" });
  return { expired_count: ids.length };
}

function inStateSince(scope: Scope, state: State, cutOff: string): Sql {
  return sql`${within(scope)} and state = ${state} and state_since <= ${cutOff}`;
}

function standingOf({ tx }: Change, scope: Scope, ids: string[]): Promise<Standing[]> {
  return tx.all(sql`
    select id, state, authority, palace, valid_from from memories join scopes using (scope_id)
    where id ${among(ids)} and ${within(scope)} order by seq`);
}

/** Gives the memories' ids, after checking that none became valid later than `validTo`. */
function endingAt(memories: Standing[], validTo: string | undefined): string[] {
  const later = memories.find(({ valid_from }) => validTo && valid_from && valid_from > validTo);
  if (later)
    throw invalid(`record.valid_to must not be earlier than ${later.valid_from}, when ${later.id} became valid.`);
  return memories.map(({ id }) => id);
}

async function retire({ tx, now }: Change, ids: string[], changes: Row, validTo: string | undefined): Promise<void> {
  const named = sql`id ${among(ids)}`;
  await tx.run(update("memories", { ...changes, state_since: now }, named));
  // Retiring a memory that has already expired must not make it valid for longer.
  const ending = validTo ? named : sql`${named} and (valid_to is null or valid_to > ${now})`;
  await tx.run(update("memories", { valid_to: validTo ?? now }, ending));
}
