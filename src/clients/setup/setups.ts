import { claudeSetup } from "../claude/setup.ts";
import { claudeDesktopSetup } from "../claude-desktop/setup.ts";
import { codexSetup } from "../codex/setup.ts";
import { installationFor, thisCopy } from "./installation.ts";
import { copyIn } from "./launch.ts";
import type { SetupName } from "./names.ts";
import type { ClientSetup, Request, Target } from "./setup.ts";

export const SETUPS: Record<SetupName, ClientSetup> = {
  claude: claudeSetup,
  codex: codexSetup,
  "claude-desktop": claudeDesktopSetup,
};

/** The request that sets a client up, with no option given. */
export function requestFor(client: ClientSetup, target: Target): Request {
  const { project, settings } = target;
  const installation = project ? installationFor(project) : thisCopy(settings.env);
  return { ...target, remove: false, installation, previous: copyIn(client.registration(target)) };
}
