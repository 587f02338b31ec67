import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { Git } from "./git.ts";

export type Setting = [key: string, value: string];

/** The settings that decide which files a checkpoint has, and how it must keep them. */
export interface Config {
  autocrlf: "true" | "input" | "false";
  eol: string;
  excludesFile: string;
  attributesFile: string;
}

export async function readConfig(git: Git): Promise<Config> {
  const values = new Map((await git.fields(["config", "--list", "-z"])).map(asSetting));
  const home = git.env.HOME ?? homedir();
  const file = (key: string, name: string): string => {
    const given = values.get(key)?.replace(/^~(?=\/)/, () => home);
    return resolve(git.root, given ?? join(git.env.XDG_CONFIG_HOME || join(home, ".config"), "git", name));
  };
  const autocrlf = values.get("core.autocrlf")?.toLowerCase() ?? "false";
  const eol = values.get("core.eol") ?? "native";
  return {
    autocrlf: autocrlf === "input" ? "input" : /^(true|yes|on|1)$/.test(autocrlf) ? "true" : "false",
    eol: eol === "native" && process.platform === "win32" ? "crlf" : eol,
    excludesFile: file("core.excludesfile", "ignore"),
    attributesFile: file("core.attributesfile", "attributes"),
  };
}

/** The user's global settings as well as the repository's. */
export async function settingsOf(gitFolder: string, env: NodeJS.ProcessEnv): Promise<Setting[]> {
  const git = new Git(gitFolder, env, { GIT_DIR: gitFolder });
  return (await git.fields(["config", "--list", "-z"], undefined, { asUser: true })).map(asSetting);
}

/** From an entry of `git config -z`. */
export function asSetting(entry: string): Setting {
  const [key = "", ...lines] = entry.split("\n");
  return [key, lines.length > 0 ? lines.join("\n") : "true"];
}

export function lookUp(settings: Setting[], wanted: string): string | undefined {
  return settings.findLast(([key]) => key === wanted)?.[1];
}

export function asConfig(settings: Setting[]): string {
  const quoted = (text: string): string => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  const entries = settings.map(([key, value]) => {
    const [, section, subsection, name] = /^([^.]+)(?:\.(.*))?\.([^.]+)$/.exec(key) ?? [];
    return `[${section}${subsection === undefined ? "" : ` ${quoted(subsection)}`}]\n\t${name} = ${quoted(value)}\n`;
  });
  return entries.join("");
}
