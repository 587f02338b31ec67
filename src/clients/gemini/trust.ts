// Gemini CLI reads a project's instructions and settings only in a folder that the user trusts, and knows no clone.
import { homedir } from "node:os";
import { dirname, join, relative } from "node:path";
import { parse } from "jsonc-parser";
import { findWorktree, lenderOf } from "../../git/repository.ts";
import { isInside } from "../../support/paths.ts";
import { readWith } from "../setup/edit.ts";

/** Whether this is a run's clone, and the user trusts the same folder of their own checkout. The longest rule decides. */
export function isCheckoutTrusted(cwd: string, env: NodeJS.ProcessEnv): boolean {
  const top = findWorktree(cwd);
  const lender = top && lenderOf(top);
  if (!top || !lender) return false;
  const home = env.GEMINI_CLI_HOME || (env.HOME ?? homedir());
  const file = env.GEMINI_CLI_TRUSTED_FOLDERS_PATH || join(home, ".gemini", "trustedFolders.json");
  const folder = join(dirname(lender), relative(top, cwd));
  const [, level] =
    Object.entries(readWith(file, (text) => parse(text ?? "") ?? {}))
      .filter(([path, rule]) => isInside(rule === "TRUST_PARENT" ? dirname(path) : path, folder))
      .sort(([one], [other]) => other.length - one.length)[0] ?? [];
  return level === "TRUST_FOLDER" || level === "TRUST_PARENT";
}
