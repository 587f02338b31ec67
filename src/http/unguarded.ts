import { readFile } from "node:fs/promises";
import { get } from "node:http";
import type { Settings } from "../support/settings.ts";
import { askHolder, fingerprint, portFileOf } from "./peers.ts";
import { urlOf } from "./server.ts";

const PATIENCE_MS = 2000;

/**
 * An earlier release knows nothing of the token that the store keeps. If such a dashboard shows these runs to anyone,
 * this says so, and how to mend it.
 */
export async function findUnguardedDashboard(settings: Settings): Promise<string | undefined> {
  const port = Number(await readFile(portFileOf(settings), "utf8").catch(() => ""));
  if (!Number.isInteger(port) || port < 1 || port > 65_535) return undefined;
  const url = urlOf(settings.http.host, port);
  const asking = new AbortController();
  const { signal } = asking;
  const timer = setTimeout(() => asking.abort(), PATIENCE_MS);
  const { kind } = await askHolder(url, await fingerprint(settings), signal);
  const isOpen = kind === "peer" && (await statusAt(`${url}/api/runs?limit=1`, signal)) === 200;
  clearTimeout(timer);
  asking.abort();
  if (!isOpen) return undefined;
  return `${url} serves these runs without the admin token. Restart the client or viewer that holds the port, which may be an earlier release.`;
}

function statusAt(url: string, signal: AbortSignal): Promise<number | undefined> {
  return new Promise((resolve) =>
    get(url, { agent: false, signal }, (response) => resolve(response.resume().statusCode)).on("error", () =>
      resolve(undefined),
    ),
  );
}
