// The settings of Claude Code that switch off what init wrote.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Json } from "../../base/json.ts";
import { namesIn } from "../../support/paths.ts";
import { parseSettings, readWith } from "../setup/edit.ts";
import { ourHooksIn } from "../setup/hooks.ts";
import { entryIn } from "../setup/server-entry.ts";
import { NO_HOOK_RUNS, type Request, SERVER_NAME } from "../setup/setup.ts";
import { valueAt } from "../setup/values.ts";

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
  const all = settingsFilesFor(project ?? settings.cwd, accountFile, managedFolder);
  const locks = (surface: string): string | undefined => askAbout(managed, "strictPluginOnlyCustomization", surface);

  const managesOurHooks = managed.some((file) => ourHooksIn(file, request).length > 0);
  const hooksOff =
    howToEnableHooks(all, managed) ??
    (managesOurHooks ? undefined : (askAbout(managed, "allowManagedHooksOnly") ?? locks("hooks")));
  const rulesOff = askAbout(managed, "allowManagedPermissionRulesOnly");

  const servers = join(managedFolder, "managed-mcp.json");
  const declining = project && fileThatDeclines(all);
  const serverOff =
    (existsSync(servers) && !entryIn(servers) && `Ask your administrator to add it to ${servers}.`) ||
    (declining ? `Take it out of disabledMcpjsonServers in ${declining}.` : locks("mcp"));
  return [
    serverOff && `Claude Code will not start the server. ${serverOff}`,
    hooksOff && `${NO_HOOK_RUNS} ${hooksOff}`,
    rulesOff && `The rules that allow the step tools and deny a person's commands are ignored. ${rulesOff}`,
  ].flatMap((obstacle) => obstacle || []);
}

/** The plugin has no rules, so without its hook nothing denies a person's commands. */
export function pluginObstacle(id: string, folder: string, accountFile: string): string | undefined {
  const files = settingsFilesFor(folder, accountFile);
  const managed = managedFilesIn(managedFolderOn(process.platform));
  const isManaged = managed.some((file) => valueAt(readWith(file, parseSettings), ["enabledPlugins", id]));
  const how = howToEnableHooks(files, managed) ?? (isManaged ? undefined : askAbout(managed, "allowManagedHooksOnly"));
  return how && `${NO_HOOK_RUNS} Nor is it denied a person's commands. ${how}`;
}

/** All the settings that hold in a folder. The one that counts most comes first. */
export function settingsFilesFor(
  folder: string,
  accountFile: string,
  managedFolder: string = managedFolderOn(process.platform),
): string[] {
  const ofProject = ["settings.local.json", "settings.json"].map((name) => join(folder, ".claude", name));
  return [...managedFilesIn(managedFolder), ...ofProject, accountFile];
}

/** The one in which the user has declined the project's server. */
export function fileThatDeclines(files: string[]): string | undefined {
  return files.find((file) => fileThatSets("disabledMcpjsonServers", [file], SERVER_NAME));
}

function howToEnableHooks(files: string[], managed: string[]): string | undefined {
  const disabling = fileThatSets("disableAllHooks", files);
  return askAbout(managed, "disableAllHooks") ?? (disabling && `Take disableAllHooks out of ${disabling}.`);
}

function askAbout(managed: string[], key: string, surface?: string): string | undefined {
  const file = fileThatSets(key, managed, surface);
  return file && `Ask your administrator about ${key} in ${file}.`;
}

/** The one that counts most comes first. */
function managedFilesIn(folder: string): string[] {
  const more = join(folder, "managed-settings.d");
  const names = namesIn(more).filter((name) => /^[^.].*\.json$/.test(name));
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
