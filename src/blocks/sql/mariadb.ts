import { once } from "node:events";
import { connect, isIP, type Socket } from "node:net";
import mysql, { type Connection, type FieldPacket, type ResultSetHeader } from "mysql2";
import { isUnsafeInteger } from "../../base/long-integers.ts";
import { parseData } from "../../base/parse-json.ts";
import { NO_RESULT, type SqlResult, type Statement, withRows } from "./driver.ts";
import { columnNames, exactNumber, isoTime, Rows } from "./rows.ts";
import { CANCEL_TIMEOUT_MS, type Connect, type ServerTarget, type Tls } from "./server.ts";
import { tokenize } from "./tokens.ts";

const { LONGLONG, NEWDECIMAL, DATETIME, TIMESTAMP, FLOAT } = mysql.Types;

export const connectToMariadb: Connect = async (target, tls, signal) => {
  // For an address, mysql2 would check the certificate against the name "localhost".
  if (tls?.name && isIP(target.host)) {
    throw new Error("MariaDB's certificate can be matched only to a host name. Give one, or set ssl to verify-ca.");
  }
  const connection = await open(target, tls, signal);
  return {
    stream: connection.stream,
    run: (statement) => run(connection, statement),
    close: () => connection.promise().end(),
    async cancel() {
      const other = (await open(target, tls, AbortSignal.timeout(CANCEL_TIMEOUT_MS))).promise();
      await other.query(`KILL ${connection.threadId}`).finally(() => other.end());
    },
  };
};

async function open(
  { host, port, database, user, password, connectTimeoutMs }: ServerTarget,
  tls: Tls | undefined,
  signal: AbortSignal,
): Promise<Connection & { stream: Socket }> {
  const connection = mysql.createConnection({
    ...{ host, port, database, user, password },
    connectTimeout: connectTimeoutMs,
    stream: connect({ host, port, noDelay: true, signal }),
    ssl: tls && { rejectUnauthorized: tls.chain, verifyIdentity: tls.name },
    charset: "utf8mb4",
    multipleStatements: true,
    rowsAsArray: true,
    dateStrings: true,
    jsonStrings: true,
    supportBigNumbers: true,
  });
  await once(
    connection.on("error", () => {}),
    "connect",
  );
  return connection as Connection & { stream: Socket };
}

function run(connection: Connection, { text, values, script }: Statement): Promise<SqlResult> {
  const verb =
    tokenize(text, "mariadb")
      .find(({ kind }) => kind === "code")
      ?.text.toUpperCase() ?? "";
  // A number is sent as a double, whose last digits past 2^53 are not those that were written.
  const parameters = values.map((value) =>
    (value && typeof value === "object") || isUnsafeInteger(value) ? JSON.stringify(value) : value,
  );
  return new Promise((resolve, reject) => {
    const rows = new Rows();
    let fields: FieldPacket[] = [];
    let columns: string[] = [];
    let header: ResultSetHeader | undefined;
    connection.once("error", reject);
    const query = values.length > 0 ? connection.execute(text, parameters) : connection.query(text);
    query.on("fields", (described?: FieldPacket[]) => {
      fields = described ?? fields;
      columns = columnNames(fields);
    });
    query.on("result", (row: unknown[] | ResultSetHeader) => {
      try {
        if (!Array.isArray(row)) header = row;
        else if (!script)
          rows.add(
            columns,
            row.map((value, index) => convert(value, fields[index])),
          );
      } catch (error) {
        reject(error);
      }
    });
    query.on("error", reject).on("end", () => {
      connection.off("error", reject);
      if (header && columns.length === 0) {
        resolve({ ...NO_RESULT, affected: header.affectedRows, insertId: header.insertId || null });
      } else resolve(withRows(verb, columns, rows.list));
    });
  });
}

function convert(value: unknown, field: FieldPacket | undefined): unknown {
  const type = field?.columnType;
  // A prepared statement's float arrives widened: 1.1 as 1.100000023841858.
  if (typeof value === "number" && type === FLOAT) return Number(value.toPrecision(7));
  if (typeof value !== "string") return value;
  if (type === mysql.Types.JSON || field?.extendedFormat === "json") return parseData(value);
  if (type === LONGLONG || type === NEWDECIMAL) return exactNumber(value);
  return type === DATETIME || type === TIMESTAMP ? isoTime(value) : value;
}
