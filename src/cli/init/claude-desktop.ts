import { join } from "node:path";
import type { Settings } from "../../support/settings.ts";
import { asEntry, BASIC_VARIABLES, type Client, pick, register, SERVER_ENTRY, SERVER_NAME } from "./client.ts";
import { inMap, parseSettings, planJsonEdit, readWith, valueAt } from "./edit.ts";

export const claudeDesktop: Client = {
  title: "Claude Desktop",
  afterwards:
    "Quit Claude Desktop and open it again. It has no hooks, so nothing holds its agent to an unfinished run.",
  registration: (settings) => asEntry(valueAt(readWith(fileOf(settings), parseSettings), ["mcpServers", SERVER_NAME])),
  inherited: (_, { env }) => pick(env, BASIC_VARIABLES),

  // It starts a server from no project and no shell, so the entry names the folder, and where checks find programs.
  edits: (request, settings) => [
    planJsonEdit(fileOf(settings), SERVER_ENTRY, (document) =>
      register(document, "mcpServers", request, (entry) => {
        entry.args = [join(request.installation.dist, "cli.js"), "mcp", "--cwd", settings.cwd];
        inMap(entry, "env", (env) => {
          for (const name of ["PATH", "WORKFLOWS_RUNS_DIR", "WORKFLOWS_TEMPLATE_PATHS"]) {
            const value = settings.env[name];
            if (value) env[name] ??= value;
          }
          // Without the token in use, this server would not serve the dashboard as the others do.
          if (settings.http.adminToken) env.WORKFLOWS_ADMIN_TOKEN = settings.http.adminToken;
        });
      }),
    ),
  ],
};

function fileOf({ home, env }: Settings): string {
  const folders: Partial<Record<NodeJS.Platform, string>> = {
    darwin: join(home, "Library", "Application Support"),
    win32: env.APPDATA || join(home, "AppData", "Roaming"),
  };
  const folder = folders[process.platform] ?? (env.XDG_CONFIG_HOME || join(home, ".config"));
  return join(folder, "Claude", "claude_desktop_config.json");
}
