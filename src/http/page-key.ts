// Any program on this machine can reach the page. An order acts with the user's Git credentials and starts agents, so it
// must show that it comes from someone who can read the user's private files, as a sandbox or another account cannot.
import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { dirname, join } from "node:path";
import { isSameSecret } from "../support/same-secret.ts";

const fileIn = (home: string): string => join(home, ".workflows", "page-key");

/** A browser that opens this keeps the key, which is made if there is none. */
export function linkWithKey(url: string, home: string): string {
  if (!keyIn(home)) {
    mkdirSync(dirname(fileIn(home)), { recursive: true, mode: 0o700 });
    writeFileSync(fileIn(home), randomBytes(16).toString("hex"), { mode: 0o600 });
  }
  return `${url}/?key=${keyIn(home)}`;
}

export function bearsKey({ headers }: IncomingMessage, home: string): boolean {
  const key = keyIn(home);
  return key !== "" && isSameSecret(String(headers["stepgate-key"] ?? ""), key);
}

function keyIn(home: string): string {
  return existsSync(fileIn(home)) ? readFileSync(fileIn(home), "utf8").trim() : "";
}
