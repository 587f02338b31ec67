// GitHub Copilot CLI, as `copilot --acp`.
import { shellWord } from "../../support/shell-word.ts";
import { faultsOfTools, speaking } from "../acp/start.ts";
import type { Client } from "../start/client.ts";
import { causeOf, type Trouble } from "../start/endings.ts";

export const copilot: Client = {
  programOf: () => "copilot",
  reportsCost: false,
  credentials: /^COPILOT_(GITHUB_TOKEN|PROVIDER_(API_KEY|BEARER_TOKEN))$/,
  howToOpen: (session) => `copilot --resume ${shellWord(session)}`,
  faultsOf: faultsOfTools,
  prepare: speaking(({ profile: { model }, isReadOnly, servers }) => ({
    name: "Copilot",
    remedy: "Run `copilot login`, or give Stepgate a COPILOT_GITHUB_TOKEN.",
    args: [
      ...["--acp", "--no-ask-user"],
      ...(isReadOnly ? ["--deny-tool=write"] : []),
      ...servers.map(({ name }) => `--allow-tool=${name}`),
      ...(model ? ["--model", model] : []),
    ],
    env: { COPILOT_ALLOW_ALL: "false" },
    usageCovers: "call",
    notice: /^(Info|Warning|Error): ./,
    troubleIn,
  })),
};

/** A turn that failed ends like any other. */
function troubleIn(notice: string): Trouble | undefined {
  const [, said] = /^Error: (.*)/s.exec(notice) ?? [];
  return said === undefined
    ? undefined
    : { said, cause: causeOf(Number(/(?:^|error: |HTTP )(\d{3})\b/.exec(said)?.[1])) };
}
