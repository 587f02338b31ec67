// Who pays for Codex. `codex exec` prefers CODEX_API_KEY to a sign-in, but not OPENAI_API_KEY.
import { homedir } from "node:os";
import { join } from "node:path";
import type { JsonObject } from "../../base/json.ts";
import { readWith } from "../setup/edit.ts";
import type { Account } from "../start/payer.ts";
import { parseToml } from "./toml.ts";

const CHOOSES_PROVIDER = /^(--oss|--profile|-p)|model_provider|base_url/;

export const codexAccount: Account = {
  who: "Codex",
  key: "CODEX_API_KEY",

  async billingOf({ profile: { args = [] }, env }, ask) {
    // `login status` tells of the sign-in even when another provider is used, whose key may be in any variable.
    const { model_provider = "openai", openai_base_url = env.OPENAI_BASE_URL, profile } = accountSettingsOf(env);
    if (model_provider !== "openai" || openai_base_url || profile || args.some((arg) => CHOOSES_PROVIDER.test(arg)))
      return { payer: "the provider in its settings", outranksKey: true };
    const status = await ask(["login", "status"], env);
    if (/API key/.test(status)) return { payer: "the API key that it is signed in with" };
    // When it does not say, as an old or a slow one, its key must still not pay in place of a plan.
    const hasPlan = /logged in/i.test(status) ? /^Logged in using ChatGPT/m.test(status) : hasStoredPlan(env);
    return hasPlan ? { payer: "your ChatGPT plan", isSubscription: true } : {};
  },
};

export function accountSettingsOf(env: NodeJS.ProcessEnv): JsonObject {
  return readWith(join(folderOf(env), "config.toml"), parseToml);
}

function hasStoredPlan(env: NodeJS.ProcessEnv): boolean {
  return Boolean(readWith(join(folderOf(env), "auth.json"), (text) => JSON.parse(text ?? "{}")).tokens);
}

function folderOf(env: NodeJS.ProcessEnv): string {
  return env.CODEX_HOME || join(env.HOME ?? homedir(), ".codex");
}
