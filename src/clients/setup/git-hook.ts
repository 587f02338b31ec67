// Puts the check of a push into the pre-push hook, beside whatever is there, and takes it out again.
import { isUtf8 } from "node:buffer";
import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmdirSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Git } from "../../git/git.ts";
import { hooksFolderOf, isExecutable } from "../../git/hooks.ts";
import { commonFolderOf } from "../../git/repository.ts";
import { CommandFailed } from "../../support/errors.ts";
import { isInside } from "../../support/paths.ts";
import { shellWord } from "../../support/shell-word.ts";
import { changesFile, type Edit, lineEndOf, planEdit } from "./edit.ts";
import { installationFor } from "./installation.ts";
import { cliWords } from "./launch.ts";
import { applyEdits } from "./write.ts";

export const HOOK = "pre-push";
/** Set while the rest of the hook runs, once Stepgate has checked the push. */
export const CHECKED = "STEPGATE_PUSH_CHECKED";

const OUR_LINE = new RegExp(`^\\[ -n "\\$\\{${CHECKED}-\\}" \\].*(\\r?\\n|$)`, "m");
const FIRST_LINE = /^\ufeff?#!.*(\r?\n|$)/;
const SHELL = /\b(ba|da|k|z|a)?sh\b/;
/** A shell script that hands itself to another language, which could not read our line. */
const POLYGLOT = /\bexec\b.*"?\$0"? /;
const ASIDE = "-before-stepgate";

/** What follows our line in a hook that we wrote. */
const NEW_HOOK = `#!/bin/sh
# Git LFS adds no hook of its own where there is one.
[ ! -d "$(git rev-parse --git-common-dir)/lfs/objects" ] || git lfs pre-push "$@"
`;
const STAND_IN = `#!/bin/sh
exec "$(dirname "$0")${ASIDE}/${HOOK}" "$@"
`;

export interface HookPlan {
  edit: Edit;
  /** Of a hook that cannot take a line of shell. */
  move?: { from: string; to: string };
  apply(): Promise<void>;
}

/** Undefined if there is nothing to do. */
export async function planGitHook(git: Git, remove: boolean): Promise<HookPlan | undefined> {
  const folder = await hooksFolderOf(git);
  // Husky writes its own folder anew at every install, and runs the project's file with `sh`.
  const isHusky = basename(folder) === "_" && existsSync(join(folder, "h"));
  const [file, aside] = [join(isHusky ? dirname(folder) : folder, HOOK), join(folder + ASIDE, HOOK)];
  const kind = kindOf(file, isHusky);
  const holds = "the check of each push";
  const blank = isHusky ? "" : NEW_HOOK;

  if (remove) {
    if (kind !== "shell") return undefined;
    const edit = planEdit(file, holds, (text) => {
      const rest = text?.replace(OUR_LINE, "");
      return rest !== text && (rest === blank || rest === STAND_IN) ? undefined : rest;
    });
    if (!changesFile(edit)) return undefined;
    const move = edit.after === undefined && isThere(aside) ? { from: aside, to: file } : undefined;
    return { edit, move, apply: () => (move ? bringBack(move) : applyEdits([edit])) };
  }

  if (![git.root, commonFolderOf(git.root) as string].some((own) => isInside(own, folder)))
    throw new CommandFailed(
      `core.hooksPath is ${folder}, whose hooks may run for other repositories too. Give this one a folder of its own, or have that ${HOOK} hook run: stepgate ${HOOK} "$@"`,
    );
  if (kind !== "none" && !isHusky && !isExecutable(file))
    throw new CommandFailed(
      `${file} is not executable, so Git does not run it. Make it so or remove it, and try again.`,
    );
  const command = cliWords(installationFor(git.root)).map(shellWord).join(" ");
  const line = `[ -n "\${${CHECKED}-}" ] || exec ${command} ${HOOK} --then-hook -- "$@" # From stepgate init.`;
  const move = kind === "other" ? { from: file, to: aside } : undefined;
  if (move && isThere(aside)) throw new CommandFailed(`${file} would be moved to ${aside}, which is there already.`);
  const change = (text = move ? STAND_IN : blank): string => withLine(text, line);
  const edit: Edit = {
    ...(move ? { file, holds, before: undefined, after: change(), change } : planEdit(file, holds, change)),
    privacy: "shared",
  };
  const apply = async (): Promise<void> => {
    if (move) putAside(move);
    await applyEdits([edit]).catch(async (error) => {
      if (move) await bringBack({ from: aside, to: file });
      throw error;
    });
    if (kind !== "shell") chmodSync(file, 0o755);
  };
  return changesFile(edit) ? { edit, move, apply } : undefined;
}

/** It comes first, so that nothing has read the input, and no `exec` or `exit` passes it by. */
function withLine(text: string, line: string): string {
  const end = lineEndOf(text);
  if (OUR_LINE.test(text)) return text.replace(OUR_LINE, () => line + end);
  const [first = ""] = FIRST_LINE.exec(text) ?? [];
  return `${first}${first && !first.endsWith("\n") ? end : ""}${line}${end}${text.slice(first.length)}`;
}

/** A link is never edited, since its target may serve as other hooks too. */
function kindOf(file: string, isHusky: boolean): "none" | "shell" | "other" {
  if (!isThere(file)) return "none";
  if (isHusky) return "shell";
  if (lstatSync(file).isSymbolicLink()) return "other";
  const bytes = readFileSync(file);
  const text = bytes.toString().replace(OUR_LINE, "");
  const isShell = SHELL.test(FIRST_LINE.exec(text)?.[0] ?? "sh") && !POLYGLOT.test(text);
  return isUtf8(bytes) && !bytes.includes(0) && isShell ? "shell" : "other";
}

/** The hook keeps its name, its depth and links to its neighbours, since hooks find their work by all three. */
function putAside({ from, to }: { from: string; to: string }): void {
  const [folder, other] = [dirname(from), dirname(to)];
  mkdirSync(other, { recursive: true });
  // Windows lets few accounts make links.
  const neighbours = process.platform === "win32" ? [] : readdirSync(folder);
  for (const name of neighbours.filter((each) => each !== HOOK && !each.endsWith(".sample")))
    if (!isThere(join(other, name))) symlinkSync(join("..", basename(folder), name), join(other, name));
  renameSync(from, to);
}

async function bringBack({ from, to }: { from: string; to: string }): Promise<void> {
  const other = dirname(from);
  renameSync(from, to);
  for (const entry of readdirSync(other, { withFileTypes: true }))
    if (entry.isSymbolicLink()) rmSync(join(other, entry.name));
  if (readdirSync(other).length === 0) rmdirSync(other);
}

function isThere(file: string): boolean {
  return lstatSync(file, { throwIfNoEntry: false }) !== undefined;
}
