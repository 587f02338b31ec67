// OpenCode, as `opencode acp`.
import { shellWord } from "../../support/shell-word.ts";
import { faultsOfTools, PROVIDERS_KEYS, speaking } from "../acp/start.ts";
import type { Client } from "../start/client.ts";

export const opencode: Client = {
  programOf: () => "opencode",
  reportsCost: true,
  mayLackTokens: true,
  credentials: new RegExp(`${PROVIDERS_KEYS.source}|^OPENCODE_API_KEY$`),
  howToOpen: (session) => `opencode --session ${shellWord(session)}`,
  faultsOf: faultsOfTools,
  prepare: speaking(({ profile, isReadOnly }) => ({
    name: "OpenCode",
    remedy: "Run `opencode auth login`.",
    args: ["acp"],
    // Left to itself, it asks for none of these.
    env: {
      OPENCODE_PERMISSION: JSON.stringify({
        edit: isReadOnly ? "deny" : "ask",
        bash: "ask",
        webfetch: "ask",
        websearch: "ask",
        // It passes on no request of a subagent, which would wait for ever.
        task: "deny",
      }),
    },
    model: profile.model,
    usageCovers: "answer",
  })),
};
