import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { delimiter, join } from "node:path";
import { stringify } from "smol-toml";
import { scratchFolder, scratchProject, writeFiles } from "../../support/scratch.js";

/**
 * A scratch project whose user has both clients, signed in with dummy keys to the scripted model.
 * Our own copies come first on its PATH, so that nothing can start the machine's.
 */
export function projectWithClients({ url }, files) {
  assert.deepEqual(Object.keys(networkInterfaces()), ["lo"], "A client may be started only where there is no network.");
  const programs = scratchFolder();
  for (const client of ["claude", "codex"]) {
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
    },
  });
  const provider = { name: "scripted", base_url: `${url}/v1`, env_key: "OPENAI_API_KEY", wire_api: "responses" };
  writeFiles(place.home, {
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
