import type { Settings } from "../../support/settings.ts";
import { isHome, projectTop } from "../../workflow/project-folders.ts";
import { claudeCode } from "./claude-code.ts";
import { claudeDesktop } from "./claude-desktop.ts";
import type { Client, Request, Target } from "./client.ts";
import type { ClientName } from "./client-names.ts";
import { codex } from "./codex.ts";
import { installationFor, thisCopy } from "./installation.ts";
import { copyIn } from "./launch.ts";

export const CLIENTS: Record<ClientName, Client> = { claude: claudeCode, codex, "claude-desktop": claudeDesktop };

/** The request that sets a client up, with no option given. */
export function requestFor(client: Client, target: Target): Request {
  const { project, settings } = target;
  const installation = project ? installationFor(project) : thisCopy(settings.env);
  return { ...target, remove: false, installation, previous: copyIn(client.registration(target)) };
}

/** The folder whose settings `--project` means. The home folder's are the account's. */
export function projectOf({ cwd, home }: Settings): string | undefined {
  return isHome(cwd, home) ? undefined : (projectTop(cwd, home) ?? cwd);
}
