import { randomUUID } from "node:crypto";
import type { JsonObject } from "../../base/json.ts";
import { quote } from "../../base/text.ts";
import { InvalidInputs } from "../block.ts";
import { createTable } from "./create-table.ts";
import { type Engine, NO_RESULT, type SqlResult } from "./driver.ts";
import { type Column, type Model, primaryKey } from "./model.ts";
import type { SqlPlan } from "./raw.ts";
import { Writer } from "./writer.ts";

/** Each operation, and the inputs that it cannot do without. */
export const OPERATIONS = {
  schema: [],
  insert: ["data"],
  select: [],
  update: ["where", "data"],
  delete: ["where"],
  upsert: ["data", "conflict"],
} as const;

export interface Operation {
  op?: keyof typeof OPERATIONS;
  data?: JsonObject;
  where?: JsonObject;
  columns?: string[];
  order?: string[];
  limit?: number;
  offset?: number;
  conflict?: string[];
}

export function planOperation(model: Model, operation: Operation, engine: Engine): SqlPlan {
  const { op } = operation;
  if (!op) throw new InvalidInputs("model needs an op.");
  for (const input of OPERATIONS[op]) {
    const mayBeEmpty = op === "insert" && operation.data;
    if (!mayBeEmpty && Object.keys(operation[input] ?? {}).length === 0) {
      throw new InvalidInputs(`The op ${op} needs ${input}, and it must not be empty.`);
    }
  }
  if (op === "schema") {
    const statements = createTable(model, engine).map((text) => ({ text, values: [] }));
    return { statements, read: () => ({ ...NO_RESULT, count: 1 }) };
  }
  const write = new Writer(model, engine);
  const text = { select, insert, update, delete: remove, upsert: insert }[op](write, operation);
  // MariaDB counts an overwritten row twice.
  const read = (result: SqlResult): SqlResult => (op === "upsert" ? { ...result, affected: 1 } : result);
  return { statements: [{ text, values: write.values }], read };
}

function select(write: Writer, { columns = [], where, order = [], limit, offset }: Operation): string {
  const list = columns.map((column) => (column === "*" ? column : write.names(column))).join(", ") || "*";
  const filter = write.where(where);
  const sorting = order.length > 0 ? ` ORDER BY ${order.map((item) => sortKey(write, item)).join(", ")}` : "";
  // Only PostgreSQL takes an offset without a limit.
  const page = limit !== undefined || offset ? ` LIMIT ${limit ?? Number.MAX_SAFE_INTEGER} OFFSET ${offset ?? 0}` : "";
  return `SELECT ${list} FROM ${write.table}${filter}${sorting}${page}`;
}

function sortKey(write: Writer, item: string): string {
  const colon = Object.hasOwn(write.model.columns, item) ? -1 : item.lastIndexOf(":");
  if (colon < 0) return write.names(item);
  const direction = item.slice(colon + 1).trim();
  if (!/^(asc|desc)$/i.test(direction)) throw new Error(`The direction in order ${quote(item)} must be asc or desc.`);
  return `${write.names(item.slice(0, colon).trim())} ${direction}`;
}

function insert(write: Writer, { op, data = {}, conflict = [] }: Operation): string {
  const overwritten = { ...data, ...automatic(write.model, ["updated"]) };
  const fresh = Object.entries(automatic(write.model, ["uuid", "created"])).filter(
    ([name]) => (data[name] ?? null) === null,
  );
  const row = Object.entries({ ...overwritten, ...Object.fromEntries(fresh) });
  const values =
    row.length > 0 || write.engine === "mariadb"
      ? `(${write.names(...row.map(([name]) => name))}) VALUES (${row.map(([name, value]) => write.value(value, name)).join(", ")})`
      : "DEFAULT VALUES";
  // A row that exists keeps the id and the creation time that it was given.
  const changed = Object.keys(overwritten).filter((name) => !fresh.some(([generated]) => generated === name));
  const key = primaryKey(write.model);
  const returning = key.length > 0 ? ` RETURNING ${write.names(...key)}` : "";
  return `INSERT INTO ${write.table} ${values}${op === "upsert" ? onConflict(write, conflict, changed) : ""}${returning}`;
}

function onConflict(write: Writer, conflict: string[], changed: string[]): string {
  const others = changed.filter((name) => !conflict.includes(name));
  // With nothing to change, the conflicting columns are set again, so that the row's key is still returned.
  const names = (others.length > 0 ? others : conflict).map((name) => write.names(name));
  return write.engine === "mariadb"
    ? ` ON DUPLICATE KEY UPDATE ${names.map((name) => `${name} = VALUES(${name})`).join(", ")}`
    : ` ON CONFLICT (${write.names(...conflict)}) DO UPDATE SET ${names.map((name) => `${name} = excluded.${name}`).join(", ")}`;
}

function update(write: Writer, { data, where }: Operation): string {
  const changes = Object.entries({ ...data, ...automatic(write.model, ["updated"]) });
  const assignments = changes.map(([name, value]) => `${write.names(name)} = ${write.value(value, name)}`);
  return `UPDATE ${write.table} SET ${assignments.join(", ")}${write.where(where)}`;
}

function remove(write: Writer, { where }: Operation): string {
  return `DELETE FROM ${write.table}${write.where(where)}`;
}

function automatic({ columns }: Model, kinds: Column["auto"][]): JsonObject {
  const now = new Date().toISOString().replace("Z", "000+00:00");
  return Object.fromEntries(
    Object.entries(columns)
      .filter(([, { auto }]) => kinds.includes(auto))
      .map(([name, { auto }]) => [name, auto === "uuid" ? randomUUID().replaceAll("-", "") : now]),
  );
}
