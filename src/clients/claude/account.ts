// Who pays for Claude Code. It is asked, since only it can read its sign-in wherever that is kept.
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { isJsonObject, type JsonObject } from "../../base/json.ts";
import { parseJson } from "../../base/parse-json.ts";
import { findWorktree } from "../../git/repository.ts";
import { mapAt } from "../setup/values.ts";
import type { Account, Billing } from "../start/payer.ts";

const OWN_HOST = "api.anthropic.com";
const CHOOSES_ACCOUNT = /^(ANTHROPIC_(BASE_URL|API_KEY|AUTH_TOKEN)|CLAUDE_CODE_USE_\w+)$/;

export const claudeAccount: Account = {
  who: "Claude Code",
  key: "ANTHROPIC_API_KEY",

  async billingOf({ profile, cwd, env: given }, ask) {
    // It then reads no sign-in.
    if (profile.args?.includes("--bare")) return {};
    // `-p` heeds a project's settings in any folder, but `auth status` only in one that a person has trusted.
    const ofProject = projectSettingsIn(cwd);
    if (ofProject.some(({ apiKeyHelper }) => apiKeyHelper)) return { payer: "the project's apiKeyHelper" };
    const variables = ofProject.flatMap((settings) => Object.entries(mapAt(settings, ["env"]) ?? {}));
    const env = { ...given };
    for (const [name, value] of variables) if (CHOOSES_ACCOUNT.test(name)) env[name] = String(value);

    const status = parseJson(/\{.*\}/s.exec(await ask(["auth", "status", "--json"], env))?.[0] ?? "");
    if (!isJsonObject(status)) return billingByFiles(env);
    if (status.authMethod === "third_party") return { payer: `your ${status.apiProvider} account`, outranksKey: true };
    // Only the text has an address that comes from the user's or an administrator's settings.
    const [, address = env.ANTHROPIC_BASE_URL] =
      /base URL: (\S+)/.exec(await ask(["auth", "status", "--text"], env)) ?? [];
    return { ...payerIn(status, env), gateway: gatewayAt(address) };
  },
};

/** When the client does not say, as an old or a slow one, its key must still not pay in place of a sign-in. */
function billingByFiles(env: NodeJS.ProcessEnv): Billing {
  const [moved, home] = [env.CLAUDE_CONFIG_DIR, env.HOME ?? homedir()];
  const ofAccount = mapAt(settingsIn(join(moved || join(home, ".claude"), "settings.json")), ["env"]);
  const isSignedIn = env.CLAUDE_CODE_OAUTH_TOKEN || settingsIn(join(moved || home, ".claude.json")).oauthAccount;
  const gateway = gatewayAt(String(ofAccount?.ANTHROPIC_BASE_URL ?? env.ANTHROPIC_BASE_URL ?? ""));
  return isSignedIn ? { payer: "the account that it is signed in to", isSubscription: true, gateway } : {};
}

function gatewayAt(address: string | undefined): string | undefined {
  const host = address && (URL.canParse(address) ? new URL(address).host : "a gateway");
  return host && host !== OWN_HOST ? host : undefined;
}

/** The one that counts most comes last. */
function projectSettingsIn(cwd: string): JsonObject[] {
  return [...new Set([findWorktree(cwd) ?? cwd, cwd])].flatMap((folder) =>
    ["settings.json", "settings.local.json"].map((name) => settingsIn(join(folder, ".claude", name))),
  );
}

/** As Claude Code reads them: it takes a BOM or UTF-16, and passes over a file with a comment or a trailing comma. */
function settingsIn(file: string): JsonObject {
  if (!existsSync(file)) return {};
  const bytes = readFileSync(file);
  const settings = parseJson(new TextDecoder(bytes[0] === 0xff ? "utf-16le" : "utf-8").decode(bytes));
  return isJsonObject(settings) ? settings : {};
}

function payerIn({ authMethod, apiKeySource, subscriptionType }: JsonObject, env: NodeJS.ProcessEnv): Billing {
  if (apiKeySource) return { payer: `its own API key (${apiKeySource})` };
  // It has one name for a subscription's token and for a gateway's.
  const isOwnToken = authMethod === "oauth_token" && env.CLAUDE_CODE_OAUTH_TOKEN && !env.ANTHROPIC_AUTH_TOKEN;
  if (authMethod === "claude.ai" || isOwnToken)
    return { payer: `your Claude ${subscriptionType ? `${subscriptionType} ` : ""}subscription`, isSubscription: true };
  return authMethod === "oauth_token" ? { payer: "ANTHROPIC_AUTH_TOKEN", outranksKey: true } : {};
}
