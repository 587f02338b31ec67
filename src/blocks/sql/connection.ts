import { listNames, quote } from "../../base/text.ts";
import { coerce } from "../../support/coerce.ts";
import { withDeadline } from "../../support/deadline.ts";
import { type BlockContext, InvalidInputs } from "../block.ts";
import { absolutePath } from "../files/disk.ts";
import type { Engine, SqlResult, Statement } from "./driver.ts";
import { runOnServer, type ServerTarget, SSL_MODES } from "./server.ts";
import { runOnSqlite } from "./sqlite.ts";
import { IN_MEMORY, type SqliteTarget } from "./sqlite-job.ts";

export interface ConnectionInputs {
  engine: Engine;
  path?: string;
  sqlite_pragmas?: SqliteTarget["pragmas"];
  host?: string;
  port?: number;
  database?: string;
  username?: string;
  password?: string;
  ssl: boolean | string;
  connect_timeout: number;
  timeout: number;
}

/** Runs statements on the database that the inputs name, within their time-out. */
export function runStatements(
  inputs: ConnectionInputs,
  statements: Statement[],
  context: BlockContext,
): Promise<SqlResult> {
  return withDeadline({ seconds: inputs.timeout, subject: "The SQL", outer: context.signal }, async (signal) => {
    if (inputs.engine === "sqlite") return runOnSqlite(sqliteTarget(inputs, context), statements, signal);
    const target = serverTarget(inputs);
    const connect =
      inputs.engine === "postgresql"
        ? (await import("./postgresql.ts")).connectToPostgres
        : (await import("./mariadb.ts")).connectToMariadb;
    return runOnServer(connect, target, statements, signal);
  });
}

function sqliteTarget({ path, sqlite_pragmas = {} }: ConnectionInputs, context: BlockContext): SqliteTarget {
  if (!path) throw new InvalidInputs("The engine sqlite needs a path.");
  return { path: path === IN_MEMORY ? path : absolutePath(path, context), pragmas: sqlite_pragmas };
}

function serverTarget(inputs: ConnectionInputs): ServerTarget {
  const { engine, host, database, username: user, password, port = engine === "postgresql" ? 5432 : 3306 } = inputs;
  if (!host || !database) throw new InvalidInputs(`The engine ${engine} needs a host and a database.`);
  const ssl = coerce({ type: "boolean" }, inputs.ssl);
  const sslMode = ssl === true ? "verify-full" : SSL_MODES.find((mode) => mode === (ssl || "disable"));
  if (!sslMode) {
    throw new InvalidInputs(`ssl must be true, false, ${listNames(SSL_MODES, "or")}, not ${quote(String(ssl))}.`);
  }
  return { host, port, database, user, password, sslMode, connectTimeoutMs: inputs.connect_timeout * 1000 };
}
