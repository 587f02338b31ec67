import { userInfo } from "node:os";
import type { Settings } from "./settings.ts";

/** Undefined in a container that runs under an id with no account. */
export function accountName(): string | undefined {
  try {
    return userInfo().username;
  } catch {
    return undefined;
  }
}

/** Who the history names for a decision made under this account. */
export function personName({ env }: Settings): string {
  return env.WORKFLOWS_USER || (accountName() ?? "unknown");
}
