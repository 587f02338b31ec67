// OpenCode, as `opencode acp`.
import { isJsonObject } from "../../base/json.ts";
import { parseJson } from "../../base/parse-json.ts";
import { shellWord } from "../../support/shell-word.ts";
import { faultsOfTools, speaking } from "../acp/start.ts";
import type { Client, Host } from "../start/client.ts";
import { cannotStart } from "../start/endings.ts";
import { type Permission, permissionOver } from "./permission.ts";

const NO_SETTINGS = "OpenCode did not tell its settings. Run `opencode debug config` in the project to see why.";
const NO_MODEL =
  'OpenCode would send your code to a model of its own choice. Name one as "model" in your opencode.json, such as anthropic/claude-sonnet-4-5.';

interface OwnSettings {
  model?: string;
  permission?: Permission;
}

export const opencode: Client = {
  programOf: () => "opencode",
  reportsCost: true,
  mayLackTokens: true,
  credentials: /^OPENCODE_API_KEY$/,
  howToOpen: (session) => `opencode --session ${shellWord(session)}`,
  faultsOf: faultsOfTools,
  prepare: speaking(async ({ profile, isReadOnly }, host) => {
    const own = await settingsOf(host);
    // Unless it is chosen in the session, a model that it cannot reach is silently replaced.
    const model = profile.model ?? own?.model;
    if (own && !model) host.end(cannotStart(NO_MODEL));
    return {
      name: "OpenCode",
      remedy: 'Run `opencode auth login`, or start a run whose profile has the key under "api_keys".',
      args: ["acp"],
      env: { OPENCODE_PERMISSION: JSON.stringify(permissionOver(own?.permission ?? {}, isReadOnly)) },
      model,
      usageCovers: "answer",
    };
  }),
};

/** They come from many files and services, so only OpenCode can say what they are. */
async function settingsOf({ ask, end }: Host): Promise<OwnSettings | undefined> {
  const printed = await ask(["debug", "config"]);
  if (printed === undefined) return undefined;
  // A plugin may print before it.
  const settings = parseJson(printed.slice(printed.search(/^\{\}?$/m)));
  if (isJsonObject(settings)) return settings as OwnSettings;
  end(cannotStart(NO_SETTINGS));
  return undefined;
}
