// Where the driver reads a URL otherwise than psql does.
import { quote } from "../../base/text.ts";
import { messageOf } from "../../support/errors.ts";

const VARIABLE = "WORKFLOWS_DATABASE_URL";
const LONGEST_TIMER_MS = 2 ** 31 - 1;
const UNVERIFIED = "or set sslmode=no-verify to encrypt without checking who answers";

/** By the message of the error. Most have no code, and OpenSSL has a dozen for an untrusted certificate. */
const REMEDIES: [RegExp, string][] = [
  [/does not match certificate/, `Name the host in ${VARIABLE} as its certificate does, ${UNVERIFIED}`],
  [
    /self.signed certificate|unable to (verify|get).* certificate/,
    "Stepgate checks the certificate even for sslmode=require and prefer, which psql does not. " +
      `In ${VARIABLE}, add sslrootcert=FILE with the certificate or its authority's, ${UNVERIFIED}`,
  ],
  [/certificate has expired/, `Renew the server's certificate, ${UNVERIFIED}`],
  [
    /does not support SSL/,
    `Unlike psql, Stepgate never falls back to plain text. To allow it, set sslmode=disable in ${VARIABLE}`,
  ],
  [
    /pg_hba\.conf.*(no encryption|SSL off)/,
    `If the server wants TLS, which Stepgate uses only when told to, set sslmode=verify-full in ${VARIABLE}`,
  ],
  [
    /^timeout expired|due to connection timeout/,
    `If the server is slow to accept connections, add connect_timeout=SECONDS to ${VARIABLE}`,
  ],
];

/** What went wrong, and the setting that mends it if there is one. */
export function withRemedy(error: unknown): string {
  const message = messageOf(error);
  const [, remedy] = REMEDIES.find(([sign]) => sign.test(message)) ?? [];
  return remedy ? `${message}. ${remedy}` : message;
}

/** The URL's `connect_timeout`, which the driver ignores. As for psql, 0 or less means no limit. */
export function connectTimeoutMs(url: string): number | undefined {
  const seconds = Number(connectTimeoutIn(url));
  return Number.isInteger(seconds) ? Math.min(Math.max(0, seconds * 1000), LONGEST_TIMER_MS) : undefined;
}

export function checkUrl(url: string): void {
  const given = connectTimeoutIn(url);
  if (given === undefined || connectTimeoutMs(url) !== undefined) return;
  throw new Error(`connect_timeout in ${VARIABLE} must be a whole number of seconds, not ${quote(given)}`);
}

function connectTimeoutIn(url: string): string | undefined {
  // Not `new URL`, which refuses the empty host of a socket's URL.
  return new URLSearchParams(/\?([^#]*)/.exec(url)?.[1]).getAll("connect_timeout").at(-1)?.trim() || undefined;
}
