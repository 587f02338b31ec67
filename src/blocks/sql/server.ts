import { untilAborted } from "../../support/deadline.ts";
import { NO_RESULT, type SqlResult, type Statement } from "./driver.ts";
import { watchVolume } from "./rows.ts";

export const SSL_MODES = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"] as const;

export interface ServerTarget {
  host: string;
  port: number;
  database: string;
  user?: string;
  password?: string;
  sslMode: (typeof SSL_MODES)[number];
  connectTimeoutMs: number;
}

/** What of the server's certificate to check. */
export interface Tls {
  chain: boolean;
  name: boolean;
}

/** An open connection to a database server. */
export interface Session {
  /** Emits the server's bytes, decrypted. */
  stream: NodeJS.EventEmitter;
  run(statement: Statement): Promise<SqlResult>;
  /** Tells the server to stop the statement: it would not notice a closed connection until it had rows to send. */
  cancel(): Promise<void>;
  close(): Promise<void>;
}

/** Aborting `signal` destroys the socket, whatever state the driver is in. */
export type Connect = (target: ServerTarget, tls: Tls | undefined, signal: AbortSignal) => Promise<Session>;

export const CANCEL_TIMEOUT_MS = 5000;

export async function runOnServer(
  connect: Connect,
  target: ServerTarget,
  statements: Statement[],
  signal: AbortSignal,
): Promise<SqlResult> {
  const hangUp = new AbortController();
  const excess = new AbortController();
  const stopped = AbortSignal.any([signal, excess.signal]);
  let session: Session | undefined;
  try {
    session = await untilAborted(open(connect, target, hangUp.signal), stopped);
    let result = NO_RESULT;
    for (const statement of statements) {
      const unwatch = watchVolume(session.stream, (error) => excess.abort(error));
      result = await untilAborted(session.run(statement), stopped).finally(unwatch);
    }
    await untilAborted(session.close(), stopped).catch(() => {});
    return result;
  } finally {
    hangUp.abort();
    // The reason for stopping matters more than a failure to pass it on.
    if (signal.aborted) await session?.cancel().catch(() => {});
  }
}

async function open(connect: Connect, target: ServerTarget, signal: AbortSignal): Promise<Session> {
  const { sslMode } = target;
  if (sslMode === "disable") return connect(target, undefined, signal);
  try {
    return await connect(target, { chain: sslMode.startsWith("verify"), name: sslMode === "verify-full" }, signal);
  } catch (error) {
    const isOptional = sslMode === "allow" || sslMode === "prefer";
    if (!isOptional || !/does not support (SSL|secure)/.test(String(error))) throw error;
    return connect(target, undefined, signal);
  }
}
