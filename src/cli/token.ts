// These commands open the store alone, since a runtime would first store the token of its environment.
import { openStore } from "../store/open.ts";
import type { RunStore } from "../store/run-store.ts";
import { StorageError } from "../store/storage-error.ts";
import { TokenLock } from "../store/token-lock.ts";
import { createLog } from "../support/log.ts";
import { SettingError, type Settings } from "../support/settings.ts";
import { CommandFailed } from "./main.ts";
import { print } from "./terminal.ts";

/** How the store's token stands to the one in this environment. */
type TokenState = "none" | "unstored" | "stored" | "same" | "different";

export const TOKEN_STATES: Record<TokenState, string> = {
  none: "No admin token is set, so any program on this machine can read and decide on the dashboard.",
  unstored:
    "WORKFLOWS_ADMIN_TOKEN is set here but does not guard these runs yet, so a server without it shows them to anyone. Run `stepgate token set`.",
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

export async function showToken(settings: Settings): Promise<void> {
  print(TOKEN_STATES[await readTokenState(settings)]);
}

export async function setToken(settings: Settings): Promise<void> {
  const own = settings.http.adminToken;
  if (!own) throw new SettingError("Put the token in WORKFLOWS_ADMIN_TOKEN, and run this again.");
  await withLock(settings, async (lock, store) => store.setTokenLock((await TokenLock.of(own, lock)).text));
  print(TOKEN_STATES.same);
}

export function removeToken(settings: Settings): Promise<void> {
  return withLock(settings, async (lock, store) => {
    if (!lock) return print("No admin token guards these runs.");
    await store.setTokenLock(undefined);
    print("The admin token is removed. A process that was started with it demands it until it is restarted.");
    const where = settings.http.adminToken ? "this shell, where it is still set, and " : "";
    print(`Take WORKFLOWS_ADMIN_TOKEN out of ${where}your clients' settings, or their next start sets it again.`);
  });
}

async function withLock<Value>(
  settings: Settings,
  use: (lock: TokenLock | undefined, store: RunStore) => Promise<Value>,
): Promise<Value> {
  const store = await openStore(settings, createLog(settings));
  try {
    const stored = await store.getTokenLock();
    return await use(stored === undefined ? undefined : new TokenLock(stored), store);
  } catch (error) {
    throw error instanceof StorageError ? new CommandFailed(error.message, { cause: error }) : error;
  } finally {
    await store.close();
  }
}
