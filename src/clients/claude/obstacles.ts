// The settings of Claude Code that switch off what init wrote.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { Json } from "../../base/json.ts";
import { parseSettings, readWith } from "../setup/edit.ts";
import { ourHooksIn } from "../setup/hooks.ts";
import { entryIn } from "../setup/server-entry.ts";
import { NO_HOOK_RUNS, type Request, SERVER_NAME } from "../setup/setup.ts";

export function managedFolderOn(platform: NodeJS.Platform): string {
  if (platform === "win32") return "C:\\Program Files\\ClaudeCode";
  return platform === "darwin" ? "/Library/Application Support/ClaudeCode" : "/etc/claude-code";
}

export function claudeObstacles(
  request: Request,
  accountFile: string,
  managedFolder: string = managedFolderOn(process.platform),
): string[] {
  const { settings, project } = request;
  const managed = managedFilesIn(managedFolder);
  const ofProject = ["settings.local.json", "settings.json"].map((name) =>
    join(project ?? settings.cwd, ".claude", name),
  );
  const all = [...managed, ...ofProject, accountFile];
  const askAbout = (key: string, surface?: string): string | undefined => {
    const file = fileThatSets(key, managed, surface);
    return file && `Ask your administrator about ${key} in ${file}.`;
  };
  const locks = (surface: string): string | undefined => askAbout("strictPluginOnlyCustomization", surface);

  const disabling = fileThatSets("disableAllHooks", all);
  const managesOurHooks = managed.some((file) => ourHooksIn(file, request).length > 0);
  const hooksOff =
    askAbout("disableAllHooks") ??
    (disabling && `Take disableAllHooks out of ${disabling}.`) ??
    (managesOurHooks ? undefined : (askAbout("allowManagedHooksOnly") ?? locks("hooks")));
  const rulesOff = askAbout("allowManagedPermissionRulesOnly");

  const servers = join(managedFolder, "managed-mcp.json");
  const declining = project && all.find((file) => fileThatSets("disabledMcpjsonServers", [file], SERVER_NAME));
  const serverOff =
    (existsSync(servers) && !entryIn(servers) && `Ask your administrator to add it to ${servers}.`) ||
    (declining ? `Take it out of disabledMcpjsonServers in ${declining}.` : locks("mcp"));
  return [
    serverOff && `Claude Code will not start the server. ${serverOff}`,
    hooksOff && `${NO_HOOK_RUNS} ${hooksOff}`,
    rulesOff && `The rules that allow the step tools and deny a person's commands are ignored. ${rulesOff}`,
  ].flatMap((obstacle) => obstacle || []);
}

/** The one that counts most comes first. */
function managedFilesIn(folder: string): string[] {
  const more = join(folder, "managed-settings.d");
  const names = existsSync(more) ? readdirSync(more).filter((name) => /^[^.].*\.json$/.test(name)) : [];
  return [join(folder, "managed-settings.json"), ...names.sort().map((name) => join(more, name))].reverse();
}

/** The first file that has the key decides. It is set by `true`, or by a list with this item. */
function fileThatSets(key: string, files: string[], item?: string): string | undefined {
  for (const file of files) {
    const value: Json | undefined = readWith(file, parseSettings)[key];
    if (value !== undefined) return value === true || (item && [value].flat().includes(item)) ? file : undefined;
  }
  return undefined;
}
