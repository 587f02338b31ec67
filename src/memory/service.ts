import { randomUUID } from "node:crypto";
import type { JsonObject } from "../base/json.ts";
import { messageOf } from "../support/errors.ts";
import { lazy } from "../support/lazy.ts";
import type { Log } from "../support/log.ts";
import type { Settings } from "../support/settings.ts";
import { audited, type Change } from "./audit.ts";
import { type ErrorCode, Refusal } from "./errors.ts";
import { refreshCommunities } from "./graph/communities.ts";
import { graphDelete, graphUpsert } from "./graph/write.ts";
import { ingest, itemsOf } from "./ingest.ts";
import { archive, expireFlags, expireQuarantine, supersede, validate } from "./lifecycle.ts";
import { present } from "./present.ts";
import { answer, countRetrievals } from "./query.ts";
import { decayScan, pruneCandidates } from "./relevance.ts";
import { type Maintenance, type Query, type Request, readRequest, type Scope } from "./request.ts";
import { type ResolvedScope, resolveScope, type ScopeReport } from "./resolve-scope.ts";
import { type ChangeReport, type Changes, type FullResult, NOTHING_CHANGED, type QueryResult } from "./results.ts";
import { fullScope } from "./scope.ts";
import { embedAll, withoutVectors } from "./search/vectors.ts";
import { openStore } from "./store/open.ts";
import { insertInto, sql } from "./store/sql.ts";
import { StoreUnavailable, type Transaction } from "./store/store.ts";
import { daysBefore } from "./time.ts";

export interface Failure extends Partial<ScopeReport> {
  error: { code: ErrorCode; message: string; retryable: boolean; correlation_id?: string };
}

/** `result` is complete. `reply` is the part of it that the request asked for. */
export type Response = { ok: true; reply: object; result: FullResult } | { ok: false; reply: Failure };

export interface CallOptions {
  signal?: AbortSignal | undefined;
  /** Makes an ingest safe to repeat. */
  once?: boolean;
}

const RECORD_CHANGES = { validate, supersede, archive };
const GRAPH_CHANGES = { graph_upsert: graphUpsert, graph_delete: graphDelete };

/** The memory's one entrance. The store is opened on first use, and again after an attempt that failed. */
export class Memory {
  readonly settings: Settings;
  readonly log: Log;
  readonly #store = lazy(() => openStore(this.settings.memory, this.log));

  constructor(settings: Settings, log: Log) {
    this.settings = settings;
    this.log = log;
  }

