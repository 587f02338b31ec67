// Whether Claude Code has the plugin, and how that stands beside a server that init, or the user, has registered.
import { existsSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import type { Json } from "../../base/json.ts";
import { parseSettings, readWith } from "../setup/edit.ts";
import { whyMissing } from "../setup/installation.ts";
import { copyIn } from "../setup/launch.ts";
import { entryIn } from "../setup/server-entry.ts";
import { SERVER_NAME, type Target } from "../setup/setup.ts";
import { mapAt, valueAt } from "../setup/values.ts";
import { fileThatDeclines, settingsFilesFor } from "./obstacles.ts";
import { filesOf } from "./setup.ts";

/** Its id, if it is installed, and enabled in this folder. The id ends with the marketplace's name, which a fork may change. */
export function enabledPlugin({ settings, project }: Target): string | undefined {
  const account = filesOf({ settings }).settings;
  const installs = readWith(join(dirname(account), "plugins", "installed_plugins.json"), parseSettings);
  const ids = Object.keys(mapAt(installs, ["plugins"]) ?? {}).filter((id) => id.startsWith(`${SERVER_NAME}@`));
  const choicesFor = (id: string): (Json | undefined)[] =>
    settingsFilesFor(project ?? settings.cwd, account).map((file) =>
      valueAt(readWith(file, parseSettings), ["enabledPlugins", id]),
    );
  return ids.find((id) => choicesFor(id).find((choice) => choice !== undefined));
}

/** Whether Claude Code starts another Stepgate server here. The plugin's then offers nothing, so that no tool is there twice. */
export function hasOtherServer({ settings, project }: Target): boolean {
  const files = filesOf({ settings });
  try {
    const account = readWith(files.servers, parseSettings);
    const here = valueAt(account, ["projects", (project ?? settings.cwd).replaceAll("\\", "/")]);
    if ([valueAt(here, ["disabledMcpServers"])].flat().includes(SERVER_NAME)) return false;
    // Of entries with one name, Claude Code starts only the first: the local, the project's, and then the account's.
    const [local, own] = [here, account].map((scope) => valueAt(scope, ["mcpServers", SERVER_NAME]));
    if (local) return isStillThere(local);
    const shared = project && entryIn(filesOf({ settings, project }).servers);
    if (shared && !fileThatDeclines(settingsFilesFor(project, files.settings)))
      return !whyMissing(project, settings.env);
    return own !== undefined && isStillThere(own);
  } catch {
    return false; // Two servers are better than none.
  }
}

function isStillThere(entry: Json): boolean {
  const copy = copyIn(entry);
  return !copy || [copy.node, copy.dist].filter(isAbsolute).every(existsSync);
}
