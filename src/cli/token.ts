import { TokenLock } from "../store/token-lock.ts";
import { readTokenState, TOKEN_STATES, withLock } from "../store/token-state.ts";
import { SettingError, type Settings } from "../support/settings.ts";
import { print } from "./terminal.ts";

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
