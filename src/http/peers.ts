// How dashboards recognise one another. The question needs no token, and its answer stays open for as long as the
// dashboard lives, which is how those that share it learn that it has gone.
import { createHash } from "node:crypto";
import { realpath } from "node:fs/promises";
import { get } from "node:http";
import { hasCode } from "../support/errors.ts";
import type { Settings } from "../support/settings.ts";
import type { Handler } from "./exchange.ts";

const PATH = "/.stepgate/peer";
const HEADER = "stepgate-runs";

/** A `vacant` port was taken a moment ago, by a program that has just gone. */
export type Holder = { kind: "peer"; gone: Promise<void> } | { kind: "stranger" | "vacant" };

/**
 * Equal for two processes that see the same runs. The password is left out, so that it cannot be guessed from the hash.
 * Two accounts may share a database, but one's dashboard may refuse the other.
 */
export async function fingerprint({ databaseUrl, runsDir }: Settings, account = process.geteuid?.()): Promise<string> {
  const database = databaseUrl?.replace(/(\/\/[^:/]*):[^/]*@/, "$1@").replace(/password=[^&]*/g, "");
  const place = database ? `${account} ${database}` : await realpath(runsDir).catch(() => runsDir);
  return createHash("sha256").update(place).digest("hex");
}

export function answerPeers(runs: string): Handler {
  return async (request, response, url) => {
    if (request.method !== "GET" || url.pathname !== PATH) return false;
    response.writeHead(200, { [HEADER]: runs }).flushHeaders();
    return true;
  };
}

/** Aborting gives up on the question, or stops watching the peer. */
export function askHolder(url: string, runs: string, signal: AbortSignal): Promise<Holder> {
  return new Promise((resolve) => {
    const request = get(url + PATH, { agent: false, signal }, (response) => {
      const gone = new Promise<void>((end) => response.resume().on("close", end));
      if (response.headers[HEADER] === runs) return resolve({ kind: "peer", gone });
      resolve({ kind: "stranger" });
      request.destroy();
    });
    request.on("error", (error) =>
      resolve({ kind: hasCode(error, "ECONNREFUSED", "ECONNRESET", "EPIPE") ? "vacant" : "stranger" }),
    );
  });
}
