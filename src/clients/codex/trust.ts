// Codex keeps by path which projects and hooks the user trusts. It knows a linked worktree by its repository, but not a clone.
import { dirname, sep } from "node:path";
import { isJsonObject, type Json } from "../../base/json.ts";
import { findWorktree, lenderOf } from "../../git/repository.ts";
import { mapAt } from "../setup/values.ts";
import { accountSettingsOf } from "./account.ts";

const BY_PATH = [["projects"], ["hooks", "state"]];

/** Arguments that give a run's clone, for one call, whatever the user has told Codex of their own checkout. */
export function trustOfClone(cwd: string, env: NodeJS.ProcessEnv): string[] {
  const top = findWorktree(cwd);
  const lender = top && lenderOf(top);
  if (!top || !lender) return [];
  const [account, checkout] = [accountSettingsOf(env), dirname(lender)];
  return BY_PATH.flatMap((keys) => {
    const entries = Object.entries(mapAt(account, keys) ?? {})
      .filter(([path]) => (path + sep).startsWith(checkout + sep))
      .map(([path, value]) => [top + path.slice(checkout.length), value]);
    // A dotted key cannot hold a path, and Codex merges a table with the one that it has.
    return entries.length > 0 ? ["-c", `${keys.join(".")}=${asToml(Object.fromEntries(entries))}`] : [];
  });
}

function asToml(value: Json): string {
  if (!isJsonObject(value)) return JSON.stringify(value);
  return `{${Object.entries(value).map(([key, each]) => `${JSON.stringify(key)}=${asToml(each)}`)}}`;
}
