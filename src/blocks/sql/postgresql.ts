import { once } from "node:events";
import { connect, Socket } from "node:net";
import { checkServerIdentity } from "node:tls";
import type Pg from "pg";
import { parseData } from "../../base/parse-json.ts";
import { pg } from "../../support/pg.ts";
import { type SqlResult, type Statement, WRITING_VERBS, withRows } from "./driver.ts";
import { columnNames, exactNumber, isoTime, Rows } from "./rows.ts";
import { CANCEL_TIMEOUT_MS, type Connect, type ServerTarget } from "./server.ts";

type Parser = (text: string) => unknown;

const asText: Parser = (text) => text;
const TEXT_ARRAY = 1009;
const CANCEL_REQUEST = 80877102;
/** The types that pg would turn into a class, round or leave as digits. Each row has the ids of the type and of its array. */
const OWN_PARSERS: [number, number, Parser][] = [
  [20, 1016, exactNumber], // bigint
  [1700, 1231, exactNumber], // numeric
  [114, 199, parseData], // json
  [3802, 3807, parseData], // jsonb
  [1114, 1115, isoTime], // timestamp
  [1184, 1185, isoTime], // timestamptz
  [1082, 1182, asText], // date
  [1186, 1187, asText], // interval
];

export const connectToPostgres: Connect = async (target, tls, signal) => {
  const { host, port, database, user, password, connectTimeoutMs } = target;
  const client = new pg.Client({
    ...{ host, port, database, user, password },
    connectionTimeoutMillis: connectTimeoutMs,
    stream: () => new Socket({ signal }),
    types: { getTypeParser: parserFor },
    ssl: tls
      ? {
          rejectUnauthorized: tls.chain,
          checkServerIdentity: (_, certificate) => (tls.name ? checkServerIdentity(host, certificate) : undefined),
        }
      : false,
  });
  // A lost connection is reported to the running statement as well.
  await client.on("error", () => {}).connect();
  return {
    stream: client.connection.stream,
    run: (statement) => run(client, statement),
    cancel: () => cancel(client as Pg.Client & Record<"processID" | "secretKey", number>, target),
    close: () => client.end(),
  };
};

function parserFor(id: number): Parser {
  const [scalarId, , parse] = OWN_PARSERS.find(([scalar, array]) => id === scalar || id === array) ?? [];
  if (!parse) return pg.types.getTypeParser(id);
  if (id === scalarId) return parse;
  const parseItems = (item: unknown): unknown =>
    Array.isArray(item) ? item.map(parseItems) : typeof item === "string" ? parse(item) : item;
  return (text) => parseItems(parserFor(TEXT_ARRAY)(text));
}

function run(client: Pg.Client, { text, values, script }: Statement): Promise<SqlResult> {
  return new Promise((resolve, reject) => {
    const rows = new Rows();
    const config: Pg.QueryArrayConfig = { text, values, rowMode: "array" };
    const query = new pg.Query<unknown[]>(config);
    let columns: string[] | undefined;
    const namesIn = (result?: Pg.ResultBuilder): string[] => (columns ??= columnNames(result?.fields ?? []));
    query.on("row", (row, result) => {
      try {
        if (!script) rows.add(namesIn(result), row);
      } catch (error) {
        reject(error);
      }
    });
    query.on("error", reject).on("end", (result) => {
      const affected = WRITING_VERBS.includes(result.command) ? (result.rowCount ?? 0) : 0;
      resolve({ ...withRows(result.command, namesIn(result), rows.list), affected });
    });
    client.query(query);
  });
}

/** Sends the protocol's CancelRequest, which needs no login and passes through a connection pooler. */
async function cancel(key: Record<"processID" | "secretKey", number>, { host, port }: ServerTarget): Promise<void> {
  const request = Buffer.alloc(16);
  for (const [index, number] of [request.length, CANCEL_REQUEST, key.processID, key.secretKey].entries()) {
    request.writeInt32BE(number, index * 4);
  }
  const address = host.startsWith("/") ? { path: `${host}/.s.PGSQL.${port}` } : { host, port };
  const socket = connect({ ...address, signal: AbortSignal.timeout(CANCEL_TIMEOUT_MS) });
  await once(socket.end(request).resume(), "close");
}
