// The store is opened alone here, since a runtime would first store the token of its environment.
import { CommandFailed } from "../support/errors.ts";
import type { Settings } from "../support/settings.ts";
import { withStore } from "./open.ts";
import type { RunStore } from "./run-store.ts";
import { StorageError } from "./storage-error.ts";
import { TokenLock } from "./token-lock.ts";

/** How the store's token stands to the one in this environment. */
type TokenState = "none" | "unstored" | "stored" | "same" | "different";

/** Only on Linux can the server tell whose a connection is. */
const ADMITTED = process.platform === "linux" ? "of your account or root's" : "on this machine";

export const TOKEN_STATES: Record<TokenState, string> = {
  none: `No admin token is set, so any program ${ADMITTED} can read and decide on the dashboard.`,
  unstored: `WORKFLOWS_ADMIN_TOKEN is set here but does not guard these runs yet, so a server without it shows them to any program ${ADMITTED}. Run \`stepgate token set\`.`,
  stored: "An admin token guards these runs on every dashboard, until you run `stepgate token remove`.",
  same: "WORKFLOWS_ADMIN_TOKEN guards these runs on every dashboard, until you run `stepgate token remove`.",
  different:
    "An admin token guards these runs, but not the one in WORKFLOWS_ADMIN_TOKEN here, which would replace it. Use one token everywhere.",
};

export function readTokenState(settings: Settings): Promise<TokenState> {
  const own = settings.http.adminToken;
  return withLock(settings, async (lock) => {
    if (!lock) return own ? "unstored" : "none";
    lock.read(); // Throws if it is damaged.
    if (!own) return "stored";
    return (await lock.opensTo(own)) ? "same" : "different";
  });
}

export function withLock<Value>(
  settings: Settings,
  use: (lock: TokenLock | undefined, store: RunStore) => Promise<Value>,
): Promise<Value> {
  return withStore(settings, async (store) => {
    const stored = await store.getTokenLock();
    return await use(stored === undefined ? undefined : new TokenLock(stored), store);
  }).catch((error) => {
    throw error instanceof StorageError ? new CommandFailed(error.message, { cause: error }) : error;
  });
}
