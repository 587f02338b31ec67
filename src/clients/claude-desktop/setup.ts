import { existsSync } from "node:fs";
import { join } from "node:path";
import type { JsonObject } from "../../base/json.ts";
import { namesIn } from "../../support/paths.ts";
import type { Settings } from "../../support/settings.ts";
import { planJsonEdit } from "../setup/json-file.ts";
import { entryIn, filtered, register, SERVER_ENTRY } from "../setup/server-entry.ts";
import type { ClientSetup } from "../setup/setup.ts";
import { inMap } from "../setup/values.ts";

export const claudeDesktopSetup: ClientSetup = {
  title: "Claude Desktop",
  afterwards: () =>
    "Quit Claude Desktop and open it again. It has no hooks, so nothing holds its agent to an unfinished run.",
  registration: ({ settings }) => entryIn(desktopFile(settings)),
  inherited: (_, { env }) => filtered(env),

  // It starts servers outside any project and without a shell, so the entry must give the folder and the variables.
  edits(request) {
    const { settings } = request;
    const { adminToken } = settings.http;
    const adapt = (entry: JsonObject): void =>
      inMap(entry, "env", (env) => {
        for (const name of ["PATH", "WORKFLOWS_RUNS_DIR", "WORKFLOWS_TEMPLATE_PATHS"]) {
          const value = settings.env[name];
          if (value) env[name] ??= value;
        }
        // An older token is replaced, or this server would make it the store's again.
        if (adminToken) env.WORKFLOWS_ADMIN_TOKEN = adminToken;
      });
    const edit = planJsonEdit(desktopFile(settings), SERVER_ENTRY, request, (document) =>
      register(document, "mcpServers", request, adapt, ["--cwd", settings.cwd]),
    );
    return [adminToken && !request.remove ? { ...edit, privacy: "secret" } : edit];
  },
};

export function desktopFile({ home, env }: Settings, platform: NodeJS.Platform = process.platform): string {
  const inFolder = (...parts: string[]): string => join(...parts, "Claude", "claude_desktop_config.json");
  if (platform === "darwin") return inFolder(home, "Library", "Application Support");
  if (platform !== "win32") return inFolder(env.XDG_CONFIG_HOME || join(home, ".config"));

  // Windows shows an application from the MSIX installer a folder of its own in the place of APPDATA.
  const ordinary = inFolder(env.APPDATA || join(home, "AppData", "Roaming"));
  const packages = join(env.LOCALAPPDATA || join(home, "AppData", "Local"), "Packages");
  const packaged = namesIn(packages)
    .filter((name) => name.startsWith("Claude_"))
    .map((name) => inFolder(packages, name, "LocalCache", "Roaming"));
  return packaged.find(existsSync) ?? packaged[0] ?? ordinary;
}
