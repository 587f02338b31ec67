// A repository of Stepgate's own that has no objects to begin with, and reads the user's.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Git } from "./git.ts";

export type Setting = [key: string, value: string];

/** Its refs are plain files, whatever the lenders' are. `like` is any id of theirs. */
export async function initBorrower(
  top: string,
  lenders: string[],
  like: string,
  env: NodeJS.ProcessEnv,
): Promise<void> {
  mkdirSync(top, { recursive: true });
  const formats = { GIT_DEFAULT_HASH: like.length > 40 ? "sha256" : "sha1", GIT_DEFAULT_REF_FORMAT: "files" };
  await new Git(top, env, formats).run(["init", "--quiet", "--template="]);
  borrow(join(top, ".git"), lenders);
}

/** Git LFS follows this list too. */
export function borrow(gitFolder: string, lenders: string[]): void {
  const info = join(gitFolder, "objects", "info");
  mkdirSync(info, { recursive: true });
  writeFileSync(join(info, "alternates"), lenders.map((lender) => `${join(lender, "objects")}\n`).join(""));
}

/** Those of the user's own as well as the repository's. */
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
