import { userInfo } from "node:os";
import type { Settings } from "./settings.ts";

/** Who the history names for a decision made under this account. */
export function accountName({ env }: Settings): string {
  try {
    return env.WORKFLOWS_USER || userInfo().username;
  } catch {
    return "unknown"; // In a container, the account may have no entry.
  }
}
