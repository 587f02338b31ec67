import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { delimiter, join } from "node:path";
import { stringify } from "smol-toml";
import { scratchFolder, scratchProject, writeFiles } from "../../support/scratch.js";

/**
 * A scratch project whose user has the clients, signed in with dummy keys to the scripted model.
 * Our own copies come first on its PATH, so that nothing can start the machine's.
 */
export function projectWithClients({ url }, files) {
  assert.deepEqual(Object.keys(networkInterfaces()), ["lo"], "A client may be started only where there is no network.");
  const programs = scratchFolder();
  for (const client of ["claude", "codex", "gemini", "opencode", "copilot"]) {
    const copy = process.env[`${client.toUpperCase()}_BIN`];
    if (copy) symlinkSync(copy, join(programs, client));
    else symlinkSync("/bin/false", join(programs, client));
  }
  const place = scratchProject({
    files,
    env: {
      PATH: [programs, process.env.PATH].join(delimiter),
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: "dummy-anthropic-key",
      OPENAI_API_KEY: "dummy-openai-key",
      CLAUDE_CODE_MAX_RETRIES: "0",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      GOOGLE_GEMINI_BASE_URL: url,
      GEMINI_API_KEY: "dummy-gemini-key",
      GEMINI_MODEL: "gemini-2.5-pro",
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
      COPILOT_OFFLINE: "true",
      COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
      COPILOT_PROVIDER_API_KEY: "dummy-copilot-key",
      COPILOT_MODEL: "scripted",
    },
  });
  const provider = { name: "scripted", base_url: `${url}/v1`, env_key: "OPENAI_API_KEY", wire_api: "responses" };
  const priced = { cost: { input: 1, output: 1 }, limit: { context: 100_000, output: 1000 } };
  const options = { baseURL: `${url}/v1`, apiKey: "dummy-opencode-key" };
  writeFiles(place.home, {
    // OpenCode would install a package for plugins.
    ".npmrc": "offline=true\n",
    ".gemini/settings.json": JSON.stringify({
      privacy: { usageStatisticsEnabled: false },
      general: { enableAutoUpdate: false },
    }),
    ".config/opencode/opencode.json": JSON.stringify({
      autoupdate: false,
      enabled_providers: ["scripted"],
      model: "scripted/small",
      provider: { scripted: { npm: "@ai-sdk/openai-compatible", options, models: { small: priced, "gpt-5": priced } } },
    }),
    ".codex/config.toml": stringify({
      model_provider: "scripted",
      check_for_update_on_startup: false,
      model_providers: { scripted: { ...provider, request_max_retries: 0, stream_max_retries: 0 } },
      analytics: { enabled: false },
      features: { plugins: false, apps: false },
    }),
  });
  return { ...place, programs };
}
