import { type BlockContext, type BlockType, InvalidInputs } from "./block.ts";
import { type ConnectionInputs, runStatements } from "./sql/connection.ts";
import { ENGINES, script } from "./sql/driver.ts";
import { usualReadingOf, withLiterals } from "./sql/literals.ts";
import { MODEL, type Model, NAMES } from "./sql/model.ts";
import { OPERATIONS, type Operation, planOperation } from "./sql/operations.ts";
import type { Params } from "./sql/placeholders.ts";
import { planRaw, type SqlPlan } from "./sql/raw.ts";

interface Inputs extends ConnectionInputs, Operation {
  init_sql?: string;
  sql?: string;
  params?: Params;
  model?: Model;
}

const SECONDS = { type: "number", exclusiveMinimum: 0, maximum: 86_400 };
const COUNT = { type: "integer", minimum: 0, maximum: Number.MAX_SAFE_INTEGER };

export const sql: BlockType<Inputs> = {
  description: "Runs SQL, or an operation on a described table, in SQLite, PostgreSQL or MariaDB.",
  inputs: {
    type: "object",
    additionalProperties: false,
    required: ["engine"],
    properties: {
      engine: { enum: ENGINES, description: "The kind of database." },
      path: { type: "string", description: "SQLite: the file, created with its folders if missing, or `:memory:`." },
      sqlite_pragmas: {
        type: "object",
        propertyNames: { pattern: "^\\w+(\\.\\w+)?$" },
        additionalProperties: { type: ["string", "number", "boolean"] },
        description:
          "SQLite: pragmas, laid over `foreign_keys: ON` and, for a new file or a WAL, `journal_mode: WAL` and `synchronous: NORMAL`.",
      },
      host: { type: "string", description: "Servers: the host. Required." },
      port: { type: "integer", minimum: 1, maximum: 65_535, description: "Servers: otherwise 5432 or 3306." },
      database: { type: "string", description: "Servers: the database. Required." },
      username: { type: "string", description: "Servers: the account." },
      password: { type: "string", description: "Servers: its password, best read from `secrets`." },
      ssl: {
        type: ["boolean", "string"],
        default: false,
        description: "Servers: disable, allow, prefer, require, verify-ca or verify-full, which `true` also means.",
      },
      connect_timeout: { ...SECONDS, default: 10, description: "Servers: seconds to connect." },
      pool_size: { type: "integer", minimum: 1, default: 5, description: "Ignored: a block opens one connection." },
      timeout: { ...SECONDS, default: 30, description: "Seconds for the whole block, after which the SQL is stopped." },
      init_sql: { type: "string", description: "A script to run first, on the same connection." },
      isolation_level: { type: "string", description: "Ignored. Set it in `init_sql`." },
      sql: {
        type: "string",
        description: "A statement or a script, in which a template's value stays text. Give this or `model`.",
      },
      params: {
        type: ["array", "object"],
        jsonText: true,
        description: "Values for `sql`: a list for `?`, `$1` or `%s`, or a map for `:name`.",
      },
      model: { ...MODEL, description: "A table, as `{table, columns, indexes}`. Give this or `sql`." },
      op: { enum: Object.keys(OPERATIONS), description: "What to do with `model`." },
      data: { type: "object", jsonText: true, description: "insert, update, upsert: the value for each column." },
      where: {
        type: "object",
        jsonText: true,
        description: "select, update, delete: for each column a value, null or a map of operators. All must hold.",
      },
      columns: { ...NAMES, description: "select: the columns to return. Otherwise all." },
      order: { ...NAMES, description: "select: columns to sort by, each with an optional `:asc` or `:desc`." },
      limit: { ...COUNT, description: "select: the most rows to return." },
      offset: { ...COUNT, description: "select: rows to pass over first." },
      conflict: { ...NAMES, description: "upsert: the unique columns that identify the row." },
    },
  },
  code: /^(sql|init_sql|model\.columns\..+\.check)$/s,
  outputs: {
    rows: { description: "The rows, as maps. More than 100,000, or 10 MiB as JSON, crash the block.", empty: [] },
    columns: { description: "The names of the columns returned.", empty: [] },
    row_count: { description: "Rows returned, or else rows affected. 0 for a script.", empty: 0 },
    affected_rows: { description: "Rows inserted, updated or deleted. 0 for a script.", empty: 0 },
    last_insert_id: { description: "The inserted row's number, where the engine gives one.", empty: null },
    success: { description: "Always true, even after a crash. Test the block's `succeeded`.", empty: true },
    engine: { description: "The engine used.", empty: "" },
    execution_time_ms: { description: "How long the block took.", empty: 0 },
  },

  async run(inputs, context) {
    const started = performance.now();
    const { engine } = inputs;
    const written = withValues(inputs, context.parts);
    const { statements, read } = planOf(written);
    // The server's settings are overridden only if we wrote constants into the SQL.
    const hasConstants = context.parts?.sql || inputs.op === "schema";
    const setUp = [
      context.parts?.init_sql ? usualReadingOf(written.init_sql ?? "", engine) : "",
      written.init_sql ?? "",
      hasConstants ? usualReadingOf(statements.map(({ text }) => text).join(""), engine) : "",
    ]
      .filter((text) => text.trim())
      .map(script);
    const { rows, columns, affected, insertId, count } = read(
      await runStatements(inputs, [...setUp, ...statements], context),
    );
    const outputs = {
      rows,
      columns,
      row_count: count ?? (columns.length > 0 ? rows.length : affected),
      affected_rows: affected,
      last_insert_id: insertId,
      success: true,
      engine,
      execution_time_ms: Math.round((performance.now() - started) * 100) / 100,
    };
    return { outputs };
  },
};

/** The inputs as they are run, with their templates' values written as constants. */
function withValues(inputs: Inputs, parts: BlockContext["parts"]): Inputs {
  const write = (path: string, text?: string): string | undefined =>
    parts?.[path] ? withLiterals(parts[path], inputs.engine) : text;
  const model = structuredClone(inputs.model);
  for (const [name, column] of Object.entries(model?.columns ?? {})) {
    column.check = write(`model.columns.${name}.check`, column.check);
  }
  return { ...inputs, model, sql: write("sql", inputs.sql), init_sql: write("init_sql", inputs.init_sql) };
}

function planOf(inputs: Inputs): SqlPlan {
  const { engine, model, params, sql: text } = inputs;
  if (text && !model) return planRaw(text, params, engine);
  if (model && !text) return planOperation(model, inputs, engine);
  throw new InvalidInputs("Give exactly one of sql and model.");
}