  async call(args: JsonObject, options: CallOptions = {}): Promise<Response> {
    let report: ScopeReport | undefined;
    try {
      const request = readRequest(this.settings.secrets.mask(args));
      const resolved = resolveScope(request, this.settings);
      report = resolved.report;
      const body =
        request.operation === "query"
          ? { query: await this.#query(request.query, resolved, options), manage: null }
          : { query: null, manage: { ...NOTHING_CHANGED, ...(await this.#manage(request, resolved.scope, options)) } };
      const result: FullResult = { operation: request.operation, ...report, ...body };
      return { ok: true, result, reply: present(result, request) };
    } catch (error) {
      options.signal?.throwIfAborted();
      return { ok: false, reply: this.failure(error, report) };
    }
  }

  /** The reply for an error. The details of an unexpected one go only to the log. */
  failure(cause: unknown, report?: ScopeReport): Failure {
    if (cause instanceof Refusal && cause.code === "MEM_OPERATION_FAILED") {
      return { error: { code: cause.code, message: cause.message, retryable: false }, ...report };
    }
    const correlation_id = randomUUID();
    const { code, message } = refusalOf(cause);
    const level = code === "MEM_INTERNAL_ERROR" ? "error" : code === "MEM_STORE_UNAVAILABLE" ? "warn" : "info";
    this.log[level](`Memory call ${correlation_id} failed: ${messageOf(cause)}`);
    return {
      error: { code, message, retryable: cause instanceof StoreUnavailable && cause.retryable, correlation_id },
    };
  }

  async read<Value>(work: (tx: Transaction) => Promise<Value>): Promise<Value> {
    return (await this.#store()).transaction("read", work);
  }

  async write<Value>(work: (change: Change) => Promise<Value>): Promise<Value> {
    return audited(await this.#store(), this.settings.memory, this.log, work);
  }

  async close(): Promise<void> {
    await (await this.#store.ifStarted())?.close();
  }

  async #query(
    query: Query,
    { scope: given, report, isProject }: ResolvedScope,
    { signal }: CallOptions,
  ): Promise<QueryResult> {
    const scope = fullScope(given, "query");
    const readsText = query.mode !== "graph" && query.text.trim() !== "";
    const [embedding] = readsText ? await embedAll([query.text], this.settings, this.log, signal) : [];
    const inWholeWing = isProject && !(query.radius === 0 && report.scope_source.room === "request");
    const { result, retrieved } = await this.read((tx) => answer(tx, scope, query, { embedding, inWholeWing }));
    if (retrieved.length > 0) {
      await (await this.#store())
        .transaction("tally", (tx) => countRetrievals(tx, retrieved))
        .catch((error: unknown) => this.log.warn(`A retrieval went uncounted: ${messageOf(error)}`));
    }
    return result;
  }

  async #manage(
    request: Exclude<Request, { query: Query }>,
    scope: Scope,
    options: CallOptions,
  ): Promise<ChangeReport> {
    switch (request.operation) {
      case "ingest": {
        const full = fullScope(scope, "ingest");
        const items = itemsOf(request.record);
        // Before the transaction, so that no other writer waits for the network.
        const texts = items.map(({ content }) => content);
        const embeddings = await embedAll(texts, this.settings, this.log, options.signal);
        return this.write((change) => ingest(change, full, request.record, { items, embeddings, once: options.once }));
      }
      case "graph_upsert":
      case "graph_delete":
        return this.write((change) => GRAPH_CHANGES[request.operation](change, scope, request.graph));
      case "maintain":
        if (request.maintenance.mode === "community_refresh") await this.#embedMissing(scope, options);
        return {
          operation: "maintain",
          ...(await this.write((change) => maintain(change, scope, request.maintenance))),
        };
      default: {
        const apply = RECORD_CHANGES[request.operation];
        return this.write((change) => apply(change, scope, request.record));
      }
    }
  }

  /** A page at a time, so that a service that fails again undoes nothing. */
  async #embedMissing(scope: Scope, { signal }: CallOptions): Promise<void> {
    for (let after = 0; ; ) {
      const lacking = await this.read((tx) => withoutVectors(tx, scope, after));
      const texts = lacking.map(({ content }) => content);
      const embeddings = texts.length > 0 ? await embedAll(texts, this.settings, this.log, signal) : [];
      if (embeddings.length === 0) return;
      await this.write(async ({ tx }) => {
        for (const [at, { seq }] of lacking.entries()) {
          if (!embeddings[at]) continue;
          await tx.run(sql`${insertInto("embeddings", { seq, ...embeddings[at] })} on conflict do nothing`);
        }
      });
      after = Math.max(...lacking.map(({ seq }) => seq));
    }
  }
}

function maintain(change: Change, scope: Scope, options: Maintenance): Promise<Changes> {
  switch (options.mode) {
    case "community_refresh":
      return refreshCommunities(change, scope);
    case "decay_scan":
      return decayScan(change, scope, options);
    case "prune_candidates":
      return pruneCandidates(change, scope, options);
    case "expire_quarantine":
      return expireQuarantine(change, scope, daysBefore(change.now, options.grace_days));
    case "expire_flags":
      return expireFlags(change, scope, daysBefore(change.now, options.grace_days));
  }
}

function refusalOf(cause: unknown): Refusal {
  if (cause instanceof Refusal) return cause;
  if (cause instanceof StoreUnavailable) return new Refusal("MEM_STORE_UNAVAILABLE", cause.message);
  return new Refusal("MEM_INTERNAL_ERROR", "The server's log has the details, under this correlation_id.");
}
