// What a run's clone needs of the user's checkout, besides a commit.
import { isAbsolute, posix } from "node:path";
import { listNames } from "../base/text.ts";
import type { Git } from "../git/git.ts";
import { hooksFolderOf } from "../git/hooks.ts";
import { ignoredNow } from "../git/ignore-rules.ts";
import { foldersAbove } from "../git/names.ts";
import { exclude, sourceOfSubmodule } from "../git/run-clone.ts";
import { submodulesIn } from "../git/submodules.ts";
import { copyIgnored, listUntracked } from "../git/worktrees.ts";
import { relativeWithSlashes } from "../support/paths.ts";

const OF_CLIENTS = [
  ".claude",
  ".codex",
  ".gemini",
  ".opencode",
  "opencode.json",
  "opencode.jsonc",
  ".agents",
  ".mcp.json",
  "CLAUDE.md",
  "CLAUDE.local.md",
  "GEMINI.md",
  "AGENTS.md",
  "AGENTS.override.md",
];

/** Copies ignored settings and hooks. They may hold keys, so they stay ignored even if the clone lacks the rule. */
export async function bringTooling(checkout: Git, folder: string, clone: Git): Promise<void> {
  const paths = await copyIgnored(checkout, await toolingGlobs(checkout, folder), clone.root);
  const ignored = new Set(paths.length > 0 ? await ignoredNow(clone, paths) : []);
  exclude(
    clone.root,
    paths.flatMap((path) => (ignored.has(path) ? [] : `/${literal(path)}`)),
  );
}

/** The clients' project settings, at the top and in each folder down to the run's, and a folder of hooks such as husky's. */
async function toolingGlobs(checkout: Git, folder: string): Promise<string[]> {
  const folders = foldersAbove(posix.join(folder, "-"));
  const hooks = relativeWithSlashes(checkout.root, await hooksFolderOf(checkout)) || ".";
  const isInside = !isAbsolute(hooks) && !/^(\.\.?|\.git)(\/|$)/.test(hooks);
  return [
    ...folders.flatMap((each) => [
      ...OF_CLIENTS.map((glob) => literal(each) + glob),
      `!${literal(each)}.claude/worktrees/**`,
    ]),
    ...(isInside ? [posix.join(literal(hooks), "**")] : []),
  ];
}

/** A warning for each kind of thing that a run from this commit will lack. */
export async function notBrought(checkout: Git, folder: string, commit: string): Promise<string[]> {
  const files = await listUntracked(checkout, await toolingGlobs(checkout, folder));
  const submodules: string[] = [];
  for (const submodule of await submodulesIn(checkout, commit).catch(() => []))
    if (!(await sourceOfSubmodule({ checkout: checkout.root, env: checkout.env }, submodule)))
      submodules.push(submodule.path);
  return [
    files.length > 0 &&
      `Runs do not have these hooks or settings, which are neither committed nor ignored: ${listNames(files)}.`,
    submodules.length > 0 &&
      `Unless their set-up fetches them, runs do not have these submodules, which your checkout lacks: ${listNames(submodules)}.`,
  ].filter((warning) => typeof warning === "string");
}

function literal(path: string): string {
  return path.replace(/[*?[\\!]/g, "\\$&");
}
