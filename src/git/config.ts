import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { Git } from "./git.ts";

/** The settings that decide which files a checkpoint has, and how it must keep them. */
export interface Config {
  autocrlf: "true" | "input" | "false";
  eol: string;
  excludesFile: string;
  attributesFile: string;
}

export async function readConfig(git: Git): Promise<Config> {
  const values = new Map<string, string>();
  for (const entry of await git.fields(["config", "--list", "-z"])) {
    const [key = "", value = "true"] = entry.split("\n");
    values.set(key, value);
  }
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
